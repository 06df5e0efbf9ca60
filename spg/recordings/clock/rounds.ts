import { type LoggedMatch, medianBetweenRows } from './logged-match.js';
import { type ClockRun, cutAt, runsOf } from './restarts.js';
import { type ClockRange, findModulus, LATE_STEPS, unwrap, unwrapByValue } from './wraps.js';

/** Rows are in order of time if this share of their steps go one way. */
const ORDERED_SHARE = 2 / 3;

/** A stretch of the match over which the clock counts on. */
interface Round {
  /** By player. */
  runs: Map<number, Uint32Array[]>;
  start: number;
  end: number;
  /** The latest of its rows in the order of writing, counted from 0. */
  lastWritten: number;
}

export interface RoundSplit {
  /** For each round, each player's rows. */
  rounds: Uint32Array[][];
  /** Whether the match's clock has been changed to count on across a wrap. */
  hasWrapped: boolean;
}

function rangeOf({ clock, tracks, collected: { min, max } }: LoggedMatch): ClockRange {
  return { min, max, step: medianBetweenRows(tracks, (a, b) => Math.abs(clock[b]! - clock[a]!)) };
}

/** 1 for the oldest row first, -1 for the newest first, and 0 if the order says nothing about time. */
function directionOf({ clock, tracks }: LoggedMatch): number {
  let [rises, falls] = [0, 0];
  for (const track of tracks) {
    for (let at = 1; at < track.length; at++) {
      const change = clock[track[at]!]! - clock[track[at - 1]!]!;
      if (change > 0) rises++;
      else if (change < 0) falls++;
    }
  }
  if (Math.max(rises, falls) < Math.max(LATE_STEPS, (rises + falls) * ORDERED_SHARE)) return 0;
  return Math.sign(rises - falls);
}

function joined(parts: Uint32Array[]): Uint32Array {
  if (parts.length === 1) return parts[0]!;
  const whole = new Uint32Array(parts.reduce((sum, { length }) => sum + length, 0));
  parts.reduce((at, part) => (whole.set(part, at), at + part.length), 0);
  return whole;
}

/** Puts each player's runs into rounds, and on the one clock that the players of a round share. */
class RoundAssigner {
  readonly rounds: Round[] = [];
  private readonly roundOfRow: Uint32Array;
  private readonly latest = new Map<number, { round: number; shift: number; end: number }>();
  private readonly restartsLeft = new Map<number, number>();
  private readonly mostRestarts: number;
  /** In the order in which they begin. */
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
      if (isRestart) this.restartsLeft.set(player, (this.restartsLeft.get(player) ?? 0) + 1);
    }
    this.mostRestarts = [...this.restartsLeft.values()].reduce((a, b) => Math.max(a, b), 0);
    this.runs.forEach((run, at) => this.add(run, at));
  }

  private add(run: ClockRun, at: number): void {
    const { clock, players } = this.match;
    const { rows } = run;
    const player = players[rows[0]!]!;
    const index = this.roundOf(run, at, player);
    const shift = this.shiftOf(rows, player, index);
    for (const row of rows) {
      clock[row]! += shift;
      this.roundOfRow[row] = index;
    }
    const [start, end] = [clock[rows[0]!]!, clock[rows.at(-1)!]!];
    const round = (this.rounds[index] ??= { runs: new Map(), start, end, lastWritten: -Infinity });
    if (!round.runs.has(player)) round.runs.set(player, []);
    round.runs.get(player)!.push(rows);
    [round.start, round.end] = [Math.min(round.start, start), Math.max(round.end, end)];
    round.lastWritten = Math.max(round.lastWritten, this.direction * rows.at(-1)!);
    this.latest.set(player, { round: index, shift, end });
  }

  private roundOf({ rows, isRestart }: ClockRun, at: number, player: number): number {
    const before = rows[0]! - this.direction;
    const current = this.roundOfRow[before] ?? 0;
    const own = this.latest.get(player)?.round;
    const earliest = (own ?? 0) + (isRestart ? 1 : 0);
    if (this.match.isInterleaved) return Math.max(earliest, current + (this.opensRound(at, before) ? 1 : 0));
    // One player's rows follow another's, so a newcomer may have been there from the first round.
    return own === undefined
      ? Math.min(current, this.mostRestarts - (this.restartsLeft.get(player) ?? 0))
      : earliest;
  }

  /** Whether a run begins a round though its player's own rows do not show it, as when everyone gets a new id. */
  private opensRound(at: number, before: number): boolean {
    const { match, modulus, direction } = this;
    const [first = 0, second] = this.runs[at]!.rows;
    const round = this.rounds[this.roundOfRow[before] ?? -1];
    if (!round || round.lastWritten > direction * first || second === undefined) return false;
    const change = match.clock[first]! - match.clock[before]!;
    const back = modulus === undefined ? -change : Math.round(change / modulus) * modulus - change;
    if (back <= LATE_STEPS * this.range.step) return false;
    // Everyone's clock goes back here. The players who stay show whether that is a restart.
    const stayers = this.runs
      .slice(at, at + match.tracks.length)
      .filter(
        ({ rows }) =>
          Math.abs(rows[0]! - first) <= LATE_STEPS * match.tracks.length &&
          this.latest.has(match.players[rows[0]!]!),
      );
    if (stayers.length > 0) return stayers.some(({ isRestart }) => isRestart);
    const isNewCrowd =
      !match.collected.isNamedInRows && match.isSameFile(before, first) && second !== first + direction;
    return isNewCrowd || this.mostRestarts > 0;
  }

  /** The wraps that came before a run, which its player was not there to see. */
  private shiftOf(rows: Uint32Array, player: number, index: number): number {
    const { match, modulus } = this;
    if (modulus === undefined) return 0;
    const [start, end] = [match.clock[rows[0]!]!, match.clock[rows.at(-1)!]!];
    const nearest = (value: number): number => Math.round((value - start) / modulus) * modulus;
    const round = this.rounds[index];
    if (!round) return -Math.floor((start - this.range.min) / modulus) * modulus;
    const before = rows[0]! - this.direction;
    const isBeside =
      match.isInterleaved && this.roundOfRow[before] === index && match.isSameFile(before, rows[0]!);
    const own = this.latest.get(player);
    if (own?.round === index) {
      const shift = isBeside ? nearest(match.clock[before]!) : own.shift;
      return start + shift > own.end ? shift : own.shift;
    }
    if (isBeside) return nearest(match.clock[before]!);
    const overlap = (shift: number): number =>
      Math.min(round.end, end + shift) - Math.max(round.start, start + shift);
    const shift = nearest(round.start);
    return overlap(shift + modulus) > overlap(shift) ? shift + modulus : shift;
  }
}

