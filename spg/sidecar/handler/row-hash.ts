import type { RequestRow } from './read-request.js';

const float = new Float64Array(1);
const halves = new Int32Array(float.buffer);
/** What is mixed in before each value, so that values of different types differ. */
const TAG = { empty: 1, number: 2, text: 3, false: 4, true: 5 };
/** The multipliers of MurmurHash3's finaliser. */
const MULTIPLIER = { low: 0x85ebca6b | 0, high: 0xc2b2ae35 | 0 };

/**
 * A 64-bit checksum of rows. The rows' hashes are summed, so it depends neither on the batching nor on how matches were
 * interleaved. It is not cryptographic, since that would cost more than storing a row does.
 */
export class RowHash {
  /** The two halves of the current row's hash. */
  private readonly lanes = new Int32Array(2);
  /** The sums of the halves. They are exact for two million rows, which is more than a batch can hold. */
  private lowSum = 0;
  private highSum = 0;

  get value(): bigint {
    return BigInt.asUintN(64, (BigInt(this.highSum) << 32n) + BigInt(this.lowSum));
  }

  add(match: string, { player, values }: RequestRow, tick: number): void {
    const { lanes } = this;
    lanes[0] = lanes[1] = 0;
    this.mixText(match);
    this.mixText(player);
    this.mixNumber(tick);
    for (const value of values) {
      if (typeof value === 'number') this.mixNumber(value);
      else if (typeof value === 'string') this.mixText(value);
      else this.mix(value === undefined ? TAG.empty : value ? TAG.true : TAG.false);
    }
    this.lowSum += lanes[0] >>> 0;
    this.highSum += lanes[1] >>> 0;
  }

  private mixNumber(value: number): void {
    float[0] = value;
    this.mix(halves[0]! ^ TAG.number);
    this.mix(halves[1]!);
  }

  private mixText(text: string): void {
    this.mix((text.length << 3) | TAG.text);
    for (let at = 0; at < text.length; at++) this.mix(text.charCodeAt(at));
  }

  private mix(word: number): void {
    const { lanes } = this;
    const low = Math.imul(lanes[0]! ^ word, MULTIPLIER.low);
    const high = Math.imul(lanes[1]! + low, MULTIPLIER.high);
    lanes[0] = low ^ (high >>> 13);
    lanes[1] = high ^ (low >>> 16);
  }
}
