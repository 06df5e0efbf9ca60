import { quantileBucket } from '../../../netcode/quantile.js';

const single = new Float32Array(1);
const bits = new Uint32Array(single.buffer);
/** A bucket is a float32's exponent and the first 8 bits of its fraction. */
const DROPPED_BITS = 15;

/** Quantiles of any number of values that are not negative, in 256 kB. They are at most 0.4% too low. */
export class QuantileHistogram {
  private readonly counts = new Uint32Array(2 ** (31 - DROPPED_BITS));

  add(value: number): void {
    single[0] = value;
    this.counts[bits[0]! >>> DROPPED_BITS]!++;
  }

  /** The least value that this share of all values do not pass, or 0 if there are none. */
  at(share: number): number {
    bits[0] = Math.max(0, quantileBucket(this.counts, share)) << DROPPED_BITS;
    return single[0]!;
  }
}
