// Summary statistics that serve as the classifier's features. One that a list is too short for is NaN, which the
// forest treats as a missing value. Stored forests depend on the order of every list that is returned here.
import { sortedQuantile } from '../../../netcode/quantile.js';
import { extent, standardDeviation, sum } from '../../statistics.js';
import { type Block, forEachStep } from '../evidence-filter.js';

const QUANTILE_SHARES = [0.05, 0.25, 0.5, 0.75, 0.95];

/** Holds a value for each row of a window, and NaN where no usable step leads to that row. */
export type RowSeries = number[];

export function finite(values: number[]): number[] {
  return values.filter(Number.isFinite);
}

export function seriesOf(block: Block, valueAt: (row: number) => number): RowSeries {
  const values = new Array<number>(block.runs.length).fill(NaN);
  forEachStep(block, (row) => void (values[row - block.from] = valueAt(row)));
  return values;
}

/** The length of a vector at each row. A vector has one series for each axis. */
export function magnitudes(vector: RowSeries[]): RowSeries {
  return vector[0]!.map((_, at) => Math.hypot(...vector.map((axis) => axis[at]!)));
}

export function meanOrNaN(values: number[]): number {
  return sum(values) / values.length;
}

export function shareOf(values: number[], isCounted: (value: number) => boolean): number {
  return values.filter(isCounted).length / values.length;
}

export function quantiles(values: number[]): number[] {
  const sorted = Float64Array.from(values).sort();
  return QUANTILE_SHARES.map((share) => sortedQuantile(sorted, share, 'linear') ?? NaN);
}

/** Says how long some durations are, and how regular. */
export function durationFeatures(durations: number[]): number[] {
  const counts = new Map<number, number>();
  for (const duration of durations) counts.set(duration, (counts.get(duration) ?? 0) + 1);
  const shareOfMode = extent([...counts.values()]).max / durations.length;
  const ranks = quantiles(durations);
  const [, lowerQuartile, median, upperQuartile] = ranks;
  const mean = meanOrNaN(durations);
  const coefficientOfVariation = standardDeviation(durations) / mean;
  const relativeQuartileRange = (upperQuartile! - lowerQuartile!) / median!;
  return [...ranks, mean, coefficientOfVariation, relativeQuartileRange, shareOfMode];
}

/** Says how large a signed series is, and how smooth. NaN in the series marks a break. */
export function seriesFeatures(series: number[]): number[] {
  const sizes = series.filter(Number.isFinite).map(Math.abs);
  const neighbourProducts = series
    .slice(1)
    .map((value, at) => value * series[at]!)
    .filter(Number.isFinite);
  const mean = meanOrNaN(sizes);
  const peak = extent(sizes).max;
  const shareAtRest = shareOf(sizes, (size) => size === 0);
  const moving = neighbourProducts.filter((product) => product !== 0);
  const signChangeRate = shareOf(moving, (product) => product < 0);
  const autocorrelation = meanOrNaN(neighbourProducts) / meanOrNaN(sizes.map((size) => size * size));
  return [...quantiles(sizes), mean, peak, peak / mean, shareAtRest, signChangeRate, autocorrelation];
}

/** The first differences of a series, with NaN at its start. */
export function differences(series: number[]): number[] {
  return series.map((value, at) => value - (series[at - 1] ?? NaN));
}
