// A track as one number for each row, which is what fingerprints sample, and how exactly that number is known.
import { quantile } from '../../../netcode/quantile.js';
import { sum } from '../../statistics.js';
import type { RowFormat } from '../history/row-format.js';
import type { Track } from '../history/track.js';

export interface ScalarTrack {
  length: number;
  ticks: Float64Array;
  values: Float64Array;
}

/** What positions are commonly rounded to, the coarsest first. */
const GRIDS = [100, 10, 1, 1 / 2, 1 / 4, 1 / 8, 0.1, 1 / 16, 1 / 32, 1 / 64, 0.01, 1e-3, 1e-4, 1e-5];
/** The share of a grid's step by which a float may miss it. */
const GRID_SLACK = 1e-3;
const MOST_INTERPOLATED_ROWS = 15;
/** The share of interpolated values that their stated error covers. */
const COVERED_SHARE = 0.9;

/** The positions, or all columns if there are none. */
function summedColumns({ axes, columns }: RowFormat): number[] {
  return axes.length > 0 ? axes : columns.map(({ at }) => at);
}

function weightOf(place: number): number {
  return 1 / Math.sqrt(place + 1);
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
  const everyChange = (meets: (change: number) => boolean): boolean =>
    tracks.every(({ cells, length }) => {
      for (let row = 1; row < length; row++)
        if (!meets(cells[row * width + column]! - cells[(row - 1) * width + column]! || 0)) return false;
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

/** The signal with a value every `spacing` ticks in its short gaps, and their usual error. Undefined if it has none. */
export function fillShortGaps(
  { length, ticks, values }: ScalarTrack,
  spacing: number,
): { signal: ScalarTrack; error: number } | undefined {
  const slopeInto = (row: number): number =>
    (values[row]! - values[row - 1]!) / (ticks[row]! - ticks[row - 1]!);
  const bendAt = (row: number): number => Math.abs(slopeInto(row + 1) - slopeInto(row)) || 0;
  const [allTicks, allValues, errors]: [number[], number[], number[]] = [[], [], []];
  for (let row = 0; row < length; row++) {
    const gap = row + 1 < length ? ticks[row + 1]! - ticks[row]! : 0;
    const missing = Math.floor(gap / spacing) - 1;
    allTicks.push(ticks[row]!);
    allValues.push(values[row]!);
    if (missing < 1 || missing > MOST_INTERPOLATED_ROWS) continue;
    // A line is furthest off when the whole bend came in the middle of the gap.
    errors.push(((bendAt(row) + bendAt(row + 1)) * gap) / 4);
    for (let step = 1; step <= missing; step++) {
      allTicks.push(ticks[row]! + step * spacing);
      allValues.push(values[row]! + step * spacing * slopeInto(row + 1));
    }
  }
  if (errors.length === 0) return undefined;
  const signal = {
    length: allTicks.length,
    ticks: Float64Array.from(allTicks),
    values: Float64Array.from(allValues),
  };
  return { signal, error: quantile(errors, COVERED_SHARE)! };
}
