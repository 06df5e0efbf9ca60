export function sum(values: number[]): number {
  return values.reduce((total, value) => total + value, 0);
}

/** 0 if there are no values. */
export function mean(values: number[]): number {
  return sum(values) / Math.max(1, values.length);
}

export function quantile(values: ArrayLike<number>, share: number): number | undefined {
  return Float64Array.from(values).sort()[Math.min(values.length - 1, Math.floor(values.length * share))];
}
