const single = new Float32Array(1);
const bits = new Uint32Array(single.buffer);
/** A bucket is a float32's exponent and the first 8 bits of its fraction. */
const DROPPED_BITS = 15;

/** Quantiles of any number of values that are not negative, in 256 kB. They are at most 0.4% too low. */
export class Quantiles {
  private readonly counts = new Uint32Array(2 ** (31 - DROPPED_BITS));
  private count = 0;

  add(value: number): void {
    single[0] = value;
    this.counts[bits[0]! >>> DROPPED_BITS]!++;
    this.count++;
  }

  /** The least value that this share of all values do not pass, or 0 if there are none. */
  at(share: number): number {
    let left = Math.ceil(share * this.count);
    bits[0] = this.counts.findIndex((count) => (left -= count) <= 0) << DROPPED_BITS;
    return single[0]!;
  }
}

/** The least item that this share of a sorted list, which is not empty, does not pass. */
export function atShare<T>(sorted: ArrayLike<T>, share: number): T {
  return sorted[Math.max(0, Math.ceil(share * sorted.length) - 1)]!;
}
