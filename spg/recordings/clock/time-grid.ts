// Converts logged times to ticks, and resamples the positions where the game itself stepped unevenly.
import type { LoggedMatch } from './logged-match.js';
import { splitRows } from './restarts.js';

/** A row whose tick is taken gets the next free one, if that is at most this many ticks after its time. */
const MAX_LEAD_TICKS = 1.5;
/** If all the times are this near to their ticks, no resampling is needed. */
const EVEN_TICKS = 0.002;
/** A time of this many seconds or more is a date, and not game time. Ticks then count from the match's first row. */
const CALENDAR_SECONDS = 1e7;
/** Positions are resampled if that leaves less than this share of their roughness. */
const SMOOTHER_SHARE = 0.7;
/** A move of this many times the median is a teleport, across which no position is extrapolated. */
const TELEPORT_MOVES = 10;
/** A velocity over less time would be mostly rounding. */
const MIN_SPAN_TICKS = 0.3;
/** A clock is too coarse for its rows if this share of its times each cover several steps of the game. */
const COARSE_SHARE = 0.2;
/** This is far less than a tick, and more than the rounding error of a date in a double. */
const TIE_BREAK_SECONDS = 1e-5;

/** Spreads the rows of each second evenly over it, for a clock that counts only whole seconds. */
function spreadOverSeconds(clock: Float64Array, seconds: Uint32Array[], unitsPerSecond: number): void {
  seconds.forEach((group, index) => {
    // The first and the last second are seldom complete, so their rows get the spacing of the neighbouring second.
    const isEdge = index === 0 || index === seconds.length - 1;
    const neighbour = isEdge ? seconds[index === 0 ? 1 : index - 1] : undefined;
    const count = Math.max(group.length, neighbour?.length ?? 0);
    const skipped = index === 0 ? count - group.length : 0;
    group.forEach((row, rank) => {
      clock[row]! += ((skipped + rank) / count) * unitsPerSecond;
    });
  });
}

/**
 * Whether a group of rows with one time are steps along a path, and not repeats or the positions of different
 * players.
 */
function areSteps(match: LoggedMatch, groups: Uint32Array[], index: number): boolean {
  const group = groups[index]!;
  const distance = match.distance(group[0]!, group.at(-1)!);
  const isWithinPaceOf = (other?: Uint32Array): boolean =>
    other !== undefined && distance <= group.length * match.distance(group[0]!, other[0]!);
  return distance > 0 && (isWithinPaceOf(groups[index - 1]) || isWithinPaceOf(groups[index + 1]));
}

/**
 * Sorts a player's rows by time, and gives a time of its own to each step that the logger's clock did not tell apart.
 */
export function orderByTime(match: LoggedMatch, rows: Uint32Array, unitsPerSecond: number): void {
  const { clock } = match;
  if (rows.every((row, index) => index === 0 || clock[row]! > clock[rows[index - 1]!]!)) return;
  // The sort is stable, so rows with the same time keep their order.
  rows.set([...rows].sort((a, b) => clock[a]! - clock[b]!));
  const groups = splitRows(clock, rows, (change) => change > 0);
  const stepGroups = groups.filter((group, index) => group.length > 1 && areSteps(match, groups, index));
  const isCoarse =
    stepGroups.length > groups.length * COARSE_SHARE &&
    rows.every((row) => clock[row]! % unitsPerSecond === 0);
  if (isCoarse) return spreadOverSeconds(clock, groups, unitsPerSecond);
  // A game that has fallen behind runs several steps at once.
  for (const group of stepGroups) {
    group.forEach((row, rank) => {
      clock[row]! += rank * TIE_BREAK_SECONDS * unitsPerSecond;
    });
  }
}

/**
 * The circular mean of the times' offsets from whole ticks. It corrects for a first row that was logged early or
 * late.
 */
function phaseOf(tracks: Uint32Array[], exactTick: (row: number) => number): number {
  let sine = 0;
  let cosine = 0;
  for (const rows of tracks) {
    for (const row of rows) {
      sine += Math.sin(2 * Math.PI * exactTick(row));
      cosine += Math.cos(2 * Math.PI * exactTick(row));
    }
  }
  return Math.atan2(sine, cosine) / (2 * Math.PI);
}

/** The rows of a player that got a tick, with each one's tick and its exact time in ticks. */
interface TickedRows {
  rows: number[];
  ticks: number[];
  times: number[];
}

/** Gives each row the nearest tick that is free. A row with the same time as the one before shares its tick. */
function assignTicks(
  rows: Uint32Array,
  exactTick: (row: number) => number,
  onCrowded: (row: number) => void,
): TickedRows {
  const ticked: TickedRows = { rows: [], ticks: [], times: [] };
  for (const row of rows) {
    const time = exactTick(row);
    const last = ticked.ticks.at(-1) ?? -Infinity;
    const tick = time === ticked.times.at(-1) ? last : Math.max(last + 1, Math.round(time));
    if (tick - time > MAX_LEAD_TICKS) onCrowded(row);
    else {
      ticked.rows.push(row);
      ticked.ticks.push(tick);
      ticked.times.push(time);
    }
  }
  return ticked;
}

