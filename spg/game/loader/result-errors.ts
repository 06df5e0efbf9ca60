// Validates the values that a user's game returns. Each error completes a sentence that begins "it returned".
import { types } from 'node:util';
import { suggest } from '../../../aif/sdk/index.js';
import type { EngineResult, Game } from '../game.js';
import type { Layout } from '../layout.generated.js';
import type { Column, Operations, Table } from '../messages/wire.generated.js';

/** The text of an error, or undefined if the value is valid. */
type ErrorText = string | undefined;

const RESULT_FIELDS = ['columns', 'objects', 'operations'];

function firstError<Item>(items: Item[], errorOf: (item: Item) => ErrorText): ErrorText {
  return items.map(errorOf).find((error) => error !== undefined);
}

function isRecord(value: unknown): boolean {
  return typeof value === 'object' && value !== null && !Array.isArray(value) && !types.isPromise(value);
}

function idsError(ids: Uint32Array, owner: string): ErrorText {
  if (!types.isUint32Array(ids)) return `ids of ${owner} that are no Uint32Array. Use Uint32Array.from.`;
  const isAscending = ids.every((id, row) => row === 0 || id > ids[row - 1]!);
  return isAscending ? undefined : `ids of ${owner} that do not ascend. Sort the rows, and use each id once.`;
}

function columnError({ name, values }: Column, ids: Uint32Array, owner: string): ErrorText {
  if (!types.isFloat32Array(values))
    return `a column "${name}" of ${owner} that is no Float32Array. Use Float32Array.from.`;
  if (values.length !== ids.length)
    return `${values.length} values in the column "${name}" of ${owner}, for ${ids.length} rows. Give one for each id.`;
  const row = values.findIndex((value) => !Number.isFinite(value));
  if (row < 0) return undefined;
  return `${values[row]} in the column "${name}" of ${owner}, for the id ${ids[row]}. Give finite numbers.`;
}

function actorsError({ state }: Layout, columns: Record<string, Float32Array>, ids: Uint32Array): ErrorText {
  if (!isRecord(columns)) return '"columns" that are not an object. Give the arrays by name, as in { x, y }.';
  return firstError(Object.entries(columns), ([name, values]) =>
    Object.hasOwn(state, name)
      ? columnError({ name, values }, ids, 'the actors')
      : `a column "${name}", which is not in the layout's state. ${suggest(name, Object.keys(state))}`,
  );
}

export function tablesError(tables: Table[]): ErrorText {
  if (!Array.isArray(tables)) return '"objects" that are not a list. Give a list of tables, or [].';
  return firstError(tables, (table) => {
    if (typeof table?.name !== 'string' || !Array.isArray(table.columns))
      return 'an object that is no table. Give { name, ids, columns: toColumns({ x, y }) }.';
    const owner = `the table "${table.name}"`;
    return (
      idsError(table.ids, owner) ?? firstError(table.columns, (each) => columnError(each, table.ids, owner))
    );
  });
}

function operationsError(operations: Operations[]): ErrorText {
  const isPacked =
    Array.isArray(operations) && operations.every((group) => types.isUint32Array(group?.sourceIDs));
  if (!isPacked) return '"operations" in another form. Give [...packOperations(name, list)].';
  return firstError(operations, ({ methodName, sourceIDs, params }) =>
    firstError(params, (each) => columnError(each, sourceIDs, `the operation "${methodName}"`)),
  );
}

export function engineError(layout: Layout, result: EngineResult, ids: Uint32Array): ErrorText {
  if (!isRecord(result)) return 'no object. Return { columns, objects, operations }, or {} for no change.';
  const unknownField = Object.keys(result).find((field) => !RESULT_FIELDS.includes(field));
  if (unknownField !== undefined) return `a field "${unknownField}". ${suggest(unknownField, RESULT_FIELDS)}`;
  const { columns = {}, objects = [], operations = [] } = result;
  return actorsError(layout, columns, ids) ?? tablesError(objects) ?? operationsError(operations);
}

export function stateError(
  layout: Layout,
  state: ReturnType<Game['initialState']>,
  players: number,
): ErrorText {
  if (!isRecord(state)) return 'no object. Return { ids, columns, objects }.';
  const { ids, columns, objects } = state;
  const error = idsError(ids, 'the actors') ?? actorsError(layout, columns, ids) ?? tablesError(objects);
  if (error !== undefined) return error;
  // The ids ascend, so the last player's id is in its own row only if all the earlier ones are.
  if (ids[players - 1] === players - 1) return undefined;
  return `no actor for one of the ${players} players. Begin the ids with 0 to ${players - 1}.`;
}

export function botError({ inputs }: Layout, values: number[]): ErrorText {
  const names = Object.keys(inputs);
  if (values?.length === names.length && Array.from(values).every(Number.isFinite)) return undefined;
  return `something other than one finite number for each input. Return [${names.join(', ')}].`;
}
