import { sum } from '../platform/sum.js';

/** The upper bound of each bucket. One more bucket holds everything longer. */
export const BUCKET_BOUNDS_MS = [
  0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 5, 10, 25, 50, 100, 250, 500, 1000, 2500, 5000, 10_000,
] as const;

/** Durations in fixed buckets, so that two readings can be subtracted. It is plain data. */
export interface DurationHistogram {
  counts: number[];
  sumMs: number;
}

export function emptyHistogram(): DurationHistogram {
  return { counts: new Array<number>(BUCKET_BOUNDS_MS.length + 1).fill(0), sumMs: 0 };
}

export function observe(histogram: DurationHistogram, durationMs: number): void {
  let bucket = 0;
  while (bucket < BUCKET_BOUNDS_MS.length && durationMs > BUCKET_BOUNDS_MS[bucket]!) bucket++;
  histogram.counts[bucket]!++;
  histogram.sumMs += durationMs;
}

/** Adds `b` to `a` or, with a `sign` of -1, subtracts it. */
export function combine(a: DurationHistogram, b: DurationHistogram, sign: 1 | -1 = 1): DurationHistogram {
  return {
    counts: a.counts.map((count, at) => count + sign * b.counts[at]!),
    sumMs: a.sumMs + sign * b.sumMs,
  };
}

export function countOf({ counts }: DurationHistogram): number {
  return sum(counts);
}

/** The quantile, interpolated within its bucket as Prometheus does. Null if the histogram is empty. */
export function quantileMs(histogram: DurationHistogram, quantile: number): number | null {
  let rank = quantile * countOf(histogram);
  for (const [bucket, count] of histogram.counts.entries()) {
    if (count > 0 && rank <= count) {
      const from = BUCKET_BOUNDS_MS[bucket - 1] ?? 0;
      return from + ((BUCKET_BOUNDS_MS[bucket] ?? from) - from) * (rank / count);
    }
    rank -= count;
  }
  return null;
}
