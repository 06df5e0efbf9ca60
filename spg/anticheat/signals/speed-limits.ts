import { clamp } from '../../game/layout.js';
import { extent } from '../../statistics.js';
import type { Track } from '../../twin/history/track.js';
import { type EvidenceFilter, hasPosition, speedAt } from '../evidence-filter.js';
import {
  byKey,
  type KeyedRange,
  KEYS_PER_CONTEXT,
  type MovementTables,
  TableKeys,
} from './movement-tables.js';

/** The honest ranges are widened by this factor at each end. */
const SPEED_TOLERANCE = 1.03;

/**
 * Compares a move's speed with the range of honest play. The move's `side` is 1 above the range, 0 within it, -1 below
 * it, and NaN if the move is no evidence.
 */
export class SpeedLimits {
  private readonly keys: TableKeys;
  private readonly ranges: Map<number, KeyedRange>;
  private readonly topSpeed: number;
  /** The offsets of the contexts that have ranges. Another may be faster than all of these, and is not judged. */
  private readonly contexts: Set<number>;

  constructor(
    private readonly filter: EvidenceFilter,
    private readonly tables: MovementTables,
  ) {
    this.keys = new TableKeys(filter.format, tables);
    this.ranges = byKey(tables.speeds);
    this.topSpeed = extent(tables.speeds.map(([, , high]) => high)).max || Infinity;
    this.contexts = new Set(tables.speeds.map(([key]) => key - (key % KEYS_PER_CONTEXT)));
  }

  /**
   * Rounding that lengthens one step shortens the next. So an excess that rounding could explain, which is any under 15%
   * of a typical step, counts only if the step before leaned the same way.
   */
  sideOfStep(track: Track, row: number, run: number): number {
    if (!this.knowsContext(track, row)) return NaN;
    const excess = this.excessOfStep(track, row, run);
    const mayBeRounding = excess !== 0 && Math.abs(excess) <= this.filter.rounding;
    if (!mayBeRounding) return Math.sign(excess);
    const recurs = run > 2 && excess * this.excessOfStep(track, row - 1, run - 1) > 0;
    return recurs ? Math.sign(excess) : 0;
  }

  /** Judges the move into a row across lost rows or empty cells, as when a server sends less often than it logged. */
  moveAcrossGap(track: Track, row: number): { side: number; ticks: number } | undefined {
    const { keys, filter, tables } = this;
    const { axes, width } = filter.format;
    const from = this.lastRowWithPosition(track, row);
    if (from === undefined || !this.knowsContext(track, row)) return undefined;
    const change = (column: number): number =>
      track.cells[row * width + column]! - track.cells[from * width + column]!;
    if (tables.respawnMarks.some((column) => Math.abs(change(column)) > 0)) return undefined;
    const ticks = track.ticks[row]! - track.ticks[from]!;
    const key = keys.anyAgeKey(track, from);
    const range =
      key === keys.anyAgeKey(track, row) ? this.ranges.get(keys.contextOffset(track, from) + key) : undefined;
    const excess = this.excessOver(range, Math.hypot(...axes.map(change)) / ticks) * ticks;
    // The rounding of the two ends seldom adds up to half of the allowance for rounding.
    return { side: Math.abs(excess) <= filter.rounding / 2 ? 0 : Math.sign(excess), ticks };
  }

  /** A row whose context is empty is judged by what holds for every context. */
  private knowsContext(track: Track, row: number): boolean {
    const offset = this.keys.contextOffset(track, row);
    return Number.isNaN(offset) || this.contexts.has(offset);
  }

  /** Finds the previous row with a position, provided that `row` has one and every row between them is usable. */
  private lastRowWithPosition(track: Track, row: number): number | undefined {
    const { filter } = this;
    const { format } = filter;
    if (!hasPosition(format, track, row)) return undefined;
    for (let from = row - 1; track.ticks[row]! - track.ticks[from]! <= format.timing.maxGap; from--) {
      if (!filter.isUsable(track, from)) break;
      if (hasPosition(format, track, from)) return from;
    }
    return undefined;
  }

  /** The range of honest speeds for the step into a row. The most specific range counts. */
  rangeOfStep(track: Track, row: number, run: number): KeyedRange | undefined {
    const { keys, ranges } = this;
    const context = keys.contextOffset(track, row - 1);
    const agedKey = keys.agedKey(track, row - 1, run - 1);
    return (
      ranges.get(context + agedKey) ??
      ranges.get(context + keys.anyAgeKey(track, row - 1)) ??
      ranges.get(agedKey)
    );
  }

  /** The distance by which the step into a row was too long, or too short if negative. */
  private excessOfStep(track: Track, row: number, run: number): number {
    const range = this.rangeOfStep(track, row, run);
    const ticks = track.ticks[row]! - track.ticks[row - 1]!;
    return this.excessOver(range, speedAt(this.filter.format, track, row)) * ticks;
  }

  /** How far a speed is outside its range. A speed with no range counts only if it would be too fast in every range. */
  private excessOver(range: KeyedRange | undefined, speed: number): number {
    if (speed <= this.tables.leastSpeed) return NaN;
    const [, low, high] = range ?? [NaN, 0, this.topSpeed];
    const excess = speed - clamp(speed, low / SPEED_TOLERANCE, high * SPEED_TOLERANCE);
    return range || excess > 0 ? excess : NaN;
  }
}
