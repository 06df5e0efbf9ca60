/** A 32-bit integer hash, made of xor-shifts and multiplications. */
function mix(value: number): number {
  let bits = Math.imul(value ^ (value >>> 16), 0x21f0aaad);
  bits = Math.imul(bits ^ (bits >>> 15), 0x735a2d97);
  return bits ^ (bits >>> 15);
}

const GOLDEN = 0x9e3779b9;

/** A number in [0, 1) that depends on its whole-number arguments alone, and is the same in every JavaScript engine. */
export function noise(seed: number, a: number, b = 0, c = 0): number {
  return (mix(mix(mix(mix(seed + GOLDEN) + a + GOLDEN) + b + GOLDEN) + c + GOLDEN) >>> 0) / 0x1_0000_0000;
}

/** Gives the next number in [0, 1). */
export type Random = () => number;

/** A seeded sequence. Different `stream`s of one seed are independent. Its position is kept in `state`. */
export function createRandom(seed: number, stream = 0, state = { draws: 0 }): Random {
  return () => noise(seed, stream, state.draws++);
}

export function shuffled<T>(items: readonly T[], random: Random): T[] {
  const result = [...items];
  for (let last = result.length - 1; last > 0; last--) {
    const other = Math.floor(random() * (last + 1));
    [result[last], result[other]] = [result[other]!, result[last]!];
  }
  return result;
}
