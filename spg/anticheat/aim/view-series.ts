// A block's yaw, and the bearings of the players whom it may aim at, as plain series in degrees.
import { KNearest } from '../../../netcode/k-nearest.js';
import { nearestOthers } from '../../twin/history/neighbours.js';
import { rowAt, type Track, wasEmpty } from '../../twin/history/track.js';
import { type Block, type EvidenceFilter, hasPosition, lastTickOf, speedAt } from '../evidence-filter.js';
import { bearingOf, type ViewGeometry, wrapDegrees, type YawConvention } from './view-geometry.js';

/** Another player, under one convention of yaw. An entry is NaN where they are no target. */
export interface TargetSeries {
  /** The turn that would put the view on them. */
  error: number[];
  /** The change in their bearing since the row before. */
  step: number[];
  /** The part of `step` that their movement caused, which the player can know only by seeing it. */
  targetStep: number[];
  /** The error as an aimbot may see it: as it is, with their position of the row before, or with both positions of it. */
  laggedErrors: number[][];
}

type GroundOffset = [dx: number, dy: number];

/** No measure reads further back from its last row than the longer of these. A live match keeps that much. */
const HISTORY = { seconds: 0.65, rows: 20 };
/**
 * In a crowd, the targets are the nearest players, and the one nearest to the view at each of a few rows. Those are
 * searched for among a larger number of the nearest.
 */
const CROWD = { nearest: 4, rowsLookedAt: 4, searched: 64 };
/** A player who is never within this many degrees of the view is no target. */
const MAX_ERROR = 20;
/** A quick hand can make most of a flick in this time, so a turn of this many degrees may hide one. */
const CATCH_UP = { seconds: 0.06, degrees: 1 };

export function tabulate(length: number, valueAt: (index: number) => number): number[] {
  const values = [];
  for (let index = 0; index < length; index++) values.push(valueAt(index));
  return values;
}

/** The least of the values that are not NaN, or NaN if there is none. */
export function least(values: number[]): number {
  let min = NaN;
  for (const value of values) if (value < min || Number.isNaN(min)) min = value;
  return min;
}

export class ViewSeries {
  /** The track's row at index 0. */
  readonly firstRow: number;
  /**
   * A block is judged by the events that end at the indexes from `start` up to `end`. These are one row early, since
   * the other players' rows for a block's last tick may not have come yet.
   */
  readonly start: number;
  readonly end: number;
  /** The change of yaw since the row before. It is NaN across anything that is no evidence. */
  readonly turn: number[];
  readonly rowsPerSecond: number;
  readonly targets: TargetSeries[];
  private readonly yaw: number[];

  constructor(
    private readonly filter: EvidenceFilter,
    private readonly geometry: ViewGeometry,
    private readonly block: Block,
  ) {
    const { format } = filter;
    const { layout, profile, columns } = format;
    const { track, from, to } = block;
    this.rowsPerSecond = layout.tickRate / profile.spacing;
    const historyTicks = Math.max(HISTORY.seconds * layout.tickRate, HISTORY.rows * profile.spacing);
    this.firstRow = rowAt(track, track.ticks[from]! - Math.ceil(historyTicks) - 1, from) + 1;
    this.start = from - this.firstRow - 1;
    this.end = to - this.firstRow - 1;
    const { at, period } = columns[geometry.yaw]!;
    this.yaw = tabulate(this.end + 1, (index) => {
      const row = this.firstRow + index;
      const isKnown = filter.isUsable(track, row) && !wasEmpty(format, track, row, at);
      return isKnown ? (this.valueAt(index, at) * 360) / period : NaN;
    });
    this.turn = this.yaw.map((yaw, index) =>
      this.isStep(index) ? wrapDegrees(yaw - this.yaw[index - 1]!) : NaN,
    );
    this.targets =
      geometry.conventions.length > 0 ? this.chooseOthers().flatMap((other) => this.seriesOf(other)) : [];
  }

  valueAt(index: number, column: number): number {
    return this.block.track.cells[(this.firstRow + index) * this.filter.format.width + column]!;
  }

  /** How many rows span a time, but at least `min`. */
  rowsIn(seconds: number, min: number): number {
    return Math.max(min, Math.round(seconds * this.rowsPerSecond));
  }

  /**
   * On a slow client or a bad link, the view stands still and then catches up in one row. Any turn that follows a
   * standstill may be that, however long the standstill was, so its suddenness says nothing.
   */
  mayCatchUp(index: number): boolean {
    if (!(Math.abs(this.turn[index]!) >= CATCH_UP.degrees)) return false;
    const stillRows = Math.max(1, Math.ceil(CATCH_UP.seconds * this.rowsPerSecond) - 1);
    return tabulate(stillRows, (back) => this.turn[index - 1 - back]!).every((turn) => turn === 0);
  }

  /** In degrees a second. */
  turnSpeed(index: number): number {
    const ticks = this.tickAt(index) - this.tickAt(index - 1);
    return (Math.abs(this.turn[index]!) * this.filter.format.layout.tickRate) / ticks;
  }

  /** How far the view is from the other player who is nearest to it, or NaN if nobody is there. */
  degreesOff(index: number): number {
    return least(this.others().map((other) => this.degreesOffFrom(other, index)));
  }

