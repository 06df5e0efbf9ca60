import type { LoggedMatch } from './logged-match.js';
import { LATE_STEPS } from './wraps.js';

const MIN_ROWS = 3;
/** A rollback goes back by fewer steps than this, and not to the first quarter of its round. */
const ROLLBACK = { steps: 300, startShare: 0.25 };
/** A run is compared with this many before it, at this many rows. */
const COMPARED = { runs: 8, rows: 64 };
const DISAGREEING_SHARE = 0.2;
/** Two rows within half a step are of different rounds if they are this many usual moves apart. */
const MOVES_APART = 4;

/** Some rows of one player, over which the clock never goes far back. */
export interface ClockRun {
  rows: Uint32Array;
  /** It begins a new round. Otherwise it is late rows, a copy, or a part of the file that is out of order. */
  isRestart: boolean;
}

/** Cuts a player's rows wherever `isBreak` holds for the change of the clock, and the distance in the files. */
export function cutAt(
  clock: Float64Array,
  rows: Uint32Array,
  isBreak: (change: number, rowsApart: number) => boolean,
): Uint32Array[] {
  const parts: Uint32Array[] = [];
  for (let at = 1, start = 0; at <= rows.length; at++) {
    if (
      at < rows.length &&
      !isBreak(clock[rows[at]!]! - clock[rows[at - 1]!]!, Math.abs(rows[at]! - rows[at - 1]!))
    )
      continue;
    parts.push(rows.subarray(start, at));
    start = at;
  }
  return parts;
}

/** The place of the first row that is not before `value`. */
function placeOf(clock: Float64Array, rows: Uint32Array, value: number): number {
  let [low, high] = [0, rows.length];
  while (low < high) {
    const middle = (low + high) >>> 1;
    if (clock[rows[middle]!]! < value) low = middle + 1;
    else high = middle;
  }
  return low;
}

/** Whether two runs say different things about the same moments. */
function contradicts(match: LoggedMatch, run: Uint32Array, other: Uint32Array, step: number): boolean {
  const { clock } = match;
  const shared = run.subarray(
    placeOf(clock, run, clock[other[0]!]!),
    placeOf(clock, run, clock[other.at(-1)!]! + step / 2),
  );
  let [compared, disagreeing] = [0, 0];
  for (let at = 0; at < shared.length; at += Math.ceil(shared.length / COMPARED.rows)) {
    const row = shared[at]!;
    const near = other[placeOf(clock, other, clock[row]! - step / 2)];
    const apart = near === undefined ? Infinity : Math.abs(clock[near]! - clock[row]!);
    if (near === undefined || apart > step / 2) continue;
    compared++;
    const distance = match.distance(row, near);
    const byCells = apart === 0 || (Number.isNaN(distance) && apart < step / 2);
    if (byCells ? match.disagree(row, near) : distance > MOVES_APART * match.medianMove) disagreeing++;
  }
  return disagreeing >= MIN_ROWS && disagreeing > compared * DISAGREEING_SHARE;
}

/** One player's runs, in order. */
export function runsOf(match: LoggedMatch, track: Uint32Array, step: number): ClockRun[] {
  const { clock } = match;
  const all = cutAt(clock, track, (change) => change < -LATE_STEPS * step);
  let round: Uint32Array[] = [];
  let roundStart = Infinity;
  const isRestart = (rows: Uint32Array, at: number): boolean => {
    if (at === 0 || rows.length < MIN_ROWS) return false;
    const before = all[at - 1]!.at(-1)!;
    const [from, start, end] = [clock[before]!, clock[rows[0]!]!, clock[rows.at(-1)!]!];
    if (
      from - start < ROLLBACK.steps * step &&
      start > roundStart + (from - roundStart) * ROLLBACK.startShare
    )
      return false;
    if (end >= roundStart)
      return round.slice(-COMPARED.runs).some((other) => contradicts(match, rows, other, step));
    // It ends before all that came so far: a new round, unless some other part of the file goes on from it.
    const near = all.slice(Math.max(0, at - COMPARED.runs), at + COMPARED.runs);
    const goesOn = (other: Uint32Array): boolean =>
      clock[other[0]!]! > end && clock[other[0]!]! <= end + LATE_STEPS * step;
    return rows.length >= LATE_STEPS && match.isSameFile(before, rows[0]!) && !near.some(goesOn);
  };
  return all.map((rows, at) => {
    const run = { rows, isRestart: isRestart(rows, at) };
    if (run.isRestart) [round, roundStart] = [[], Infinity];
    round.push(rows);
    roundStart = Math.min(roundStart, clock[rows[0]!]!);
    return run;
  });
}
