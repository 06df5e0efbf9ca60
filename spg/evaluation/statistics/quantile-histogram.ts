import { quantileBucket } from '../../../netcode/quantile.js';

const float = new Float32Array(1);
const bits = new Uint32Array(float.buffer);
/** A bucket's index is a float32's exponent and the first 8 bits of its fraction, which leaves 15 bits to drop. */
const DROPPED_BITS = 15;

/** A logarithmic histogram, which gives quantiles of any number of non-negative values in 256 kB, at most 0.4% too low. */
export class QuantileHistogram {
  private readonly counts = new Uint32Array(2 ** (31 - DROPPED_BITS));

  add(value: number): void {
    float[0] = value;
    this.counts[bits[0]! >>> DROPPED_BITS]!++;
  }

  /** The lowest value that `share` of all values do not exceed, or 0 if there are none. */
  quantile(share: number): number {
    bits[0] = Math.max(0, quantileBucket(this.counts, share)) << DROPPED_BITS;
    return float[0]!;
  }
}
