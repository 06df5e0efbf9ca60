// Arithmetic on tick counters that wrap around, such as a signed or unsigned 16-bit one.
import { INTEGER_MODULI } from '../../recordings/clock/moduli.js';

/** A longer step across the end of a counter's range is more likely a restart. */
const MAX_STEP = 512;

/** The range of a counter that goes from one tick to the other by wrapping, if there is one. */
export function modulusBetween(from: number, to: number): number | undefined {
  return INTEGER_MODULI.find((modulus) => {
    const step = to + modulus - from;
    return step > 0 && step <= MAX_STEP && from < modulus && to >= -modulus / 2;
  });
}

/** How many ticks one is before the latest, even across a wrap. It is negative for a later one. */
export function ageOf(tick: number, latest: number): number {
  return latest - tick + (tick > latest ? (modulusBetween(tick, latest) ?? 0) : 0);
}

/** The value in `lowest` up to `lowest + modulus` that a count stands for. */
export function wrapInto(count: number, lowest: number, modulus: number): number {
  return count - Math.floor((count - lowest) / modulus) * modulus;
}
