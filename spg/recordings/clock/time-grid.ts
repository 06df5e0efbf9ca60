import type { LoggedMatch } from './logged-match.js';
import { cutAt } from './restarts.js';

/** A row whose tick is taken goes to the next, if that is at most this many ticks after its time. */
const MAX_LEAD_TICKS = 1.5;
/** Times that are all this near their ticks are even. */
const EVEN_TICKS = 0.002;
/** From here on, seconds are a date and not a time in the game. Ticks then count from the match's first row. */
const CALENDAR_SECONDS = 1e7;
/** Positions are moved to their ticks' times if that leaves less than this share of their roughness. */
const SMOOTHER_SHARE = 0.7;
/** A move of this many times the usual one is a teleport, which has no places in between. */
const TELEPORT_MOVES = 10;
/** A velocity over less time would be mostly rounding. */
const LEAST_SPAN_TICKS = 0.3;
/** A clock is too coarse for its rows if this share of its times have several steps. */
const COARSE_SHARE = 0.2;
/** Far less than a tick, and more than a double loses of a date. */
const AN_INSTANT_SECONDS = 1e-5;

/** Where a clock of whole seconds gives many rows one time, they share out that second. */
function spreadOverSeconds(clock: Float64Array, seconds: Uint32Array[], unitsPerSecond: number): void {
  seconds.forEach((same, at) => {
    // The first and the last second are seldom whole, so their rows are as far apart as those next to them.
    const neighbour = at === 0 ? seconds[1] : at === seconds.length - 1 ? seconds[at - 1] : undefined;
    const count = Math.max(same.length, neighbour?.length ?? 0);
    const skipped = at === 0 ? count - same.length : 0;
    same.forEach((row, place) => (clock[row]! += ((skipped + place) / count) * unitsPerSecond));
  });
}

/** Whether rows of one time are steps along a path, and not repeats or the places of different players. */
function areSteps(match: LoggedMatch, moments: Uint32Array[], at: number): boolean {
  const same = moments[at]!;
  const moved = match.distance(same[0]!, same.at(-1)!);
  const isAsFar = (other?: Uint32Array): boolean =>
    other !== undefined && moved <= same.length * match.distance(same[0]!, other[0]!);
  return moved > 0 && (isAsFar(moments[at - 1]) || isAsFar(moments[at + 1]));
}

/** Sorts a player's rows by time, and gives a time of its own to each step that the logger's clock did not tell apart. */
export function orderByTime(match: LoggedMatch, rows: Uint32Array, unitsPerSecond: number): void {
  const { clock } = match;
  if (rows.every((row, at) => at === 0 || clock[row]! > clock[rows[at - 1]!]!)) return;
  // An array's sort keeps the order of rows that have one time.
  rows.set([...rows].sort((a, b) => clock[a]! - clock[b]!));
  const moments = cutAt(clock, rows, (change) => change > 0);
  const steps = moments.filter((same, at) => same.length > 1 && areSteps(match, moments, at));
  const isCoarse =
    steps.length > moments.length * COARSE_SHARE && rows.every((row) => clock[row]! % unitsPerSecond === 0);
  if (isCoarse) return spreadOverSeconds(clock, moments, unitsPerSecond);
  // A game that has fallen behind runs several steps at once.
  for (const same of steps)
    same.forEach((row, at) => (clock[row]! += at * AN_INSTANT_SECONDS * unitsPerSecond));
}

/** How far the rows' times lie from whole ticks, on average: a logger's first row may have been early or late. */
function phaseOf(tracks: Uint32Array[], exact: (row: number) => number): number {
  let [sine, cosine] = [0, 0];
  for (const rows of tracks) {
    for (const row of rows) {
      sine += Math.sin(2 * Math.PI * exact(row));
      cosine += Math.cos(2 * Math.PI * exact(row));
    }
  }
  return Math.atan2(sine, cosine) / (2 * Math.PI);
}

/** A player's rows that have a tick, with that tick and their exact time in ticks. */
interface Placed {
  rows: number[];
  ticks: number[];
  times: number[];
}

function place(rows: Uint32Array, exact: (row: number) => number, onCrowded: (row: number) => void): Placed {
  const placed: Placed = { rows: [], ticks: [], times: [] };
  for (const row of rows) {
    const [time, last] = [exact(row), placed.ticks.at(-1) ?? -Infinity];
    const tick = time === placed.times.at(-1) ? last : Math.max(last + 1, Math.round(time));
    if (tick - time > MAX_LEAD_TICKS) onCrowded(row);
    else {
      placed.rows.push(row);
      placed.ticks.push(tick);
      placed.times.push(time);
    }
  }
  return placed;
}