/** Makes a match's clock count on where it wraps, and divides the match where the clock starts again. */
export function findRounds(match: LoggedMatch): RoundSplit {
  const { clock } = match;
  const { isInOrder, isNamedInRows, min, max } = match.collected;
  // Only new players could show a restart then, and only beside one another.
  const isSimple =
    isInOrder &&
    (isNamedInRows || !match.isInterleaved || clock.every((value, row) => !(value < clock[row - 1]!)));
  if (isSimple) return { rounds: [match.tracks], hasWrapped: unwrapByValue(clock, { min, max }) };
  const [range, direction] = [rangeOf(match), directionOf(match)];
  const tracks = direction < 0 ? match.tracks.map((track) => track.toReversed()) : match.tracks;
  const modulus = direction === 0 ? undefined : findModulus(match, tracks, range);
  if (modulus === undefined && unwrapByValue(clock, range)) return { rounds: [tracks], hasWrapped: true };
  if (direction === 0) return { rounds: [tracks], hasWrapped: false };

  const runs = tracks.flatMap((track) => {
    if (modulus !== undefined) unwrap(match, track, modulus, range);
    // A player who was away may come back in a later round, or some wraps later.
    const isAway = (change: number, rowsApart: number): boolean =>
      match.isInterleaved && (change > LATE_STEPS * range.step || rowsApart > LATE_STEPS * tracks.length);
    return runsOf(match, track, range.step).flatMap(({ rows, isRestart }) =>
      cutAt(clock, rows, isAway).map((part, at): ClockRun => ({
        rows: part,
        isRestart: isRestart && at === 0,
      })),
    );
  });
  const rounds = new RoundAssigner(match, direction, range, modulus, runs).rounds.map(({ runs, start }) => {
    const own = [...runs.values()].map(joined);
    // A round starts at a value that the files have, whichever player came first in them.
    const shift = modulus === undefined ? 0 : Math.floor((start - range.min) / modulus) * modulus;
    if (shift !== 0) for (const rows of own) for (const row of rows) clock[row]! -= shift;
    return own;
  });
  return { rounds, hasWrapped: modulus !== undefined };
}
