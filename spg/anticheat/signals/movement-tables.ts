// The tables of what honest players did in each state, and how a row is looked up in them.
import type { RowFormat } from '../../twin/history/row-format.js';
import { type Track, wasEmpty } from '../../twin/history/track.js';
import { changesAt, MAX_RUN } from '../evidence-filter.js';

/** A key, and the range of values that honest play has under it. */
export type KeyedRange = [key: number, low: number, high: number];

/** The category columns that the tables are keyed by, each as its index in a row. */
export interface KeyColumns {
  /** The column that says what a player is doing, such as running or jumping. */
  state: number | null;
  /** The column that says who they are, such as a character or a vehicle. */
  context: number | null;
}

/** These keys are stored in detector.json. Speeds are in the game's units a tick. */
export interface MovementTables extends KeyColumns {
  /** A player who is no faster than this counts as standing still. */
  leastSpeed: number;
  /** The ranges of speed, by the keys that `TableKeys` makes. */
  speeds: KeyedRange[];
  /** The range of durations in ticks, for each state that nearly always lasts equally long. */
  durations: KeyedRange[];
  /** For each state, the fastest step that honest players took into it, or null if few players were in that state. */
  fastest: (number | null)[];
  /** The columns that change when an honest player teleports, as at a respawn. */
  respawnMarks: number[];
}

// A state's age is the number of rows since it began. Young states have a bucket for each age, older ones share
// buckets, and the last bucket holds the moves of every age.
const EXACT_AGES = 16;
const AGES_PER_LATE_BUCKET = 4;
const ANY_AGE = 31;
/** This leaves room for every age bucket of the most categories that a column may have. */
export const KEYS_PER_CONTEXT = 2 ** 20;

/**
 * Packs a row's context, state and age into one number, by which the tables are looked up. A key is NaN where a
 * category is empty or was never seen in training.
 */
export class TableKeys {
  constructor(
    private readonly format: RowFormat,
    private readonly columns: KeyColumns,
  ) {}

  state(track: Track, row: number): number {
    return this.categoryAt(track, row, this.columns.state);
  }

  /** The key of a move from this row, whatever the age of its state. */
  anyAgeKey(track: Track, row: number): number {
    return this.state(track, row) * (ANY_AGE + 1) + ANY_AGE;
  }

  /** The key of a move from this row at its state's age. It is NaN unless the state began within the last `run` rows. */
  agedKey(track: Track, row: number, run: number): number {
    return this.keyAtAge(track, row, this.ticksInState(track, row, run));
  }

  keyAtAge(track: Track, row: number, ticksInState: number): number {
    const age = Math.round(ticksInState / this.format.profile.spacing);
    const bucket =
      age < EXACT_AGES ? age : EXACT_AGES + Math.floor((age - EXACT_AGES) / AGES_PER_LATE_BUCKET);
    return this.state(track, row) * (ANY_AGE + 1) + Math.min(bucket, ANY_AGE - 1);
  }

  /** What to add to a key for the player's own context. A key without this offset holds for every context. */
  contextOffset(track: Track, row: number): number {
    return (1 + this.categoryAt(track, row, this.columns.context)) * KEYS_PER_CONTEXT;
  }

  /** If a state ends at this row, returns how many ticks it lasted, and otherwise NaN. */
  duration(track: Track, row: number, run: number): number {
    const { state } = this.columns;
    if (state === null || !changesAt(this.format, track, row, state)) return NaN;
    return this.ticksInState(track, row - 1, run - 1) + track.ticks[row]! - track.ticks[row - 1]!;
  }

  /** The age of the state at a row. It is NaN unless the state began within the last `run` rows. */
  ticksInState(track: Track, row: number, run: number): number {
    const { state } = this.columns;
    if (state === null) return NaN;
    const runStart = row - Math.min(run, MAX_RUN - 1) + 1;
    for (let from = row; from > runStart; from--)
      if (changesAt(this.format, track, from, state)) return track.ticks[row]! - track.ticks[from]!;
    return NaN;
  }

  private categoryAt(track: Track, row: number, column: number | null): number {
    const { format } = this;
    if (column === null) return 0;
    // An empty cell holds the last value. A context stays true, but a state may have changed since.
    if (column === this.columns.state && wasEmpty(format, track, row, column)) return NaN;
    const category = track.cells[row * format.width + column]!;
    return category < format.profile.vocabularies[column]!.length ? category : NaN;
  }
}

export function isAnyAge(key: number): boolean {
  return key % (ANY_AGE + 1) === ANY_AGE;
}

export function byKey(ranges: KeyedRange[]): Map<number, KeyedRange> {
  return new Map(ranges.map((range) => [range[0], range]));
}
