// The types of a recording that has been read, whatever the format of its files.
import type { Layout } from '../game/layout.generated.js';
import { DECIMAL } from './csv/parse-number.js';

/** One player in one match, in rising order of tick. Ticks may be skipped. */
export interface PlayerRows {
  player: string;
  ticks: Float64Array;
  /**
   * The layout's inputs, then its state. An empty cell is NaN, and a category is stored as its index in `categories`.
   */
  columns: Float64Array[];
  /**
   * This is 1 for each row whose state the server set itself, as in a correction. It is absent if there is no such
   * row.
   */
  corrected?: Uint8Array;
  /** The first label that the player's rows have, in order of tick. Absent for honest play. */
  label?: string;
}

export interface RecordedMatch {
  name: string;
  /** The players, sorted by name. */
  players: PlayerRows[];
  /**
   * For each column, its category values as `categoryText` spells them. The list is empty for other kinds of column.
   */
  categories: string[][];
}

/** A match whose rows are loaded only on demand. */
export interface MatchEntry {
  name: string;
  /** The players' names, sorted. */
  players: string[];
  rows: number;
  load(): Promise<RecordedMatch>;
}

/** A recording that has been read and checked. Only the matches that are loaded take memory. */
export interface Recording {
  /** The path as the user gave it. */
  name: string;
  layout: Layout;
  /** The matches, sorted by name, whatever the order of the rows and files. */
  matches: MatchEntry[];
  /** Frees the stored rows, including those that were spilled to disk. */
  close(): Promise<void>;
}

const TRUTH_VALUES = new Map([
  ['true', '1'],
  ['false', '0'],
]);

/** The canonical spelling of a category's value, so that 2, "2.0" and " 2" are equal, as are "Run" and "run". */
export function categoryText(value: string | number | boolean): string {
  const text = String(value).trim().normalize('NFKC').toLowerCase();
  const isNumber = DECIMAL.test(text) && Math.abs(Number(text)) <= Number.MAX_SAFE_INTEGER;
  return isNumber ? String(Number(text)) : (TRUTH_VALUES.get(text) ?? text);
}
