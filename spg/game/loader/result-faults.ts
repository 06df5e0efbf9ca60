// What is wrong with a value that a game returned, as the end of a sentence that begins "it returned".
import { types } from 'node:util';
import { suggest } from '../../../aif/sdk/index.js';
import type { EngineResult, Game } from '../game.js';
import type { Layout } from '../layout.generated.js';
import type { Column, Operations, Table } from '../messages/wire.generated.js';

type Fault = string | undefined;

const RESULT_FIELDS = ['columns', 'objects', 'operations'];

function firstFault<Item>(items: Item[], faultOf: (item: Item) => Fault): Fault {
  return items.map(faultOf).find((fault) => fault !== undefined);
}

function isRecord(value: unknown): boolean {
  return typeof value === 'object' && value !== null && !Array.isArray(value) && !types.isPromise(value);
}

function idsFault(ids: Uint32Array, owner: string): Fault {
  if (!types.isUint32Array(ids)) return `ids of ${owner} that are no Uint32Array. Use Uint32Array.from.`;
  const isAscending = ids.every((id, row) => row === 0 || id > ids[row - 1]!);
  return isAscending ? undefined : `ids of ${owner} that do not ascend. Sort the rows, and use each id once.`;
}

function columnFault({ name, values }: Column, ids: Uint32Array, owner: string): Fault {
  if (!types.isFloat32Array(values))
    return `a column "${name}" of ${owner} that is no Float32Array. Use Float32Array.from.`;
  if (values.length !== ids.length)
    return `${values.length} values in the column "${name}" of ${owner}, for ${ids.length} rows. Give one for each id.`;
  const row = values.findIndex((value) => !Number.isFinite(value));
  if (row < 0) return undefined;
  return `${values[row]} in the column "${name}" of ${owner}, for the id ${ids[row]}. Give finite numbers.`;
}

function actorsFault({ state }: Layout, columns: Record<string, Float32Array>, ids: Uint32Array): Fault {
  if (!isRecord(columns)) return '"columns" that are not an object. Give the arrays by name, as in { x, y }.';
  return firstFault(Object.entries(columns), ([name, values]) =>
    Object.hasOwn(state, name)
      ? columnFault({ name, values }, ids, 'the actors')
      : `a column "${name}", which is not in the layout's state. ${suggest(name, Object.keys(state))}`,
  );
}

function tablesFault(tables: Table[]): Fault {
  if (!Array.isArray(tables)) return '"objects" that are not a list. Give a list of tables, or [].';
  return firstFault(tables, (table) => {
    if (typeof table?.name !== 'string' || !Array.isArray(table.columns))
      return 'an object that is no table. Give { name, ids, columns: toColumns({ x, y }) }.';
    const owner = `the table "${table.name}"`;
    return (
      idsFault(table.ids, owner) ?? firstFault(table.columns, (each) => columnFault(each, table.ids, owner))
    );
  });
}

function operationsFault(operations: Operations[]): Fault {
  const isPacked =
    Array.isArray(operations) && operations.every((group) => types.isUint32Array(group?.sourceIDs));
  if (!isPacked) return '"operations" in another form. Give [...packOperations(name, list)].';
  return firstFault(operations, ({ methodName, sourceIDs, params }) =>
    firstFault(params, (each) => columnFault(each, sourceIDs, `the operation "${methodName}"`)),
  );
}

export function engineFault(layout: Layout, result: EngineResult, ids: Uint32Array): Fault {
  if (!isRecord(result)) return 'no object. Return { columns, objects, operations }, or {} for no change.';
  const stray = Object.keys(result).find((field) => !RESULT_FIELDS.includes(field));
  if (stray !== undefined) return `a field "${stray}". ${suggest(stray, RESULT_FIELDS)}`;
  const { columns = {}, objects = [], operations = [] } = result;
  return actorsFault(layout, columns, ids) ?? tablesFault(objects) ?? operationsFault(operations);
}

export function stateFault(layout: Layout, state: ReturnType<Game['initialState']>, players: number): Fault {
  if (!isRecord(state)) return 'no object. Return { ids, columns, objects }.';
  const { ids, columns, objects } = state;
  const fault = idsFault(ids, 'the actors') ?? actorsFault(layout, columns, ids) ?? tablesFault(objects);
  if (fault !== undefined || ids[players - 1] === players - 1) return fault;
  return `no actor for one of the ${players} players. Begin the ids with 0 to ${players - 1}.`;
}

export function botFault({ inputs }: Layout, values: number[]): Fault {
  const names = Object.keys(inputs);
  if (values?.length === names.length && Array.from(values).every(Number.isFinite)) return undefined;
  return `something other than one finite number for each input. Return [${names.join(', ')}].`;
}
