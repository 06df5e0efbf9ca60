import { quantile } from '../../../netcode/quantile.js';
import type { LoggedMatch } from './logged-match.js';

/** A row that is at most this many steps behind the one before it came late, or was simulated again. */
export const LATE_STEPS = 12;
/** Across a wrap, the clock goes on by at most this many steps. */
const WRAP_STEPS = { short: 4, long: 256 };
/** A round is unlikely to end by chance just where a counter of this many steps would wrap. */
const LONG_CYCLE_STEPS = 10_000;
/** A move of this many times the longest near it is a jump, such as to a spawn point. */
const JUMP = { factor: 5, rowsNear: 4 };

const POWERS_OF_TWO = Array.from({ length: 43 }, (_, at) => 2 ** (at + 6));
/** A minute, an hour and a day, in seconds, milliseconds and microseconds. */
const CLOCK_CYCLES = [60, 3600, 86_400].flatMap((seconds) => [seconds, seconds * 1e3, seconds * 1e6]);
const POWERS_OF_TEN = Array.from({ length: 12 }, (_, at) => 10 ** (at + 2));
const USUAL_MODULI = [...POWERS_OF_TWO, ...CLOCK_CYCLES, ...POWERS_OF_TEN].sort((a, b) => a - b);

/** The values that a match's clock takes. */
export interface ClockRange {
  min: number;
  max: number;
  /** The usual one, from a player's row to their next. */
  step: number;
}

/** Where a player's clock goes far back: from their row before `at` to that row. */
interface Fall {
  track: Uint32Array;
  at: number;
  size: number;
}

function fallsIn({ clock }: LoggedMatch, tracks: Uint32Array[], step: number): Fall[] {
  const falls: Fall[] = [];
  for (const track of tracks) {
    for (let at = 1; at < track.length; at++) {
      const size = clock[track[at - 1]!]! - clock[track[at]!]!;
      if (size > LATE_STEPS * step) falls.push({ track, at, size });
    }
  }
  return falls;
}

/** 1 if the player moves on across the fall, -1 if they jump, and 0 if positions do not tell. */
function continuity(match: LoggedMatch, { track, at }: Fall): number {
  let longest = match.medianMove;
  for (
    let near = Math.max(1, at - JUMP.rowsNear);
    near <= at + JUMP.rowsNear && near < track.length;
    near++
  ) {
    if (near !== at) longest = Math.max(longest, match.distance(track[near - 1]!, track[near]!) || 0);
  }
  const move = match.distance(track[at - 1]!, track[at]!);
  return Number.isNaN(move) ? 0 : move <= JUMP.factor * longest ? 1 : -1;
}

function isLong(modulus: number, step: number): boolean {
  return modulus >= LONG_CYCLE_STEPS * step;
}

function isWrap(size: number, modulus: number, step: number): boolean {
  return modulus - size <= step * (isLong(modulus, step) ? WRAP_STEPS.long : WRAP_STEPS.short);
}

/**
 * What the clock wraps at, if it does. A wrap and a new round both lead from the clock's highest value to its lowest.
 * It is a wrap if that span is a counter's usual one or comes again, and the players move on across it.
 */
export function findModulus(
  match: LoggedMatch,
  tracks: Uint32Array[],
  { min, max, step }: ClockRange,
): number | undefined {
  const falls = fallsIn(match, tracks, step);
  const movesOn = (some: Fall[]): number => some.reduce((sum, fall) => sum + continuity(match, fall), 0);
  const usual = USUAL_MODULI.find((modulus) => modulus > max - min) ?? Infinity;
  const wraps = falls.filter(({ size }) => isWrap(size, usual, step));
  if (wraps.length > 0 && (isLong(usual, step) || movesOn(wraps) >= (POWERS_OF_TWO.includes(usual) ? 0 : 1)))
    return usual;

  const whole = falls.filter(({ size }) => size >= max - min - WRAP_STEPS.short * step);
  const comesAgain = whole.length > new Set(whole.map(({ track }) => track)).size;
  const beganMidway = whole.every(({ track }) => match.clock[track[0]!]! > min + LATE_STEPS * step);
  if (whole.length <= falls.length / 2 || !(comesAgain || beganMidway) || movesOn(whole) < 1)
    return undefined;
  const modulus =
    quantile(
      whole.map(({ size }) => size),
      0.5,
    )! + step;
  return modulus > max - min ? modulus : max - min + step;
}

/** Makes a player's clock count on across each wrap. It still goes back where a row is late, or a round begins. */
export function unwrap(
  match: LoggedMatch,
  track: Uint32Array,
  modulus: number,
  { min, step }: ClockRange,
): void {
  const { clock } = match;
  let [previous, offset] = [clock[track[0]!]!, 0];
  for (let at = 1; at < track.length; at++) {
    const value = clock[track[at]!]!;
    const change = value - previous;
    const isLate = (back: number): boolean =>
      back < modulus / 2 && (back <= LATE_STEPS * step || !match.isSameFile(track[at - 1]!, track[at]!));
    if (change > 0 && isLate(modulus - change)) offset -= modulus;
    else if (change < 0 && !isLate(-change)) {
      const isAbsence =
        value > min + WRAP_STEPS.short * step && (-change > modulus / 2 || !isLong(modulus, step));
      if (isAbsence || isWrap(-change, modulus, step)) offset += modulus;
    }
    previous = value;
    clock[track[at]!] = value + offset;
  }
}

/**
 * For rows whose order says nothing, as after a sort: a counter of 16 or 32 bits has wrapped if its values lie at both
 * of its ends, and most of it is a hole between them. Gives whether it did, and then moves the lower values on.
 */
export function unwrapByValue(clock: Float64Array, { min, max }: Omit<ClockRange, 'step'>): boolean {
  const modulus = [2 ** 16, 2 ** 32].find(
    (size) => size > max - min && size - (max - min) <= WRAP_STEPS.long,
  );
  if (!modulus || ![0, -modulus / 2].some((lowest) => min >= lowest && max < lowest + modulus)) return false;
  const sorted = clock.toSorted();
  const after = sorted.findIndex((value, at) => value - sorted[at - 1]! > modulus / 2);
  if (after < 0 || sorted.length < 2 * LATE_STEPS) return false;
  clock.forEach((value, row) => (clock[row] = value < sorted[after]! ? value + modulus : value));
  return true;
}
