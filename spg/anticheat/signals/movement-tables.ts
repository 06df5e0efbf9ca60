// The tables of what honest players did in each state, and how a row is looked up in them.
import type { RowFormat } from '../../twin/history/row-format.js';
import { type Track, wasEmpty } from '../../twin/history/track.js';
import { changesAt, MAX_RUN } from '../evidence-filter.js';

/** A key, and the least and the most that is usual under it. */
export type KeyedRange = [key: number, low: number, high: number];

/** Columns are given by their place in a row. */
export interface MovementTables {
  /** The category that says what a player is doing, and the context that says who they are, such as a character. */
  state: number | null;
  context: number | null;
  /** A slower player is standing. */
  leastSpeed: number;
  /** By the keys of `Keys`. */
  speeds: KeyedRange[];
  /** In ticks, for each state that nearly always lasts as long. */
  durations: KeyedRange[];
  /** For each state, the fastest step that honest players took into it. One that few players were in has none. */
  fastest: (number | null)[];
  /** The columns that change when an honest player teleports, as at a respawn. */
  respawnMarks: number[];
}

const EXACT_AGES = 16;
const ANY_AGE = 31;
/** It has room for the most categories that a column may have. */
export const KEYS_PER_CONTEXT = 2 ** 20;

/** How rows are looked up. A key is NaN where a category is empty or was never seen. */
export class TableKeys {
  constructor(
    private readonly format: RowFormat,
    private readonly columns: Pick<MovementTables, 'state' | 'context'>,
  ) {}

  state(track: Track, row: number): number {
    return this.code(track, row, this.columns.state);
  }

  /** Of a move from this row, without regard to how long its state has lasted. */
  speedKey(track: Track, row: number): number {
    return this.state(track, row) * (ANY_AGE + 1) + ANY_AGE;
  }

  /** The same with that regard. NaN unless the state began within the `run` of real rows that ends here. */
  agedKey(track: Track, row: number, run: number): number {
    const steps = Math.round(this.age(track, row, run) / this.format.profile.spacing);
    const age = steps < EXACT_AGES ? steps : EXACT_AGES + Math.floor((steps - EXACT_AGES) / 4);
    return this.speedKey(track, row) - ANY_AGE + Math.min(age, ANY_AGE - 1);
  }

  /** What is added to one of those keys for the player's own context. The key alone stands for any context. */
  contextPart(track: Track, row: number): number {
    return (1 + this.code(track, row, this.columns.context)) * KEYS_PER_CONTEXT;
  }

  /** How long the state lasted that ends at this row, or NaN. */
  duration(track: Track, row: number, run: number): number {
    const { state } = this.columns;
    if (state === null || !changesAt(this.format, track, row, state)) return NaN;
    return this.age(track, row - 1, run - 1) + track.ticks[row]! - track.ticks[row - 1]!;
  }

  private age(track: Track, row: number, run: number): number {
    const { state } = this.columns;
    for (let from = row; state !== null && from > row - Math.min(run, MAX_RUN - 1) + 1; from--)
      if (changesAt(this.format, track, from, state)) return track.ticks[row]! - track.ticks[from]!;
    return NaN;
  }

  private code(track: Track, row: number, column: number | null): number {
    const { format } = this;
    if (column === null) return 0;
    const code = track.cells[row * format.width + column]!;
    const isKnown = code < format.profile.vocabularies[column]!.length;
    return isKnown && !(column === this.columns.state && wasEmpty(format, track, row, column)) ? code : NaN;
  }
}

export function byKey(ranges: KeyedRange[]): Map<number, KeyedRange> {
  return new Map(ranges.map((range) => [range[0], range]));
}
