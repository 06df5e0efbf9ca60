// Divides a match into rounds where its clock restarts, and puts the players of each round on one shared clock.
import { type LoggedMatch, medianBetweenRows } from './logged-match.js';
import { type ClockRun, findRuns, splitRows } from './restarts.js';
import { type ClockRange, findModulus, LATE_STEPS, unwrap, unwrapByValue } from './wraps.js';

/** Rows are in order of time if at least this share of their steps go the same way. */
const ORDERED_SHARE = 2 / 3;

/** A part of the match in which the clock does not restart. */
interface Round {
  /** The rows of each player's runs, by the player's id. */
  runs: Map<number, Uint32Array[]>;
  start: number;
  end: number;
  /** The round's latest row so far, times the direction of the rows, so that a later row is always greater. */
  lastWritten: number;
}

export interface RoundSplit {
  /** For each round, each player's rows. */
  rounds: Uint32Array[][];
  /** Whether the match's clock was unwrapped. */
  hasWrapped: boolean;
}

function rangeOf({ clock, tracks, collected: { min, max } }: LoggedMatch): ClockRange {
  return { min, max, step: medianBetweenRows(tracks, (a, b) => Math.abs(clock[b]! - clock[a]!)) };
}

/** Returns 1 if the oldest row comes first, -1 if the newest does, and 0 if the order says nothing about time. */
function directionOf({ clock, tracks }: LoggedMatch): number {
  let rises = 0;
  let falls = 0;
  for (const track of tracks) {
    for (let index = 1; index < track.length; index++) {
      const change = clock[track[index]!]! - clock[track[index - 1]!]!;
      if (change > 0) rises++;
      else if (change < 0) falls++;
    }
  }
  if (Math.max(rises, falls) < Math.max(LATE_STEPS, (rises + falls) * ORDERED_SHARE)) return 0;
  return Math.sign(rises - falls);
}

function concatenate(parts: Uint32Array[]): Uint32Array {
  if (parts.length === 1) return parts[0]!;
  const whole = new Uint32Array(parts.reduce((sum, { length }) => sum + length, 0));
  let offset = 0;
  for (const part of parts) {
    whole.set(part, offset);
    offset += part.length;
  }
  return whole;
}

/** Assigns each run to a round, and shifts its clock by whole cycles to agree with the other players of that round. */
class RoundAssigner {
  readonly rounds: Round[] = [];
  private readonly roundOfRow: Uint32Array;
  /** For each player, their latest run so far: its round, the shift that was added to its clock, and its end. */
  private readonly latest = new Map<number, { round: number; shift: number; end: number }>();
  /** For each player, how many of their runs begin a round. */
  private readonly restartCounts = new Map<number, number>();
  private readonly maxRestarts: number;
  /** The runs of all the players, in the order in which they begin. */
  private readonly runs: ClockRun[];

  constructor(
    private readonly match: LoggedMatch,
    private readonly direction: number,
    private readonly range: ClockRange,
    private readonly modulus: number | undefined,
    runs: ClockRun[],
  ) {
    this.runs = runs.toSorted((a, b) => direction * (a.rows[0]! - b.rows[0]!));
    this.roundOfRow = new Uint32Array(match.clock.length);
    for (const { rows, isRestart } of runs) {
      const player = match.players[rows[0]!]!;
      if (isRestart) this.restartCounts.set(player, (this.restartCounts.get(player) ?? 0) + 1);
    }
    this.maxRestarts = [...this.restartCounts.values()].reduce((a, b) => Math.max(a, b), 0);
    this.runs.forEach((run, runIndex) => this.add(run, runIndex));
  }

  private add(run: ClockRun, runIndex: number): void {
    const { clock, players } = this.match;
    const { rows } = run;
    const player = players[rows[0]!]!;
    const roundIndex = this.roundOf(run, runIndex, player);
    const shift = this.missedWraps(rows, player, roundIndex);
    for (const row of rows) {
      clock[row]! += shift;
      this.roundOfRow[row] = roundIndex;
    }
    const start = clock[rows[0]!]!;
    const end = clock[rows.at(-1)!]!;
    const round = (this.rounds[roundIndex] ??= { runs: new Map(), start, end, lastWritten: -Infinity });
    if (!round.runs.has(player)) round.runs.set(player, []);
    round.runs.get(player)!.push(rows);
    round.start = Math.min(round.start, start);
    round.end = Math.max(round.end, end);
    round.lastWritten = Math.max(round.lastWritten, this.direction * rows.at(-1)!);
    this.latest.set(player, { round: roundIndex, shift, end });
  }

  private roundOf({ rows, isRestart }: ClockRun, runIndex: number, player: number): number {
    const previousRow = rows[0]! - this.direction;
    const currentRound = this.roundOfRow[previousRow] ?? 0;
    const playerRound = this.latest.get(player)?.round;
    const earliest = (playerRound ?? 0) + (isRestart ? 1 : 0);
    if (this.match.isInterleaved)
      return Math.max(earliest, currentRound + (this.opensRound(runIndex, previousRow) ? 1 : 0));
    if (playerRound !== undefined) return earliest;
    // The players' rows come one block after another, so a player's first run may belong to any earlier round.
    return Math.min(currentRound, this.maxRestarts - (this.restartCounts.get(player) ?? 0));
  }

