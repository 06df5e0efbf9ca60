import { hash } from 'node:crypto';
import { csvLine } from '../../recordings/csv/write-csv.js';
import { addUnseen, type UnseenValue } from '../../twin/history/unseen.js';
import type { PlayerVerdict } from '../protocol.generated.js';
import type { Silence } from '../score/silences.js';
import type { MatchLines, MatchVerdict, Tally } from '../wire.generated.js';
import type { LiveMatch } from './live-match.js';
import type { RequestRow } from './read-request.js';

/**
 * Collects what a batch produces besides its replies: counts, verdicts, warnings and lines for the recording.
 */
export class BatchOutput {
  readonly tally: Tally = { matches: 0, rows: 0, predictions: 0, refusals: 0, hash: 0n };
  readonly verdicts: MatchVerdict[] = [];
  /** The ids of the matches that began or ended. */
  readonly startedOrEnded: string[] = [];
  readonly warnings: string[] = [];
  readonly silences: Silence[] = [];
  readonly unseen: UnseenValue[] = [];
  private readonly byMatch = new Map<LiveMatch, MatchLines>();

  constructor(private readonly isRecording: boolean) {}

  get lines(): MatchLines[] {
    return [...this.byMatch.values()];
  }

  addVerdicts(match: string, verdicts: PlayerVerdict[]): void {
    for (const { player, ended: _, ...verdict } of verdicts)
      this.verdicts.push({ match, player: String(player), ...verdict });
  }

  addForScore({ silences, unseen }: Pick<BatchOutput, 'silences' | 'unseen'>): void {
    this.silences.push(...silences);
    for (const value of unseen) addUnseen(this.unseen, value);
  }

  addRow(name: string, match: LiveMatch, { player, values, isCorrected }: RequestRow, tick: number): void {
    const line = csvLine([tick, ...values]);
    const { tally } = this;
    const rowHash = BigInt(`0x${hash('sha256', `${name}\n${player}\n${line}`).slice(0, 16)}`);
    tally.rows++;
    // The hashes are summed, so the total depends neither on the batching nor on how matches were
    // interleaved.
    tally.hash = BigInt.asUintN(64, tally.hash + rowHash);
    this.addLine(name, match, player, `${line},${isCorrected ? 1 : ''}`);
  }

  /** Tells the Recorder, by an empty line, that later rows with this id belong to another player. */
  freeId(name: string, match: LiveMatch, player: string): void {
    this.addLine(name, match, player, '');
  }

  addStart(name: string): void {
    this.startedOrEnded.push(name);
    this.tally.matches++;
  }

  addEnd(name: string, match: LiveMatch): void {
    this.startedOrEnded.push(name);
    if (this.isRecording) this.linesOf(name, match).hasEnded = true;
  }

  private addLine(name: string, match: LiveMatch, player: string, line: string): void {
    if (!this.isRecording) return;
    const { players, lines } = this.linesOf(name, match);
    players.push(player);
    lines.push(line);
  }

  private linesOf(name: string, match: LiveMatch): MatchLines {
    if (!this.byMatch.has(match))
      this.byMatch.set(match, { match: name, serial: match.serial, players: [], lines: [], hasEnded: false });
    return this.byMatch.get(match)!;
  }
}
