import { hash } from 'node:crypto';
import { csvLine } from '../../recordings/csv/write-csv.js';
import type { PlayerVerdict } from '../protocol.generated.js';
import type { MatchLines, MatchVerdict, Tally } from '../wire.generated.js';
import type { LiveMatch } from './live-match.js';
import type { RequestRow } from './read-request.js';

/** What a batch yields beside its replies. */
export class BatchOutput {
  readonly tally: Tally = { matches: 0, rows: 0, predictions: 0, refusals: 0, hash: 0n };
  readonly verdicts: MatchVerdict[] = [];
  /** The ids of the matches that began or ended. */
  readonly startedOrEnded: string[] = [];
  /** For the log. */
  readonly warnings: string[] = [];
  private readonly byMatch = new Map<LiveMatch, MatchLines>();

  constructor(private readonly isRecording: boolean) {}

  get lines(): MatchLines[] {
    return [...this.byMatch.values()];
  }

  addVerdicts(match: string, verdicts: PlayerVerdict[]): void {
    for (const { player, ended: _, ...ruling } of verdicts)
      this.verdicts.push({ match, player: String(player), ...ruling });
  }

  addRow(name: string, match: LiveMatch, { player, values, isCorrected }: RequestRow, tick: number): void {
    const line = csvLine([tick, ...values]);
    const { tally } = this;
    const own = BigInt(`0x${hash('sha256', `${name}\n${player}\n${line}`).slice(0, 16)}`);
    // A sum, so that it depends neither on the batches nor on how the matches' requests were mixed.
    [tally.rows, tally.hash] = [tally.rows + 1, BigInt.asUintN(64, tally.hash + own)];
    this.addLine(name, match, player, `${line},${isCorrected ? 1 : ''}`);
  }

  /** The id's further rows are someone else's. */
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