  private tickAt(index: number): number {
    return this.block.track.ticks[this.firstRow + index]!;
  }

  private others(): Track[] {
    const { track, match, from } = this.block;
    if (match.length <= CROWD.searched) return match.filter((other) => other !== track);
    return nearestOthers(this.filter.format, { track, match, row: from }, CROWD.searched).map(
      (other) => other.track,
    );
  }

  /** Whether a row follows from the one before by play, and not by a gap or a respawn. */
  private isStep(index: number): boolean {
    const { format, cadence } = this.filter;
    return (
      index > 0 &&
      this.tickAt(index) - this.tickAt(index - 1) <= cadence.longestStep &&
      !(speedAt(format, this.block.track, this.firstRow + index) > (format.profile.teleportSpeed ?? Infinity))
    );
  }

  /** Where another player is at an index, from this one. Between two of their rows, it is interpolated. */
  private offsetOf(other: Track, index: number): GroundOffset {
    const { filter } = this;
    const { format, cadence } = filter;
    const { ticks, cells } = other;
    const tick = this.tickAt(index);
    const row = rowAt(other, tick);
    const next = ticks[row] === tick ? row : row + 1;
    const isKnown =
      row >= 0 &&
      next < other.length &&
      ticks[next]! <= lastTickOf(this.block) &&
      ticks[next]! - ticks[row]! <= cadence.longestStep &&
      filter.isUsable(other, row) &&
      hasPosition(format, other, row);
    if (!isKnown) return [NaN, NaN];
    const share = next === row ? 0 : (tick - ticks[row]!) / (ticks[next]! - ticks[row]!);
    const along = (column: number): number =>
      (1 - share) * cells[row * format.width + column]! +
      share * cells[next * format.width + column]! -
      this.valueAt(index, column);
    return [along(this.geometry.ground[0]!), along(this.geometry.ground[1]!)];
  }

  private errorAt(index: number, bearing: number, { zero, sense }: YawConvention): number {
    return wrapDegrees(sense * (bearing - zero) - this.yaw[index]!);
  }

  private degreesOffFrom(other: Track, index: number): number {
    const bearing = bearingOf(...this.offsetOf(other, index));
    return least(this.geometry.conventions.map((each) => Math.abs(this.errorAt(index, bearing, each))));
  }

  /** Bounds the cost of a block in a large match. */
  private chooseOthers(): Track[] {
    const { turn, end } = this;
    const others = this.others();
    if (others.length <= CROWD.nearest + CROWD.rowsLookedAt) return others;
    const best = (count: number, costOf: (other: Track) => number): Track[] => {
      const nearest = new KNearest<Track>(count, (a, b) => a.player < b.player);
      for (const other of others) {
        const cost = costOf(other);
        if (!Number.isNaN(cost)) nearest.offer(other, cost);
      }
      return nearest.items;
    };
    const first = Math.max(0, this.start);
    const evenRows = CROWD.rowsLookedAt - 1;
    const indexes = tabulate(evenRows, (at) => first + Math.floor((at * (end - first)) / evenRows));
    let sharpest = first;
    for (let index = first; index < end; index++)
      if (Math.abs(turn[index]!) > (Math.abs(turn[sharpest]!) || 0)) sharpest = index;
    const lookedAt = [...indexes, sharpest].flatMap((index) =>
      best(1, (other) => this.degreesOffFrom(other, index)),
    );
    const nearest = best(CROWD.nearest, (other) => Math.hypot(...this.offsetOf(other, first)));
    return [...new Set([...nearest, ...lookedAt])];
  }

  private seriesOf(other: Track): TargetSeries[] {
    const offsets = Array.from({ length: this.end }, (_, index) => this.offsetOf(other, index));
    const bearings = offsets.map((offset) => bearingOf(offset[0], offset[1]));
    return this.geometry.conventions.flatMap((convention) => {
      const error = bearings.map((bearing, index) => this.errorAt(index, bearing, convention));
      if (!error.some((degrees) => Math.abs(degrees) < MAX_ERROR)) return [];
      const stepsFrom = (earlierBearing: (index: number) => number): number[] =>
        bearings.map((bearing, index) =>
          Number.isNaN(this.turn[index])
            ? NaN
            : convention.sense * wrapDegrees(bearing - earlierBearing(index)),
        );
      const step = stepsFrom((index) => bearings[index - 1]!);
      const targetStep = stepsFrom((index) => this.bearingAfterOwnStep(offsets[index - 1]!, index));
      const lagged = [targetStep, step].map((steps) =>
        error.map((degrees, index) => degrees - steps[index]!),
      );
      return { error, step, targetStep, laggedErrors: [error, ...lagged] };
    });
  }

  /** The bearing at an index of something that has stood still since the row before, when it had this offset. */
  private bearingAfterOwnStep(offset: GroundOffset, index: number): number {
    const { ground } = this.geometry;
    const moved = (column: number): number => this.valueAt(index, column) - this.valueAt(index - 1, column);
    return bearingOf(offset[0] - moved(ground[0]!), offset[1] - moved(ground[1]!));
  }
}
