import { countAtMost } from '../../../netcode/binary-search.js';
import type { MatchTracks } from '../../twin/history/match-tracks.js';
import type { RowFormat } from '../../twin/history/row-format.js';
import { rowAt, type SamplePoint, wasCorrected, wasEmpty } from '../../twin/history/track.js';

/** A silence that has ended: the player's last row before it, and their newest row in the same track. */
export interface Silence {
  from: SamplePoint;
  toRow: number;
}

/**
 * Finds the silences that one match's requests end. A player was silent if the server stepped between two of
 * their rows, since that is when a prediction stands in. Rows that merely lie far apart are therefore no
 * silence, and nor are those of a player who is always late by the same amount.
 */
export class SilenceFinder {
  /** The recent ticks at which the server has stepped, in rising order. */
  private readonly steps: number[] = [];
  /** For each player who has a row in this request, the tick of their newest row before it. */
  private readonly lastHeard = new Map<string, number>();

  constructor(
    private readonly format: RowFormat,
    private readonly history: MatchTracks,
  ) {}

  addStep(tick: number): void {
    const { steps } = this;
    if (tick > (steps.at(-1) ?? -Infinity)) steps.push(tick);
    // Old steps go many at a time, since removing one moves all the rest.
    const { maxAhead } = this.format.timing;
    if (steps[0]! < tick - 2 * maxAhead) steps.splice(0, countAtMost(steps, tick - maxAhead - 1));
  }

  /** Call it before the row is stored. */
  addRow(player: string): void {
    const latest = this.history.latest(player);
    if (!latest) return;
    const lastTick = latest.track.ticks[latest.row]!;
    // Most rows follow one at the last step, and so end no silence.
    const mayEndSilence = lastTick < (this.steps.at(-1) ?? Infinity);
    if (mayEndSilence && !this.lastHeard.has(player)) this.lastHeard.set(player, lastTick);
  }

  /** The id's next row may be someone else's. */
  drop(player: string): void {
    this.lastHeard.delete(player);
  }

  /**
   * Adds the silences that have ended. Call it after each request. If late rows came in a burst, the silence ends at the newest of them. The
   * sample points are valid until the history is pruned.
   */
  take(silences: Silence[]): void {
    if (this.lastHeard.size === 0) return;
    for (const [player, fromTick] of this.lastHeard) {
      const latest = this.history.latest(player)!;
      const toTick = latest.track.ticks[latest.row]!;
      const missedStep = this.steps[countAtMost(this.steps, fromTick)] ?? Infinity;
      if (missedStep >= toTick || toTick - fromTick > this.format.timing.maxAhead) continue;
      const silence = { from: { ...latest, row: rowAt(latest.track, fromTick) }, toRow: latest.row };
      if (this.isPlayersOwnMove(silence)) silences.push(silence);
    }
    this.lastHeard.clear();
  }

  private isPlayersOwnMove({ from: { track, row: fromRow }, toRow }: Silence): boolean {
    const { format } = this;
    for (let row = fromRow; row <= toRow; row++) if (wasCorrected(format, track, row)) return false;
    return format.axes.length > 0 && !format.axes.some((axis) => wasEmpty(format, track, toRow, axis));
  }
}
