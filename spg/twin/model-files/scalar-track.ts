// Projects a track onto one number per row, which is what fingerprints sample, and estimates how exact that number is.
import { quantile } from '../../../netcode/quantile.js';
import { sum } from '../../statistics.js';
import type { RowFormat } from '../history/row-format.js';
import type { Track } from '../history/track.js';

export interface ScalarTrack {
  length: number;
  ticks: Float64Array;
  values: Float64Array;
}

/** The steps that loggers commonly round positions to, coarsest first. */
const GRIDS = [100, 10, 1, 1 / 2, 1 / 4, 1 / 8, 0.1, 1 / 16, 1 / 32, 1 / 64, 0.01, 1e-3, 1e-4, 1e-5];
/** Floating-point error may put a value off its grid by this share of a step. */
const GRID_SLACK = 1e-3;
const MAX_INTERPOLATED_ROWS = 15;
/** The stated error of interpolation is this quantile of its errors. */
const ERROR_QUANTILE = 0.9;

/** The positions, or all columns if there are none. */
function summedColumns({ axes, columns }: RowFormat): number[] {
  return axes.length > 0 ? axes : columns.map(({ at }) => at);
}

/** The weights differ, so that a move on one axis seldom cancels a move on another. */
function weightOf(index: number): number {
  return 1 / Math.sqrt(index + 1);
}

export function scalarAt(format: RowFormat, { cells }: Track, row: number): number {
  return sum(
    summedColumns(format).map((column, at) => (cells[row * format.width + column]! || 0) * weightOf(at)),
  );
}

export function toScalarTrack(format: RowFormat, track: Track, unit: number): ScalarTrack {
  const { length, ticks } = track;
  return {
    length,
    ticks,
    values: Float64Array.from({ length }, (_, row) => scalarAt(format, track, row) / unit),
  };
}

/** The coarsest grid that all of a column's changes lie on. It is 0 if there is none, or nothing changes. */
function gridOf({ width }: RowFormat, tracks: Track[], column: number): number {
  const everyChange = (predicate: (change: number) => boolean): boolean =>
    tracks.every(({ cells, length }) => {
      for (let row = 1; row < length; row++)
        if (!predicate(cells[row * width + column]! - cells[(row - 1) * width + column]! || 0)) return false;
      return true;
    });
  if (everyChange((change) => change === 0)) return 0;
  const isOn = (change: number, grid: number): boolean => {
    const steps = Math.round(change / grid);
    return steps === 0 ? change === 0 : Math.abs(change / grid - steps) < GRID_SLACK;
  };
  return GRIDS.find((grid) => everyChange((change) => isOn(change, grid))) ?? 0;
}

/** The most that the rounding of these tracks' positions can have moved a row's value. */
export function maxRoundingError(format: RowFormat, tracks: Track[]): number {
  return sum(format.axes.map((column, at) => (gridOf(format, tracks, column) / 2) * weightOf(at)));
}

/**
 * Interpolates a value every `spacing` ticks in the track's short gaps, and estimates their error. Undefined if it has
 * no such gaps.
 */
export function fillShortGaps(
  { length, ticks, values }: ScalarTrack,
  spacing: number,
): { track: ScalarTrack; error: number } | undefined {
  const slopeInto = (row: number): number =>
    (values[row]! - values[row - 1]!) / (ticks[row]! - ticks[row - 1]!);
  const bendAt = (row: number): number => Math.abs(slopeInto(row + 1) - slopeInto(row)) || 0;
  const allTicks: number[] = [];
  const allValues: number[] = [];
  const errors: number[] = [];
  for (let row = 0; row < length; row++) {
    const gap = row + 1 < length ? ticks[row + 1]! - ticks[row]! : 0;
    const missing = Math.floor(gap / spacing) - 1;
    allTicks.push(ticks[row]!);
    allValues.push(values[row]!);
    if (missing < 1 || missing > MAX_INTERPOLATED_ROWS) continue;
    // A straight line is furthest from the truth when the whole change of slope came in the middle of the gap.
    errors.push(((bendAt(row) + bendAt(row + 1)) * gap) / 4);
    for (let step = 1; step <= missing; step++) {
      allTicks.push(ticks[row]! + step * spacing);
      allValues.push(values[row]! + step * spacing * slopeInto(row + 1));
    }
  }
  if (errors.length === 0) return undefined;
  const track = {
    length: allTicks.length,
    ticks: Float64Array.from(allTicks),
    values: Float64Array.from(allValues),
  };
  return { track, error: quantile(errors, ERROR_QUANTILE)! };
}
