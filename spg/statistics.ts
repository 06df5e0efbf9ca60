export function sum(values: number[]): number {
  return values.reduce((total, value) => total + value, 0);
}

/** The mean, or 0 if there are no values. */
export function mean(values: number[]): number {
  return sum(values) / Math.max(1, values.length);
}

/** The usual range of some values leaves out this share of them at each end. */
const EXTREME_SHARE = 0.002;
/** An outlier is this many widths of the usual range beyond it. Play has long tails, so the margin is wide. */
const OUTLIER_DISTANCE = 10;

/** The finite values, without the few outliers that would dominate a mean or a standard deviation. */
export function inliers(values: Iterable<number>): number[] {
  const finite = [...values].filter(Number.isFinite);
  const sorted = Float64Array.from(finite).sort();
  const cut = Math.ceil(EXTREME_SHARE * sorted.length);
  const low = sorted[cut]!;
  const high = sorted.at(-1 - cut)!;
  const margin = OUTLIER_DISTANCE * (high - low);
  return margin > 0 ? finite.filter((value) => value >= low - margin && value <= high + margin) : finite;
}

/** The least and the greatest value, which are 0 if there is none. */
export function extent(values: number[]): { min: number; max: number } {
  return {
    min: values.reduce((min, value) => Math.min(min, value), values[0] ?? 0),
    max: values.reduce((max, value) => Math.max(max, value), values[0] ?? 0),
  };
}

export function standardDeviation(values: number[]): number {
  const centre = mean(values);
  return Math.sqrt(mean(values.map((value) => (value - centre) ** 2)));
}
