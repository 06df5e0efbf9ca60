import { csvLine } from '../../recordings/csv/write-csv.js';
import type { UnseenValue } from '../../twin/history/unseen.js';
import type { PlayerVerdict } from '../protocol.generated.js';
import type { Silence } from '../score/silences.js';
import type { MatchLines, MatchVerdict, Tally } from '../wire.generated.js';
import type { LiveMatch } from './live-match.js';
import type { RequestRow } from './read-request.js';
import { RowHash } from './row-hash.js';

/**
 * Collects what a batch produces besides its replies: counts, verdicts, warnings and lines for the recording.
 */
export class BatchOutput {
  readonly counts = { matches: 0, rows: 0 };
  /** How many rows the cheat detector has judged. They may be of earlier batches. */
  judgedRows = 0;
  readonly verdicts: MatchVerdict[] = [];
  /** The ids of the matches that began or ended. */
  readonly startedOrEnded: string[] = [];
  readonly warnings: string[] = [];
  readonly silences: Silence[] = [];
  readonly unseen: UnseenValue[] = [];
  private readonly hash = new RowHash();
  private readonly byMatch = new Map<LiveMatch, MatchLines>();

  /** In a replay of requests that have been answered, nothing is judged, since its verdict would be lost. */
  constructor(
    private readonly isRecording: boolean,
    readonly isReplay = false,
  ) {}

  get tally(): Tally {
    return { ...this.counts, predictions: 0, refusals: 0, hash: this.hash.value };
  }

  get lines(): MatchLines[] {
    return [...this.byMatch.values()];
  }

  addVerdicts(match: string, verdicts: PlayerVerdict[]): void {
    for (const { player, ended: _, ...verdict } of verdicts)
      this.verdicts.push({ match, player: String(player), ...verdict });
  }

  addRow(name: string, match: LiveMatch, row: RequestRow, tick: number): void {
    this.counts.rows++;
    this.hash.add(name, row, tick);
    if (this.isRecording)
      this.addLine(name, match, row.player, `${csvLine([tick, ...row.values])},${row.isCorrected ? 1 : ''}`);
  }

  /** Tells the Recorder, by an empty line, that later rows with this id belong to another player. */
  freeId(name: string, match: LiveMatch, player: string): void {
    this.addLine(name, match, player, '');
  }

  addStart(name: string): void {
    this.startedOrEnded.push(name);
    this.counts.matches++;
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