  /** Whether a run begins a round although its player's own rows do not show that, as when everyone gets a new id. */
  private opensRound(runIndex: number, previousRow: number): boolean {
    const { match, modulus, direction } = this;
    const [first = 0, second] = this.runs[runIndex]!.rows;
    const round = this.rounds[this.roundOfRow[previousRow] ?? -1];
    if (!round || round.lastWritten > direction * first || second === undefined) return false;
    const change = match.clock[first]! - match.clock[previousRow]!;
    // This is how far the clock goes back, not counting whole cycles.
    const back = modulus === undefined ? -change : Math.round(change / modulus) * modulus - change;
    if (back <= LATE_STEPS * this.range.step) return false;
    // The match's clock goes back here. Any players who continue show whether that is a restart.
    const continuingRuns = this.runs
      .slice(runIndex, runIndex + match.tracks.length)
      .filter(
        ({ rows }) =>
          Math.abs(rows[0]! - first) <= LATE_STEPS * match.tracks.length &&
          this.latest.has(match.players[rows[0]!]!),
      );
    if (continuingRuns.length > 0) return continuingRuns.some(({ isRestart }) => isRestart);
    const areAllPlayersNew =
      !match.collected.isNamedInRows && match.isSameFile(previousRow, first) && second !== first + direction;
    return areAllPlayersNew || this.maxRestarts > 0;
  }

  /** The whole cycles to add to a run's clock, for the wraps that happened while its player was absent. */
  private missedWraps(rows: Uint32Array, player: number, roundIndex: number): number {
    const { match, modulus } = this;
    if (modulus === undefined) return 0;
    const start = match.clock[rows[0]!]!;
    const end = match.clock[rows.at(-1)!]!;
    const shiftNearest = (value: number): number => Math.round((value - start) / modulus) * modulus;
    const round = this.rounds[roundIndex];
    if (!round) return -Math.floor((start - this.range.min) / modulus) * modulus;
    const previousRow = rows[0]! - this.direction;
    const followsOtherRow =
      match.isInterleaved &&
      this.roundOfRow[previousRow] === roundIndex &&
      match.isSameFile(previousRow, rows[0]!);
    const latestRun = this.latest.get(player);
    if (latestRun?.round === roundIndex) {
      const shift = followsOtherRow ? shiftNearest(match.clock[previousRow]!) : latestRun.shift;
      return start + shift > latestRun.end ? shift : latestRun.shift;
    }
    if (followsOtherRow) return shiftNearest(match.clock[previousRow]!);
    // With no neighbouring row to go by, the run goes where it overlaps the round most.
    const overlap = (shift: number): number =>
      Math.min(round.end, end + shift) - Math.max(round.start, start + shift);
    const shift = shiftNearest(round.start);
    return overlap(shift + modulus) > overlap(shift) ? shift + modulus : shift;
  }
}

/**
 * Splits a player's rows into runs, and also where the player was away, since they may return rounds or wraps later.
 */
function runsOfPlayer(match: LoggedMatch, track: Uint32Array, step: number): ClockRun[] {
  const isAbsence = (change: number, rowsApart: number): boolean =>
    match.isInterleaved && (change > LATE_STEPS * step || rowsApart > LATE_STEPS * match.tracks.length);
  return findRuns(match, track, step).flatMap(({ rows, isRestart }) =>
    splitRows(match.clock, rows, isAbsence).map((part, index) => ({
      rows: part,
      isRestart: isRestart && index === 0,
    })),
  );
}

/**
 * Whether a restart can be ruled out quickly. If each player's clock only rises, a restart could show only as new
 * players whose rows are interleaved with the others' and whose clock goes back.
 */
function cannotRestart({ clock, collected, isInterleaved }: LoggedMatch): boolean {
  if (!collected.isInOrder) return false;
  if (collected.isNamedInRows || !isInterleaved) return true;
  return clock.every((value, row) => row === 0 || value >= clock[row - 1]!);
}

/** Removes whole cycles from a round's clock, so that it starts at a logged value whichever player came first. */
function rebaseRound(
  clock: Float64Array,
  { runs, start }: Round,
  modulus: number,
  { min }: ClockRange,
): void {
  const shift = Math.floor((start - min) / modulus) * modulus;
  if (shift === 0) return;
  for (const rows of [...runs.values()].flat()) for (const row of rows) clock[row]! -= shift;
}

/** Unwraps a match's clock in place, and divides the match into rounds where the clock restarts. */
export function findRounds(match: LoggedMatch): RoundSplit {
  const { clock } = match;
  if (cannotRestart(match))
    return { rounds: [match.tracks], hasWrapped: unwrapByValue(clock, match.collected) };
  const range = rangeOf(match);
  const direction = directionOf(match);
  const tracks = direction < 0 ? match.tracks.map((track) => track.toReversed()) : match.tracks;
  const modulus = direction === 0 ? undefined : findModulus(match, tracks, range);
  if (modulus === undefined && unwrapByValue(clock, range)) return { rounds: [tracks], hasWrapped: true };
  if (direction === 0) return { rounds: [tracks], hasWrapped: false };

  if (modulus !== undefined) for (const track of tracks) unwrap(match, track, modulus, range);
  const runs = tracks.flatMap((track) => runsOfPlayer(match, track, range.step));
  const { rounds } = new RoundAssigner(match, direction, range, modulus, runs);
  if (modulus !== undefined) rounds.forEach((round) => rebaseRound(clock, round, modulus, range));
  return {
    rounds: rounds.map((round) => [...round.runs.values()].map(concatenate)),
    hasWrapped: modulus !== undefined,
  };
}
