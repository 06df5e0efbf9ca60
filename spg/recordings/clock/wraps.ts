// Finds where a logged clock wraps around, and unwraps it. A "step" is the median change between a player's rows.
import { quantile } from '../../../netcode/quantile.js';
import type { LoggedMatch } from './logged-match.js';
import { LIKELY_MODULI, POWERS_OF_TWO, WORD_MODULI } from './moduli.js';

/** A row that is at most this many steps behind the one before it came late, or was simulated again. */
export const LATE_STEPS = 12;
/** Across a wrap, the clock advances by at most this many steps, for a short cycle and for a long one. */
const WRAP_STEPS = { short: 4, long: 256 };
/** A cycle of this many steps is long: a round is unlikely to end by chance just where it would wrap. */
const LONG_CYCLE_STEPS = 10_000;
/** A move is a jump, such as to a spawn point, if it is this many times the longest move in the nearby rows. */
const JUMP = { factor: 5, nearbyRows: 4 };

/** The values that a match's clock takes. */
export interface ClockRange {
  min: number;
  max: number;
  /** The median change from a player's row to their next. */
  step: number;
}

/** A place where a player's clock goes far back, between `track[index - 1]` and `track[index]`. */
interface ClockDrop {
  track: Uint32Array;
  index: number;
  size: number;
}

function findDrops({ clock }: LoggedMatch, tracks: Uint32Array[], step: number): ClockDrop[] {
  const drops: ClockDrop[] = [];
  for (const track of tracks) {
    for (let index = 1; index < track.length; index++) {
      const size = clock[track[index - 1]!]! - clock[track[index]!]!;
      if (size > LATE_STEPS * step) drops.push({ track, index, size });
    }
  }
  return drops;
}

/** Returns 1 if the player moves on smoothly across the drop, -1 if they jump, and 0 if a position is missing. */
function continuityVote(match: LoggedMatch, { track, index }: ClockDrop): number {
  const moveInto = (to: number): number => match.distance(track[to - 1]!, track[to]!);
  const first = Math.max(1, index - JUMP.nearbyRows);
  const last = Math.min(track.length - 1, index + JUMP.nearbyRows);
  let longestNearby = match.medianMove;
  for (let nearby = first; nearby <= last; nearby++) {
    if (nearby !== index) longestNearby = Math.max(longestNearby, moveInto(nearby) || 0);
  }
  const move = moveInto(index);
  if (Number.isNaN(move)) return 0;
  return move <= JUMP.factor * longestNearby ? 1 : -1;
}

/** The sum of the votes, which is positive if the players mostly move on smoothly across these drops. */
function continuity(match: LoggedMatch, drops: ClockDrop[]): number {
  return drops.reduce((sum, drop) => sum + continuityVote(match, drop), 0);
}

function isLongCycle(modulus: number, step: number): boolean {
  return modulus >= LONG_CYCLE_STEPS * step;
}

function isWrap(dropSize: number, modulus: number, step: number): boolean {
  return modulus - dropSize <= step * (isLongCycle(modulus, step) ? WRAP_STEPS.long : WRAP_STEPS.short);
}

/** Tests the smallest likely modulus that holds the clock's range. */
function findLikelyModulus(
  match: LoggedMatch,
  drops: ClockDrop[],
  { min, max, step }: ClockRange,
): number | undefined {
  const modulus = LIKELY_MODULI.find((candidate) => candidate > max - min) ?? Infinity;
  const wraps = drops.filter(({ size }) => isWrap(size, modulus, step));
  if (wraps.length === 0) return undefined;
  // Rounds often last a minute or 1,000 ticks, so such a modulus needs more evidence than a power of two does.
  const minContinuity = POWERS_OF_TWO.includes(modulus) ? 0 : 1;
  return isLongCycle(modulus, step) || continuity(match, wraps) >= minContinuity ? modulus : undefined;
}

/** Measures any other modulus, from the drops that span the clock's whole range. */
function measureModulus(
  match: LoggedMatch,
  drops: ClockDrop[],
  { min, max, step }: ClockRange,
): number | undefined {
  const fullDrops = drops.filter(({ size }) => size >= max - min - WRAP_STEPS.short * step);
  if (fullDrops.length <= drops.length / 2) return undefined;
  const repeats = fullDrops.length > new Set(fullDrops.map(({ track }) => track)).size;
  const beganMidCycle = fullDrops.every(({ track }) => match.clock[track[0]!]! > min + LATE_STEPS * step);
  if (!(repeats || beganMidCycle) || continuity(match, fullDrops) < 1) return undefined;
  const sizes = fullDrops.map(({ size }) => size);
  const modulus = quantile(sizes, 0.5)! + step;
  return modulus > max - min ? modulus : max - min + step;
}

/**
 * Finds the value at which the clock wraps, if it does. A wrap and a new round both take the clock from its highest
 * value to its lowest. It is a wrap if that span is a likely modulus or recurs, and the players move on across it.
 */
export function findModulus(
  match: LoggedMatch,
  tracks: Uint32Array[],
  range: ClockRange,
): number | undefined {
  const drops = findDrops(match, tracks, range.step);
  return findLikelyModulus(match, drops, range) ?? measureModulus(match, drops, range);
}

/** Makes a player's clock count on across each wrap. It still goes back where a row is late, or a round begins. */
export function unwrap(
  match: LoggedMatch,
  track: Uint32Array,
  modulus: number,
  { min, step }: ClockRange,
): void {
  const { clock } = match;
  const isLate = (back: number, index: number): boolean =>
    back < modulus / 2 && (back <= LATE_STEPS * step || !match.isSameFile(track[index - 1]!, track[index]!));
  let previous = clock[track[0]!]!;
  let offset = 0;
  for (let index = 1; index < track.length; index++) {
    const value = clock[track[index]!]!;
    const change = value - previous;
    if (change > 0 && isLate(modulus - change, index)) {
      // This is a late row from before the latest wrap.
      offset -= modulus;
    } else if (change < 0 && !isLate(-change, index)) {
      // A new round would start at the clock's minimum, so a drop to a higher value is a wrap during an absence.
      const wrappedWhileAway =
        value > min + WRAP_STEPS.short * step && (-change > modulus / 2 || !isLongCycle(modulus, step));
      if (wrappedWhileAway || isWrap(-change, modulus, step)) offset += modulus;
    }
    previous = value;
    clock[track[index]!] = value + offset;
  }
}

/**
 * Unwraps rows whose order says nothing, as after a sort. A counter of 16 or 32 bits has wrapped if its values lie at
 * both ends of its range with a wide gap between them. Returns whether it did, after adding the modulus to the lower
 * values.
 */
export function unwrapByValue(clock: Float64Array, { min, max }: Omit<ClockRange, 'step'>): boolean {
  const modulus = WORD_MODULI.find((size) => size > max - min && size - (max - min) <= WRAP_STEPS.long);
  if (!modulus) return false;
  const fitsUnsigned = min >= 0 && max < modulus;
  const fitsSigned = min >= -modulus / 2 && max < modulus / 2;
  if (!fitsUnsigned && !fitsSigned) return false;
  const sorted = clock.toSorted();
  const afterGap = sorted.findIndex((value, index) => value - sorted[index - 1]! > modulus / 2);
  if (afterGap < 0 || sorted.length < 2 * LATE_STEPS) return false;
  for (let row = 0; row < clock.length; row++) if (clock[row]! < sorted[afterGap]!) clock[row]! += modulus;
  return true;
}