/** Those that have a position, and one for each tick. */
function withPositions(match: LoggedMatch, { rows, ticks, times }: Placed): Placed {
  const kept: number[] = [];
  rows.forEach((row, at) => {
    if (match.distance(row, row) === 0 && ticks[at] !== ticks[kept.at(-1) ?? -1]) kept.push(at);
  });
  return {
    rows: kept.map((at) => rows[at]!),
    ticks: kept.map((at) => ticks[at]!),
    times: kept.map((at) => times[at]!),
  };
}

/** One axis at each row's tick, on the line from an earlier row. A later row would leak the future into predictions. */
function atTicks(match: LoggedMatch, values: Float64Array, { rows, ticks, times }: Placed): number[] {
  const isMoveInto = (at: number): boolean =>
    at > 0 &&
    match.distance(rows[at - 1]!, rows[at]!) <=
      TELEPORT_MOVES * match.medianMove * Math.max(1, times[at]! - times[at - 1]!);
  return rows.map((row, at) => {
    let from = at;
    while (times[at]! - times[from]! < LEAST_SPAN_TICKS && isMoveInto(from)) from--;
    const span = times[at]! - times[from]!;
    if (span < LEAST_SPAN_TICKS) return values[row]!;
    return values[row]! + ((values[row]! - values[rows[from]!]!) * (ticks[at]! - times[at]!)) / span;
  });
}

/** The sum of the changes of speed. Each counts for at most `cap`, so that teleports do not decide. */
function roughness(values: number[], ticks: number[], cap: number): number {
  const speed = (at: number): number => (values[at]! - values[at - 1]!) / (ticks[at]! - ticks[at - 1]!);
  let sum = 0;
  for (let at = 2; at < values.length; at++) sum += Math.min(cap, Math.abs(speed(at) - speed(at - 1)));
  return sum;
}

/**
 * Times are uneven for one of two reasons. If the game steps evenly and only the logger is late, the positions are
 * right as they are. If the game itself steps unevenly, they must be moved to their ticks' times, or the player would
 * seem to stop and leap. The one that gives the smoother motion is taken.
 */
function retime(match: LoggedMatch, all: Placed[]): void {
  const tracks = all.map((placed) => withPositions(match, placed));
  let [asLogged, asMoved] = [0, 0];
  const axes = match.positions.flatMap((values) =>
    tracks.map((track) => {
      const moved = atTicks(match, values, track);
      asLogged += roughness(
        track.rows.map((row) => values[row]!),
        track.ticks,
        match.medianMove,
      );
      asMoved += roughness(moved, track.ticks, match.medianMove);
      return { values, rows: track.rows, moved };
    }),
  );
  if (asMoved >= asLogged * SMOOTHER_SHARE) return;
  for (const { values, rows, moved } of axes) rows.forEach((row, at) => (values[row] = moved[at]!));
}

/** Turns the times of one round, in order, into ticks that its players share. Gives each player's rows that got one. */
export function timesToTicks(
  match: LoggedMatch,
  tracks: Uint32Array[],
  { unitsPerSecond, tickRate }: { unitsPerSecond: number; tickRate: number },
  onCrowded: (row: number) => void,
): Uint32Array[] {
  const { clock } = match;
  const start = tracks.reduce((least, rows) => Math.min(least, clock[rows[0]!]!), Infinity);
  const sinceStart = (row: number): number => ((clock[row]! - start) / unitsPerSecond) * tickRate;
  const phase = phaseOf(tracks, sinceStart);
  const isDate = Math.abs(start / unitsPerSecond) >= CALENDAR_SECONDS;
  const firstTick = isDate ? 0 : Math.round((start / unitsPerSecond) * tickRate + phase);
  const placed = tracks.map((rows) => place(rows, (row) => sinceStart(row) - phase, onCrowded));
  const isEven = placed.every(({ ticks, times }) =>
    ticks.every((tick, at) => Math.abs(tick - times[at]!) < EVEN_TICKS),
  );
  if (!isEven) retime(match, placed);
  return placed.map(({ rows, ticks }) => {
    rows.forEach((row, at) => (clock[row] = firstTick + ticks[at]! + 0));
    return Uint32Array.from(rows);
  });
}
