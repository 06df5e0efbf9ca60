// The values at which games' tick counters and clocks wrap. The less evidence a caller has of a wrap, the shorter
// the list that it may use, since each further modulus could make a restart look like a wrap.

const powersOf = (base: number, first: number, last: number): number[] =>
  Array.from({ length: last - first + 1 }, (_, index) => base ** (first + index));

/** Counters of 16 and 32 bits, which are common enough to be recognised by their values alone. */
export const WORD_MODULI = [2 ** 16, 2 ** 32];

/** Those, their non-negative halves, and 24 bits. The sidecar uses these, since it must decide from two ticks. */
export const INTEGER_MODULI = [2 ** 15, 2 ** 16, 2 ** 24, 2 ** 31, 2 ** 32];

export const POWERS_OF_TWO = powersOf(2, 6, 48);
/** A minute, an hour and a day, in seconds, milliseconds and microseconds. */
const CLOCK_CYCLES = [60, 3600, 86_400].flatMap((seconds) => [seconds, seconds * 1e3, seconds * 1e6]);

/** Every likely modulus, in rising order. A whole recording can also show whether players move on across a wrap. */
export const LIKELY_MODULI = [...POWERS_OF_TWO, ...CLOCK_CYCLES, ...powersOf(10, 2, 13)].sort(
  (a, b) => a - b,
);
