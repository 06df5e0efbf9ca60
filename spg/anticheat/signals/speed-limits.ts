import { clamp } from '../../game/layout.js';
import { extent } from '../../statistics.js';
import type { Track } from '../../twin/history/track.js';
import { type EvidenceFilter, hasPosition, speedAt } from '../evidence-filter.js';
import { byKey, type KeyedRange, type MovementTables, TableKeys } from './movement-tables.js';

const SPEED_TOLERANCE = 1.03;

/** A move's `side` is 1 if it is faster than is usual, -1 if it is slower, and NaN if it says nothing. */
export class SpeedLimits {
  private readonly keys: TableKeys;
  private readonly ranges: Map<number, KeyedRange>;
  private readonly topSpeed: number;

  constructor(
    private readonly filter: EvidenceFilter,
    private readonly tables: MovementTables,
  ) {
    this.keys = new TableKeys(filter.format, tables);
    this.ranges = byKey(tables.speeds);
    this.topSpeed = extent(tables.speeds.map(([, , high]) => high)).max || Infinity;
  }

  /** Rounding that lengthens one step shortens the next, so a difference that it could explain counts only if it goes on. */
  sideOfStep(track: Track, row: number, run: number): number {
    const excess = this.excessOfStep(track, row, run);
    if (!(excess !== 0 && Math.abs(excess) <= this.filter.rounding)) return Math.sign(excess);
    return run > 2 && excess * this.excessOfStep(track, row - 1, run - 1) > 0 ? Math.sign(excess) : 0;
  }

  /** The move into a row across lost rows or empty cells, as when a server sends less often than it logged. */
  longMoveInto(track: Track, row: number): { side: number; ticks: number } | undefined {
    const { keys, filter, tables } = this;
    const { axes, width } = filter.format;
    const from = this.placedBefore(track, row);
    if (from === undefined) return undefined;
    const change = (column: number): number =>
      track.cells[row * width + column]! - track.cells[from * width + column]!;
    if (tables.respawnMarks.some((column) => Math.abs(change(column)) > 0)) return undefined;
    const ticks = track.ticks[row]! - track.ticks[from]!;
    const key = keys.speedKey(track, from);
    const range =
      key === keys.speedKey(track, row) ? this.ranges.get(keys.contextPart(track, from) + key) : undefined;
    const excess = this.excessOver(range, Math.hypot(...axes.map(change)) / ticks) * ticks;
    // Rounding at the two ends seldom adds up to half of the most that is allowed for.
    return { side: Math.abs(excess) <= filter.rounding / 2 ? 0 : Math.sign(excess), ticks };
  }

  /** The row before that has a position, if this one has too and all from there to here is one stretch of real play. */
  private placedBefore(track: Track, row: number): number | undefined {
    const { filter } = this;
    const { format } = filter;
    if (!hasPosition(format, track, row)) return undefined;
    for (let from = row - 1; track.ticks[row]! - track.ticks[from]! <= format.timing.maxGap; from--) {
      if (!filter.isUsable(track, from)) break;
      if (hasPosition(format, track, from)) return from;
    }
    return undefined;
  }

  private excessOfStep(track: Track, row: number, run: number): number {
    const { keys, ranges } = this;
    const [own, aged] = [keys.contextPart(track, row - 1), keys.agedKey(track, row - 1, run - 1)];
    const range =
      ranges.get(own + aged) ?? ranges.get(own + keys.speedKey(track, row - 1)) ?? ranges.get(aged);
    const ticks = track.ticks[row]! - track.ticks[row - 1]!;
    return this.excessOver(range, speedAt(this.filter.format, track, row)) * ticks;
  }

  /** How far a speed is above its range, or below it. With no range, it counts only if it would be too fast in any. */
  private excessOver(range: KeyedRange | undefined, speed: number): number {
    if (speed <= this.tables.leastSpeed) return NaN;
    const [, low, high] = range ?? [NaN, 0, this.topSpeed];
    const excess = speed - clamp(speed, low / SPEED_TOLERANCE, high * SPEED_TOLERANCE);
    return range || excess > 0 ? excess : NaN;
  }
}
