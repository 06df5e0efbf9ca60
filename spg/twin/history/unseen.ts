// Category values that a model was not trained on, such as a new vehicle or character.
import type { RowFormat } from './row-format.js';
import type { Track } from './track.js';

export interface UnseenValue {
  column: string;
  value: string;
  rows: number;
}

/** Past so many different values, further ones are not counted. */
const MOST_VALUES = 256;
const MOST_NAMED = 5;

/** Whether a row holds such a value. */
export function hasUnseen(format: RowFormat, track: Track, row: number): boolean {
  return format.categories.some((column) => isUnseen(format, track, row, column));
}

function isUnseen({ width, profile }: RowFormat, { cells }: Track, row: number, column: number): boolean {
  return cells[row * width + column]! >= profile.vocabularies[column]!.length;
}

/** Adds a count to a list of them. Returns whether the value is new to the list. */
export function addUnseen(list: UnseenValue[], { column, value, rows }: UnseenValue): boolean {
  const known = list.find((each) => each.column === column && each.value === value);
  if (known) known.rows += rows;
  return !known && list.length < MOST_VALUES && list.push({ column, value, rows }) > 0;
}

/** Counts one row's unseen values into a list, and gives those that are new to it. */
export function countUnseen(
  list: UnseenValue[],
  format: RowFormat,
  track: Track,
  row: number,
): UnseenValue[] {
  return format.categories
    .filter((column) => isUnseen(format, track, row, column))
    .map((column) => ({
      column: format.columns[column]!.name,
      value: track.categories[column]![track.cells[row * format.width + column]!]!,
      rows: 1,
    }))
    .filter((found) => addUnseen(list, found));
}

/** As in `"boat" in move (2,400 rows)`, the commonest first. */
export function formatUnseen(list: UnseenValue[]): string {
  const named = list
    .toSorted((a, b) => b.rows - a.rows)
    .slice(0, MOST_NAMED)
    .map(
      ({ column, value, rows }) =>
        `"${value}" in ${column} (${rows.toLocaleString('en')} ${rows === 1 ? 'row' : 'rows'})`,
    );
  const rest = list.length - named.length;
  return named.join(', ') + (rest > 0 ? `, and ${rest} more` : '');
}
