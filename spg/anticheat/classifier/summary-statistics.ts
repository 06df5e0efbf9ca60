// A list of numbers in a few figures. A figure that the list is too short for is NaN.
import { sortedQuantile } from '../../../netcode/quantile.js';

const SHARES = [0.05, 0.25, 0.5, 0.75, 0.95];

export function average(values: number[]): number {
  return values.reduce((sum, value) => sum + value, 0) / values.length;
}

export function quantiles(values: number[]): number[] {
  const sorted = Float64Array.from(values).sort();
  return SHARES.map((share) => sortedQuantile(sorted, share, 'linear') ?? NaN);
}

/** For lengths of time: their quantiles, their mean, and how much they vary. */
export function regularity(values: number[]): number[] {
  const counts = new Map<number, number>();
  for (const value of values) counts.set(value, (counts.get(value) ?? 0) + 1);
  const ranks = quantiles(values);
  const mean = average(values);
  return [
    ...ranks,
    mean,
    Math.sqrt(average(values.map((value) => (value - mean) ** 2))) / mean,
    (ranks[3]! - ranks[1]!) / ranks[2]!,
    [...counts.values()].reduce((most, count) => Math.max(most, count), 0) / values.length,
  ];
}

/** For a signed series in which NaN is a break: its sizes, its peak, and how often it rests and turns. */
export function texture(series: number[]): number[] {
  const sizes = series.filter(Number.isFinite).map(Math.abs);
  const products = series
    .slice(1)
    .map((value, at) => value * series[at]!)
    .filter(Number.isFinite);
  const mean = average(sizes);
  const peak = sizes.reduce((most, size) => Math.max(most, size), 0);
  return [
    ...quantiles(sizes),
    mean,
    peak,
    peak / mean,
    average(sizes.map((size) => Number(size === 0))),
    average(products.filter((product) => product !== 0).map((product) => Number(product < 0))),
    average(products) / average(sizes.map((size) => size * size)),
  ];
}

export function differences(series: number[]): number[] {
  return series.map((value, at) => value - (series[at - 1] ?? NaN));
}
