import { quantileBucket } from '../../../netcode/quantile.js';

/** Counts each value, rounded to three significant digits. It is plain data, so that a snapshot can hold it. */
export type Histogram = Map<number, number>;

export function addToHistogram(histogram: Histogram, value: number): void {
  const rounded = Number(value.toPrecision(3));
  histogram.set(rounded, (histogram.get(rounded) ?? 0) + 1);
}

/** The lowest value that `share` of all values do not exceed, or 0 if there are none. */
export function valueAtShare(histogram: Histogram, share: number): number {
  const buckets = [...histogram].sort(([a], [b]) => a - b);
  const counts = buckets.map(([, count]) => count);
  return buckets[quantileBucket(counts, share)]?.[0] ?? 0;
}
