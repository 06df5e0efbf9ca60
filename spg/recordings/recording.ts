import type { Layout } from '../game/layout.generated.js';

/** One player in one match, in rising order of tick. Ticks may be skipped. */
export interface PlayerRows {
  player: string;
  ticks: Float64Array;
  /** The layout's inputs, then its state. An empty cell is NaN, and a category is its place in `categories`. */
  columns: Float64Array[];
  /** 1 for each row whose state the server set itself, as in a correction. Absent if there is none. */
  corrected?: Uint8Array;
  /** The first label that the player's rows have, in order of tick. Absent for honest play. */
  label?: string;
}

export interface RecordedMatch {
  name: string;
  /** In order of name. */
  players: PlayerRows[];
  /** For each column, its values as `categoryText` spells them. Empty for a column that is no category. */
  categories: string[][];
}

export interface MatchEntry {
  name: string;
  /** In order of name. */
  players: string[];
  rows: number;
  load(): Promise<RecordedMatch>;
}

/** A recording that has been read and checked. Only the matches that are loaded take memory. */
export interface Recording {
  /** The path as the user gave it. */
  name: string;
  layout: Layout;
  /** In order of name, however the rows and files came. */
  matches: MatchEntry[];
  /** Deletes its scratch files. */
  close(): Promise<void>;
}

const DECIMAL = /^[+-]?(\d+\.?\d*|\.\d+)(e[+-]?\d+)?$/i;
const TRUTH_VALUES = new Map([
  ['true', '1'],
  ['false', '0'],
]);

/** One spelling for a category's value, so that 2, "2.0" and " 2" are the same, as are "Run" and "run". */
export function categoryText(value: string | number | boolean): string {
  const text = String(value).trim().normalize('NFKC').toLowerCase();
  const isNumber = DECIMAL.test(text) && Math.abs(Number(text)) <= Number.MAX_SAFE_INTEGER;
  return isNumber ? String(Number(text)) : (TRUTH_VALUES.get(text) ?? text);
}
