// Finds the rows in which two versions of a table differ, and writes such rows into a table. Arrays that nothing
// changes are shared, so comparing them later costs nothing.
import { rowOf } from './frame.js';
import type { Column, Rows, Table } from './wire.generated.js';

export type Columns = Pick<Table, 'ids' | 'columns'>;

/**
 * Says of some copies what they were made from and where they were edited, so that comparing the two need not read
 * every row. `places` holds a column's rows, or a table's ids.
 */
export type EditLog = Map<Float32Array | Columns, { base: Float32Array | Columns; places: Iterable<number> }>;

function editedPlaces(
  before: object,
  after: Float32Array | Columns,
  log?: EditLog,
): Iterable<number> | undefined {
  const edit = log?.get(after);
  return edit?.base === before ? edit.places : undefined;
}

/** Values are compared by their bits, as the state hash does, so NaN equals itself and 0 differs from -0. */
function bitsOf(values: Float32Array): Int32Array {
  return new Int32Array(values.buffer, values.byteOffset, values.length);
}

export function haveSameNames(a: { name: string }[], b: { name: string }[]): boolean {
  return a.length === b.length && a.every(({ name }, at) => name === b[at]!.name);
}

export function ascending(numbers: Iterable<number>): number[] {
  return [...numbers].sort((a, b) => a - b);
}

interface ChangedValues {
  rows: Set<number>;
  columns: Column[];
}

/** A run of rows that hold the same ids in two versions of a table. */
interface Run {
  before: number;
  after: number;
  length: number;
}

/** Adds to `rows` those of the run whose values differ. Returns whether there were any. */
function compareRun(before: Int32Array, after: Int32Array, run: Run, rows: Set<number>): boolean {
  const shift = run.before - run.after;
  let hasChanged = false;
  for (let row = run.after, end = row + run.length; row < end; row++) {
    if (before[row + shift] === after[row]) continue;
    rows.add(row);
    hasChanged = true;
  }
  return hasChanged;
}

/** The rows whose values differ between two lists of the same columns, and the columns in which they do. */
export function changedValues(before: Column[], after: Column[], log?: EditLog): ChangedValues {
  const rows = new Set<number>();
  const columns = after.filter(({ values }, at) => {
    const old = before[at]!.values;
    if (values === old) return false;
    const edited = editedPlaces(old, values, log);
    if (!edited)
      return compareRun(bitsOf(old), bitsOf(values), { before: 0, after: 0, length: values.length }, rows);
    for (const row of edited) if (!Object.is(old[row], values[row])) rows.add(row);
    return true;
  });
  return { rows, columns };
}

/** As `changedValues`, but a row has also changed if its origin or its age has. */
export function changedRows(before: Rows, after: Rows, log?: EditLog): ChangedValues {
  const changed = changedValues(before.columns, after.columns, log);
  const { origins, ages } = after;
  const { origins: oldOrigins, ages: oldAges } = before;
  if (origins === oldOrigins && ages === oldAges) return changed;
  for (let row = 0; row < origins.length; row++)
    if (origins[row] !== oldOrigins[row] || ages[row] !== oldAges[row]) changed.rows.add(row);
  return changed;
}

/** Walks along two ascending lists of ids. `added` holds rows of `after`, and `removedIds` holds ids. */
function alignIds(
  before: Uint32Array,
  after: Uint32Array,
): { runs: Run[]; added: Set<number>; removedIds: number[] } {
  const result = { runs: [] as Run[], added: new Set<number>(), removedIds: [] as number[] };
  for (let old = 0, row = 0; old < before.length || row < after.length;) {
    const limit = Math.min(before.length - old, after.length - row);
    let length = 0;
    while (length < limit && before[old + length] === after[row + length]) length++;
    if (length > 0) result.runs.push({ before: old, after: row, length });
    else if (row === after.length || (old < before.length && before[old]! < after[row]!))
      result.removedIds.push(before[old++]!);
    else result.added.add(row++);
    old += length;
    row += length;
  }
  return result;
}

/** The rows of `after` that are new or changed, and the ids that it no longer has. Both have the same columns. */
export function changedObjects(
  before: Columns,
  after: Columns,
  log?: EditLog,
): { rows: Set<number>; removedIds: number[] } {
  if (before === after) return { rows: new Set(), removedIds: [] };
  const edited = editedPlaces(before, after, log);
  if (edited) {
    const rows = new Set([...edited].map((id) => rowOf(after.ids, id)).filter((row) => row >= 0));
    return { rows, removedIds: [...edited].filter((id) => rowOf(after.ids, id) < 0) };
  }
  const { runs, added: rows, removedIds } = alignIds(before.ids, after.ids);
  after.columns.forEach(({ values }, at) => {
    const old = bitsOf(before.columns[at]!.values);
    const bits = bitsOf(values);
    for (const run of runs) compareRun(old, bits, run, rows);
  });
  return { rows, removedIds };
}

/** `base` with `values` at `rows`. It is `base` itself if it has those values already. */
export function withValues<Values extends Float32Array | Uint16Array | Uint8Array>(
  base: Values,
  rows: ArrayLike<number>,
  values: Values,
): Values {
  let result = base;
  for (let at = 0; at < rows.length; at++) {
    if (Object.is(base[rows[at]!], values[at])) continue;
    if (result === base) result = base.slice() as Values;
    result[rows[at]!] = values[at]!;
  }
  return result;
}

/** `base` without the removed ids, and with the rows of `changed` added or put in place of its own. */
export function withObjects(base: Table, changed: Columns, removedIds: ArrayLike<number>): Table {
  if (changed.ids.length === 0 && removedIds.length === 0) return base;
  const ids = mergeIds(base.ids, changed.ids, removedIds);
  const runs =
    ids === base.ids ? [{ before: 0, after: 0, length: ids.length }] : alignIds(base.ids, ids).runs;
  const rows = Array.from(changed.ids, (id) => rowOf(ids, id));
  const buffer = new ArrayBuffer(base.columns.length * ids.byteLength);
  const columns = base.columns.map(({ name, values: old }, at) => {
    const values = new Float32Array(buffer, at * ids.byteLength, ids.length);
    for (const { before, after, length } of runs) values.set(old.subarray(before, before + length), after);
    const source = changed.columns[at]!.values;
    for (let from = 0; from < rows.length; from++) values[rows[from]!] = source[from]!;
    return { name, values };
  });
  return { name: base.name, ids, columns };
}

/** All three lists are in ascending order. The result is `base` itself if nothing is added or removed. */
function mergeIds(base: Uint32Array, added: Uint32Array, removed: ArrayLike<number>): Uint32Array {
  if (removed.length === 0 && added.every((id) => rowOf(base, id) >= 0)) return base;
  const merged = new Uint32Array(base.length + added.length);
  let length = 0;
  let nextAdded = 0;
  let nextRemoved = 0;
  for (let row = 0; row < base.length; row++) {
    const id = base[row]!;
    while (nextAdded < added.length && added[nextAdded]! <= id) merged[length++] = added[nextAdded++]!;
    while (nextRemoved < removed.length && removed[nextRemoved]! < id) nextRemoved++;
    const isRemoved = nextRemoved < removed.length && removed[nextRemoved] === id;
    if (!isRemoved && (length === 0 || merged[length - 1] !== id)) merged[length++] = id;
  }
  while (nextAdded < added.length) merged[length++] = added[nextAdded++]!;
  return merged.subarray(0, length);
}
