// Category values that a model was not trained on, such as a new vehicle or character.
import { counted } from '../../wording.js';
import type { RowFormat } from './row-format.js';
import type { Track } from './track.js';

export interface UnseenValue {
  /** The name of the category column. */
  column: string;
  /** The value that training never saw. */
  value: string;
  /** How many rows hold that value. */
  rows: number;
}

const MAX_COUNTED_VALUES = 256;
const MAX_NAMED_VALUES = 5;

/** Whether a row holds an unseen value. It runs for every row, so it allocates nothing. */
export function hasUnseen(format: RowFormat, track: Track, row: number): boolean {
  for (const column of format.categories) if (isUnseen(format, track, row, column)) return true;
  return false;
}

function isUnseen({ width, isSeen }: RowFormat, { cells }: Track, row: number, column: number): boolean {
  const code = cells[row * width + column]!;
  return code >= 0 && !isSeen[column]![code];
}

/** Adds a count to a list of them. Returns whether the value is new to the list. */
export function addUnseen(list: UnseenValue[], { column, value, rows }: UnseenValue): boolean {
  const known = list.find((each) => each.column === column && each.value === value);
  if (known) known.rows += rows;
  const isNew = !known && list.length < MAX_COUNTED_VALUES;
  if (isNew) list.push({ column, value, rows });
  return isNew;
}

/** Adds one row's unseen values to a list of counts. */
export function countUnseen(list: UnseenValue[], format: RowFormat, track: Track, row: number): void {
  if (!hasUnseen(format, track, row)) return;
  for (const column of format.categories) {
    if (!isUnseen(format, track, row, column)) continue;
    const value = track.categories[column]![track.cells[row * format.width + column]!]!;
    addUnseen(list, { column: format.columns[column]!.name, value, rows: 1 });
  }
}

/** Lists the commonest values first, each as in `"boat" in move (2,400 rows)`. */
export function formatUnseen(list: UnseenValue[]): string {
  const named = list
    .toSorted((a, b) => b.rows - a.rows)
    .slice(0, MAX_NAMED_VALUES)
    .map(({ column, value, rows }) => `"${value}" in ${column} (${counted(rows, 'row')})`);
  const rest = list.length - named.length;
  return named.join(', ') + (rest > 0 ? `, and ${rest} more` : '');
}
