// The only code that looks at rows after a prediction's own: for training's targets, and for judging.
import { change, type ColumnSpec, isDiscrete } from '../../game/columns.js';
import type { RowFormat } from './row-format.js';
import { cellOf, rowAt, type SamplePoint, type Track, wasEmpty } from './track.js';

/** The last row at or before the tick, or -1 if the player had left by then. */
export function truthRow({ timing }: RowFormat, { track, row }: SamplePoint, ahead: number): number {
  const tick = track.ticks[row]! + ahead;
  const at = rowAt(track, tick, row);
  if (track.ticks[at] === tick) return at;
  return at + 1 < track.length && track.ticks[at + 1]! - track.ticks[at]! <= timing.maxGap ? at : -1;
}

/** A column's value at a tick whose `truthRow` is `at`, or NaN. What can be is interpolated, and the rest held. */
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

/** Writes the true move from the last position heard, and says whether there is one. */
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

/** At each learned gap length, the sum of an input less that of repeat-last, in ticks of its range. NaN if unknown. */
export function trueDrifts(
  format: RowFormat,
  samplePoint: SamplePoint,
  { at: column, input }: ColumnSpec,
): Float64Array {
  const { track, row } = samplePoint;
  const { ticks, cells } = track;
  const last = cellOf(format, samplePoint, column);
  const drifts = new Float64Array(format.timing.horizons.length).fill(NaN);
  let [held, tick, drift] = [row, ticks[row]!, 0];
  for (const [knot, ahead] of format.timing.horizons.entries()) {
    const end = truthRow(format, samplePoint, ahead);
    if (end < 0) break;
    // A row's input holds from its own tick up to the next row's.
    for (; held <= end; held++) {
      const until = held < end ? ticks[held + 1]! - 1 : ticks[row]! + ahead;
      drift += (cells[held * format.width + column]! - last) * (until - tick);
      tick = until;
    }
    held = end;
    if (!wasEmpty(format, track, end, column)) drifts[knot] = drift / (input!.max - input!.min);
  }
  return drifts;
}
