import type { ControllerBlock } from '../../game/messages/wire.generated.js';

/** Hashes the bits of one value together with its `slot` in the row, with the mixing steps of MurmurHash3. */
function hashValue(bits: number, slot: number): number {
  const mixed = Math.imul(bits ^ (bits >>> 16) ^ Math.imul(slot, 0x9e3779b1), 0x85ebca6b);
  return Math.imul(mixed ^ (mixed >>> 13), 0xc2b2ae35);
}

/** Hashes each row as a sum, which is the same in any order of the inputs, and whether an input at rest is sent or not. */
export class RowHasher {
  private hashes = new Int32Array(0);

  /** The hashes by row. The next call reuses the array. */
  hash({ ticks: { length: rows }, inputs }: ControllerBlock): Int32Array {
    if (this.hashes.length < rows) this.hashes = new Int32Array(2 * rows);
    const hashes = this.hashes.fill(0, 0, rows);
    for (const { inputID, values } of rows > 0 ? inputs : []) {
      const allBits = new Int32Array(values.buffer, values.byteOffset, values.length);
      const size = values.length / rows;
      for (let part = 0; part < size; part++) {
        for (let row = 0; row < rows; row++) {
          const bits = allBits[row * size + part]!;
          // The shift drops the sign, since -0 is at rest too.
          if (bits << 1 !== 0) hashes[row]! += hashValue(bits, 64 * inputID + part + 1);
        }
      }
    }
    return hashes;
  }
}
