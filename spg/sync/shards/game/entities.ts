import { packOperations, unpackOperations } from '../../../game/messages/frame.js';
import type { Operations, Table } from '../../../game/messages/wire.generated.js';

/** The `table` of an actor. */
export const ACTORS = '';

/** One row of a frame, as plain data that can be sent from region to region. */
export interface Entity {
  table: string;
  id: number;
  values: number[];
}

/** One operation, as plain data. */
export interface PlainOperation {
  method: string;
  source: number;
  destination: number;
  params: Record<string, number>;
}

export function isActor({ table }: Entity): boolean {
  return table === ACTORS;
}

export function entityKey({ table, id }: Entity): string {
  return `${id} ${table}`;
}

export function entitiesOf({ name, ids, columns }: Table): Entity[] {
  return Array.from(ids, (id, row) => ({
    table: name,
    id,
    values: columns.map(({ values }) => values[row]!),
  }));
}

/** Builds the table of that name from the entities that belong to it. */
export function tableOf(name: string, columnNames: readonly string[], entities: readonly Entity[]): Table {
  const rows = entities.filter(({ table }) => table === name).sort((a, b) => a.id - b.id);
  const columns = columnNames.map((column, at) => ({
    name: column,
    values: new Float32Array(rows.map(({ values }) => values[at]!)),
  }));
  return { name, ids: new Uint32Array(rows.map(({ id }) => id)), columns };
}

export function plainOperations(operations: Operations[]): PlainOperation[] {
  return operations.flatMap((group) =>
    unpackOperations({ operations: [group] }, group.methodName).map((each) => ({
      method: group.methodName,
      ...each,
    })),
  );
}

export function packedOperations(operations: readonly PlainOperation[]): Operations[] {
  const methods = new Set(operations.map(({ method }) => method));
  return [...methods].flatMap((name) =>
    packOperations(
      name,
      operations.filter(({ method }) => method === name),
    ),
  );
}
