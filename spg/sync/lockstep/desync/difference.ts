import { shortestDecimal } from '../../../game/messages/records.js';
import type { Frame, Table } from '../../../game/messages/wire.generated.js';
import { tablesOf } from './checksum.js';

export interface StateDifference {
  /** The first field that differs, such as `actors[3].score`, where 3 is an id. */
  field: string;
  /** The value that it had. */
  found: string;
  /** The value that it should have had. */
  expected: string;
}

function formatValue(value: number | string | undefined): string {
  if (typeof value !== 'number') return value ?? 'none';
  return Object.is(value, -0) ? '-0' : String(shortestDecimal(value));
}

function compare<Item extends number | string>(
  found: ArrayLike<Item>,
  expected: ArrayLike<Item>,
  fieldAt: (at: number) => string,
  print: (item: Item | undefined) => string = formatValue,
): StateDifference | undefined {
  for (let at = 0; at < Math.max(found.length, expected.length); at++) {
    if (!Object.is(found[at], expected[at]))
      return { field: fieldAt(at), found: print(found[at]), expected: print(expected[at]) };
  }
  return undefined;
}

const namesOf = (items: { name: string }[]): string[] => items.map(({ name }) => name);

function compareTables(found: Table, { name, ids, columns }: Table): StateDifference | undefined {
  let difference =
    compare(namesOf(found.columns), namesOf(columns), (at) => `${name}: column ${at}`) ??
    compare(
      found.ids,
      ids,
      (row) => `${name}: the id of row ${row}`,
      (id) => String(id ?? 'none'),
    );
  for (const [at, column] of columns.entries())
    difference ??= compare(
      found.columns[at]!.values,
      column.values,
      (row) => `${name}[${ids[row]}].${column.name}`,
    );
  return difference;
}

/**
 * The first field in which two states differ: the actors' columns in the layout's order, and then the
 * objects.
 */
export function firstDifference(found: Frame, expected: Frame): StateDifference | undefined {
  const foundTables = tablesOf(found);
  const expectedTables = tablesOf(expected);
  let difference = compare(namesOf(foundTables), namesOf(expectedTables), (at) => `table ${at}`);
  for (const [at, table] of expectedTables.entries()) difference ??= compareTables(foundTables[at]!, table);
  return difference;
}

export function describeDifference({ field, found, expected }: StateDifference): string {
  return `${field} is ${found}, and should be ${expected}`;
}
