/**
 * What to give when a quantile falls between two values: the `upper` one, the `lower` one, or the point between them
 * that `linear` interpolation gives. Trained models depend on the method that each caller uses.
 */
export type QuantileMethod = 'upper' | 'lower' | 'linear';

/** The value that `share` of the values do not exceed, or undefined if there are none. */
export function quantile(
  values: ArrayLike<number>,
  share: number,
  method?: QuantileMethod,
): number | undefined {
  return sortedQuantile(Float64Array.from(values).sort(), share, method);
}

/** The same as `quantile`, for values that are already in rising order. */
export function sortedQuantile(
  sorted: ArrayLike<number>,
  share: number,
  method: QuantileMethod = 'upper',
): number | undefined {
  const count = sorted.length;
  if (count === 0) return undefined;
  if (method === 'upper') return sorted[Math.min(count - 1, Math.floor(share * count))];
  if (method === 'lower') return sorted[lowerRank(count, share)];
  const position = share * (count - 1);
  const below = sorted[Math.floor(position)]!;
  const above = sorted[Math.ceil(position)]!;
  return below + (position % 1) * (above - below);
}

/** The index of the `lower` quantile among `count` sorted items. */
export function lowerRank(count: number, share: number): number {
  return Math.max(0, Math.ceil(share * count) - 1);
}

/** The index of the histogram's bucket that holds the `lower` quantile, or -1 if the histogram is empty. */
export function quantileBucket(counts: ArrayLike<number> & Iterable<number>, share: number): number {
  let total = 0;
  for (const count of counts) total += count;
  const rank = lowerRank(total, share);
  let seen = 0;
  for (let bucket = 0; bucket < counts.length; bucket++) {
    seen += counts[bucket]!;
    if (seen > rank) return bucket;
  }
  return -1;
}
