/** Priorities are ordered in this many levels, which a counting sort does in linear time. */
const LEVELS = 256;

/**
 * A priority accumulator, after Glenn Fiedler's "State Synchronization". Each item's priority rises by its weight until
 * the item is sent, so heavy items go often and light ones still get their turn.
 */
export class PriorityAccumulator {
  private keys: Float64Array = new Float64Array(0);
  private priorities = new Float32Array(0);

  /** Raises each key's priority by its weight, and forgets all other keys. The keys ascend. */
  add(keys: Float64Array, weights: Float32Array): void {
    const { keys: oldKeys, priorities: old } = this;
    const priorities = weights.slice();
    for (let at = 0, from = 0; at < keys.length && from < oldKeys.length;) {
      if (oldKeys[from] === keys[at]) priorities[at++]! += old[from++]!;
      else if (oldKeys[from]! < keys[at]!) from++;
      else at++;
    }
    this.keys = keys;
    this.priorities = priorities;
  }

  /** The indexes of the keys. */
  highestFirst(): Uint32Array {
    const { priorities } = this;
    const { length } = priorities;
    let highest = 0;
    for (let at = 0; at < length; at++) if (priorities[at]! > highest) highest = priorities[at]!;
    const scale = (LEVELS - 1) / highest;
    const levels = new Uint8Array(length);
    const starts = new Uint32Array(LEVELS + 1);
    for (let at = 0; at < length; at++) {
      levels[at] = (highest - priorities[at]!) * scale;
      starts[levels[at]! + 1]!++;
    }
    for (let level = 1; level < LEVELS; level++) starts[level]! += starts[level - 1]!;
    const order = new Uint32Array(length);
    for (let at = 0; at < length; at++) order[starts[levels[at]!]!++] = at;
    return order;
  }

  reset(index: number): void {
    this.priorities[index] = 0;
  }
}