/** Keeps the rows that have a position, and only one for each tick. */
function withPositions(match: LoggedMatch, { rows, ticks, times }: TickedRows): TickedRows {
  const indexes: number[] = [];
  rows.forEach((row, index) => {
    const hasPosition = !Number.isNaN(match.distance(row, row));
    if (hasPosition && ticks[index] !== ticks[indexes.at(-1) ?? -1]) indexes.push(index);
  });
  return {
    rows: indexes.map((index) => rows[index]!),
    ticks: indexes.map((index) => ticks[index]!),
    times: indexes.map((index) => times[index]!),
  };
}

/**
 * Extrapolates one axis from each row's time to its tick, using an earlier row. Interpolating with a later row would
 * leak the future into predictions.
 */
function resampleAxis(
  match: LoggedMatch,
  values: Float64Array,
  { rows, ticks, times }: TickedRows,
): number[] {
  const isMoveInto = (index: number): boolean =>
    index > 0 &&
    match.distance(rows[index - 1]!, rows[index]!) <=
      TELEPORT_MOVES * match.medianMove * Math.max(1, times[index]! - times[index - 1]!);
  return rows.map((row, index) => {
    let from = index;
    while (times[index]! - times[from]! < MIN_SPAN_TICKS && isMoveInto(from)) from--;
    const span = times[index]! - times[from]!;
    if (span < MIN_SPAN_TICKS) return values[row]!;
    return values[row]! + ((values[row]! - values[rows[from]!]!) * (ticks[index]! - times[index]!)) / span;
  });
}

/** The sum of the changes of speed. Each counts for at most `cap`, so that teleports do not decide. */
function roughness(values: number[], ticks: number[], cap: number): number {
  const speed = (index: number): number =>
    (values[index]! - values[index - 1]!) / (ticks[index]! - ticks[index - 1]!);
  let sum = 0;
  for (let index = 2; index < values.length; index++)
    sum += Math.min(cap, Math.abs(speed(index) - speed(index - 1)));
  return sum;
}

/**
 * Times are uneven for one of two reasons. If the game steps evenly and only the logger is late, the positions are
 * right as they are. If the game itself steps unevenly, they must be resampled at their ticks, or the player would
 * seem to stop and leap. This chooses whichever gives the smoother motion.
 */
function resampleIfSmoother(match: LoggedMatch, players: TickedRows[]): void {
  const tracks = players.map((ticked) => withPositions(match, ticked));
  const results: { values: Float64Array; rows: number[]; resampled: number[] }[] = [];
  let loggedRoughness = 0;
  let resampledRoughness = 0;
  for (const values of match.positions) {
    for (const track of tracks) {
      const logged = track.rows.map((row) => values[row]!);
      const resampled = resampleAxis(match, values, track);
      loggedRoughness += roughness(logged, track.ticks, match.medianMove);
      resampledRoughness += roughness(resampled, track.ticks, match.medianMove);
      results.push({ values, rows: track.rows, resampled });
    }
  }
  if (resampledRoughness >= loggedRoughness * SMOOTHER_SHARE) return;
  for (const { values, rows, resampled } of results) {
    rows.forEach((row, index) => {
      values[row] = resampled[index]!;
    });
  }
}

/**
 * Converts the sorted times of one round into ticks that its players share. Returns each player's rows that got a
 * tick, and calls `onCrowded` for each row that did not.
 */
export function timesToTicks(
  match: LoggedMatch,
  tracks: Uint32Array[],
  { unitsPerSecond, tickRate }: { unitsPerSecond: number; tickRate: number },
  onCrowded: (row: number) => void,
): Uint32Array[] {
  const { clock } = match;
  const start = tracks.reduce((min, rows) => Math.min(min, clock[rows[0]!]!), Infinity);
  const sinceStart = (row: number): number => ((clock[row]! - start) / unitsPerSecond) * tickRate;
  const phase = phaseOf(tracks, sinceStart);
  const isDate = Math.abs(start / unitsPerSecond) >= CALENDAR_SECONDS;
  const firstTick = isDate ? 0 : Math.round((start / unitsPerSecond) * tickRate + phase);
  const ticked = tracks.map((rows) => assignTicks(rows, (row) => sinceStart(row) - phase, onCrowded));
  const isEven = ticked.every(({ ticks, times }) =>
    ticks.every((tick, index) => Math.abs(tick - times[index]!) < EVEN_TICKS),
  );
  if (!isEven) resampleIfSmoother(match, ticked);
  return ticked.map(({ rows, ticks }) => {
    rows.forEach((row, index) => {
      // Adding 0 turns -0 into 0.
      clock[row] = firstTick + ticks[index]! + 0;
    });
    return Uint32Array.from(rows);
  });
}
