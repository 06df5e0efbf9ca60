import type { Changes, Column, Frame, Operations, Rows, Table } from './wire.generated.js';

/** Where a row's values came from. An actor has the origin of its input, and a CPU actor is always real. */
export const Origin = {
  real: 0,
  /** The twin predicted the input, and the real engines ran on it. */
  twinInput: 1,
  /** The twin predicted the state itself. */
  twinState: 2,
  /** The twin had nothing in time, so the last real input was repeated. */
  repeated: 3,
  /** The last real input is too old to go by, so the controller counts as let go. */
  neutral: 4,
  /** The player is flagged as a cheat, so the twin stands in for them, whatever they sent. */
  corrected: 5,
} as const;

export const MAX_AGE = 0xffff;

export function column({ columns }: { columns: Column[] }, name: string): Float32Array {
  for (const candidate of columns) if (candidate.name === name) return candidate.values;
  throw new Error(`there is no column "${name}"`);
}

/** Columns by name. `Name` is the caller's knowledge of its own layout. */
export function columnsByName<Name extends string>({
  columns,
}: {
  columns: Column[];
}): Record<Name, Float32Array> {
  const named: Record<string, Float32Array> = {};
  for (const { name, values } of columns) named[name] = values;
  return named;
}

export function toColumns(named: Record<string, Float32Array>): Column[] {
  return Object.entries(named).map(([name, values]) => ({ name, values }));
}

/** Real rows, all zero. */
export function emptyRows(ids: Uint32Array, names: readonly string[]): Rows {
  const { length } = ids;
  const columns = names.map((name) => ({ name, values: new Float32Array(length) }));
  return { ids, origins: new Uint8Array(length), ages: new Uint16Array(length), columns };
}

export function sequentialIds(count: number): Uint32Array {
  const ids = new Uint32Array(count);
  for (let id = 0; id < count; id++) ids[id] = id;
  return ids;
}

/** A copy of the chosen rows. */
export function pickRows(rows: Rows, chosen: readonly number[]): Rows {
  const names = rows.columns.map(({ name }) => name);
  const picked = emptyRows(new Uint32Array(chosen.length), names);
  chosen.forEach((from, to) => {
    picked.ids[to] = rows.ids[from]!;
    picked.origins[to] = rows.origins[from]!;
    picked.ages[to] = rows.ages[from]!;
  });
  rows.columns.forEach(({ values }, at) => {
    const target = picked.columns[at]!.values;
    for (let to = 0; to < chosen.length; to++) target[to] = values[chosen[to]!]!;
  });
  return picked;
}

/** Copies one row's values between rows that have the same columns. */
export function copyRow(source: Rows, from: number, target: Rows, to: number): void {
  for (let at = 0; at < source.columns.length; at++)
    target.columns[at]!.values[to] = source.columns[at]!.values[from]!;
}

/** For each of `ids`, its row among `others`, or -1. Both are in ascending order. */
export function matchRows(ids: Uint32Array, others: Uint32Array): Int32Array {
  const rows = new Int32Array(ids.length);
  let other = 0;
  for (let row = 0; row < ids.length; row++) {
    while (other < others.length && others[other]! < ids[row]!) other++;
    rows[row] = others[other] === ids[row] ? other : -1;
  }
  return rows;
}

/** The row of an id among ascending ids, or -1. */
export function rowOf(ids: Uint32Array, id: number): number {
  let low = 0;
  let high = ids.length;
  while (low < high) {
    const middle = (low + high) >>> 1;
    if (ids[middle]! < id) low = middle + 1;
    else high = middle;
  }
  return ids[low] === id ? low : -1;
}

function replaced<T extends { name: string }>(items: T[], changed: T[]): T[] {
  return items.map((item) => changed.find(({ name }) => name === item.name) ?? item);
}

/** The frame after an engine's answer. What the engine left alone is shared, not copied. */
export function applyChanges(
  frame: Frame,
  { columns, objects, operations }: Omit<Changes, 'tick' | 'revision'>,
): Frame {
  for (const { name, values } of columns) {
    const { length } = column(frame.actors, name);
    if (values.length !== length)
      throw new Error(`column "${name}" has ${values.length} values for ${length} actors`);
  }
  const added = objects.filter(({ name }) => !frame.objects.some((table) => table.name === name));
  return {
    ...frame,
    actors: { ...frame.actors, columns: replaced(frame.actors.columns, columns) },
    objects: [...replaced(frame.objects, objects), ...added],
    operations: [...frame.operations, ...operations],
  };
}

export function findTable({ objects }: Frame, name: string): Table {
  const table = objects.find((candidate) => candidate.name === name);
  if (table) return table;
  throw new Error(`there is no table "${name}"`);
}

export function seenTableName(player: number): string {
  return `seen by ${player}`;
}

/**
 * Lag compensation, for the physics engine: where a player saw the living actors as they played this tick, in the
 * layout's position columns. Undefined for one who is judged in the present.
 */
export function seenBy({ objects }: Frame, player: number): Table | undefined {
  const name = seenTableName(player);
  return objects.find((table) => table.name === name);
}

export interface Operation<Param extends string> {
  source: number;
  destination: number;
  params: Record<Param, number>;
}

/** The destination of an operation that concerns everyone. */
export const EVERYONE = 0xffff_ffff;

/** Operations of one method in their column form, ready for an engine's answer. */
export function packOperations<Param extends string>(
  methodName: string,
  list: Operation<Param>[],
): Operations[] {
  if (list.length === 0) return [];
  const names = Object.keys(list[0]!.params) as Param[];
  return [
    {
      methodName,
      sourceIDs: new Uint32Array(list.map(({ source }) => source)),
      destinationIDs: new Uint32Array(list.map(({ destination }) => destination)),
      params: names.map((name) => ({
        name,
        values: new Float32Array(list.map(({ params }) => params[name])),
      })),
    },
  ];
}

/** The tick's operations of one method so far. */
export function unpackOperations<Param extends string>(
  { operations }: Pick<Frame, 'operations'>,
  methodName: string,
): Operation<Param>[] {
  const list: Operation<Param>[] = [];
  for (const group of operations) {
    if (group.methodName !== methodName) continue;
    for (let row = 0; row < group.sourceIDs.length; row++) {
      const params: Record<string, number> = {};
      for (const { name, values } of group.params) params[name] = values[row]!;
      list.push({ source: group.sourceIDs[row]!, destination: group.destinationIDs[row]!, params });
    }
  }
  return list;
}
