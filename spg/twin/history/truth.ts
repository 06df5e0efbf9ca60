// Ground truth, for training targets and for evaluation. No other code reads the rows after a sample point.
import { change, type ColumnSpec, isDiscrete } from '../../game/columns.js';
import type { RowFormat } from './row-format.js';
import { cellOf, rowAt, type SamplePoint, type Track, wasEmpty } from './track.js';

/** The last row at or before the tick that is `ahead` of the sample point, or -1 if the player had left by then. */
export function truthRow({ timing }: RowFormat, { track, row }: SamplePoint, ahead: number): number {
  const tick = track.ticks[row]! + ahead;
  const at = rowAt(track, tick, row);
  if (track.ticks[at] === tick) return at;
  return at + 1 < track.length && track.ticks[at + 1]! - track.ticks[at]! <= timing.maxGap ? at : -1;
}

/**
 * A column's value at a tick whose `truthRow` is `at`, or NaN. Between rows, continuous physics columns are
 * interpolated, and the others keep their value.
 */
export function trueValue(
  format: RowFormat,
  track: Track,
  at: number,
  tick: number,
  spec: ColumnSpec,
): number {
  const { width } = format;
  const { cells, ticks } = track;
  if (wasEmpty(format, track, at, spec.at)) return NaN;
  const value = cells[at * width + spec.at]!;
  const isHeld = isDiscrete(spec) || spec.owner !== 'pe-ai';
  if (ticks[at] === tick || isHeld) return value;
  if (wasEmpty(format, track, at + 1, spec.at)) return NaN;
  const share = (tick - ticks[at]!) / (ticks[at + 1]! - ticks[at]!);
  return value + share * change(spec, value, cells[(at + 1) * width + spec.at]!);
}

/** Writes the true position, and says whether there is one. */
export function truePosition(
  format: RowFormat,
  samplePoint: SamplePoint,
  ahead: number,
  into: number[] | Float64Array,
): boolean {
  const at = truthRow(format, samplePoint, ahead);
  if (at < 0) return false;
  const { axes, columns } = format;
  const tick = samplePoint.track.ticks[samplePoint.row]! + ahead;
  for (let axis = 0; axis < axes.length; axis++) {
    into[axis] = trueValue(format, samplePoint.track, at, tick, columns[axes[axis]!]!);
    if (Number.isNaN(into[axis])) return false;
  }
  return true;
}

/** Writes the true move from the last known position, and says whether there is one. */
export function trueMove(
  format: RowFormat,
  samplePoint: SamplePoint,
  ahead: number,
  into: Float64Array,
): boolean {
  if (!truePosition(format, samplePoint, ahead, into)) return false;
  for (let axis = 0; axis < into.length; axis++) {
    into[axis]! -= cellOf(format, samplePoint, format.axes[axis]!);
    if (Number.isNaN(into[axis])) return false;
  }
  return true;
}

/**
 * The drift of an input at each horizon: the sum over the ticks of how far it is from its last known value, as a share
 * of its range. NaN where that is unknown.
 */
export function trueDrifts(
  format: RowFormat,
  samplePoint: SamplePoint,
  { at: column, input }: ColumnSpec,
): Float64Array {
  const { track, row } = samplePoint;
  const { ticks, cells } = track;
  const last = cellOf(format, samplePoint, column);
  const drifts = new Float64Array(format.timing.horizons.length).fill(NaN);
  let summedToRow = row;
  let summedToTick = ticks[row]!;
  let drift = 0;
  for (const [horizon, ahead] of format.timing.horizons.entries()) {
    const endRow = truthRow(format, samplePoint, ahead);
    if (endRow < 0) break;
    // A row's input holds from its own tick up to the next row's.
    for (let at = summedToRow; at <= endRow; at++) {
      const heldUntil = at < endRow ? ticks[at + 1]! - 1 : ticks[row]! + ahead;
      drift += (cells[at * format.width + column]! - last) * (heldUntil - summedToTick);
      summedToTick = heldUntil;
    }
    summedToRow = endRow;
    if (!wasEmpty(format, track, endRow, column)) drifts[horizon] = drift / (input!.max - input!.min);
  }
  return drifts;
}
