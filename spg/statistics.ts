export function sum(values: number[]): number {
  return values.reduce((total, value) => total + value, 0);
}

/** 0 if there are no values. */
export function mean(values: number[]): number {
  return sum(values) / Math.max(1, values.length);
}

/** Of the values at each end, this share says nothing of what is usual. */
const EXTREME_SHARE = 0.002;
/** In widths of the usual range. Play has long tails, so only what is far beyond them is left out. */
const OUTLIER_DISTANCE = 10;

/** The finite values, less a few that lie so far from the rest that they would decide a mean or a spread. */
export function inliers(values: Iterable<number>): number[] {
  const finite = [...values].filter(Number.isFinite);
  const sorted = Float64Array.from(finite).sort();
  const cut = Math.ceil(EXTREME_SHARE * sorted.length);
  const [low, high] = [sorted[cut]!, sorted.at(-1 - cut)!];
  const margin = OUTLIER_DISTANCE * (high - low);
  return margin > 0 ? finite.filter((value) => value >= low - margin && value <= high + margin) : finite;
}

/** The least and the greatest value, which are 0 if there is none. */
export function extent(values: number[]): { min: number; max: number } {
  return {
    min: values.reduce((least, value) => Math.min(least, value), values[0] ?? 0),
    max: values.reduce((most, value) => Math.max(most, value), values[0] ?? 0),
  };
}

export function standardDeviation(values: number[]): number {
  const centre = mean(values);
  return Math.sqrt(mean(values.map((value) => (value - centre) ** 2)));
}
