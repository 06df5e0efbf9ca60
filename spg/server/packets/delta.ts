// Delta compression: a frame is sent as its difference from a base frame that the client has. It is lossless.
// docs/protocols.md has the format.
import { matchRows } from '../../game/messages/frame.js';
import type { Column, Frame, Operations, Rows, Table } from '../../game/messages/wire.generated.js';
import { PacketError, Reader, Writer } from './bytes.js';

/** A table's flags say whether its names and its ids differ from the base's, and so are sent. */
const HAS_NAMES = 1;
const HAS_IDS = 2;
const NO_TABLE: Table = { name: '', ids: new Uint32Array(0), columns: [] };

/** The inputs, the actors and then the objects. The first two have their origins and ages as their first columns. */
function tablesOf({ inputs, actors, objects }: Frame): Table[] {
  const asTable = (name: string, { ids, origins, ages, columns }: Rows): Table => ({
    name,
    ids,
    columns: [
      { name: 'origin', values: Float32Array.from(origins) },
      { name: 'age', values: Float32Array.from(ages) },
      ...columns,
    ],
  });
  return [asTable('inputs', inputs), asTable('actors', actors), ...objects];
}

function asRows(table: Table | undefined): Rows {
  const [origins, ages, ...columns] = table?.columns ?? [];
  if (!table || !origins || !ages) throw new PacketError('it lacks the inputs or the actors');
  return {
    ids: table.ids,
    origins: Uint8Array.from(origins.values),
    ages: Uint16Array.from(ages.values),
    columns,
  };
}

function isSame<T>(a: ArrayLike<T>, b: ArrayLike<T>): boolean {
  return a.length === b.length && Array.from(a).every((item, at) => item === b[at]);
}

function namesOf({ name, columns }: Table): string[] {
  return [name, ...columns.map((column) => column.name)];
}

function writeIds(writer: Writer, ids: Uint32Array): void {
  writer.number('Uint32', ids.length);
  for (const id of ids) writer.number('Uint32', id);
}

function readIds(reader: Reader): Uint32Array {
  const length = reader.number('Uint32');
  reader.ensureRemaining(Uint32Array.BYTES_PER_ELEMENT * length);
  return Uint32Array.from({ length }, () => reader.number('Uint32'));
}

/** A bit mask with one bit for each of `count` items. */
function maskOf(count: number, isSet: (at: number) => boolean): Uint8Array {
  const mask = new Uint8Array(Math.ceil(count / 8));
  for (let at = 0; at < count; at++) if (isSet(at)) mask[at >> 3]! |= 1 << (at & 7);
  return mask;
}

function hasBit(mask: Uint8Array, at: number): boolean {
  return (mask[at >> 3]! & (1 << (at & 7))) !== 0;
}

function writeTable(writer: Writer, table: Table, base: Table): void {
  const hasNames = !isSame(namesOf(table), namesOf(base));
  const { ids: baseIds, columns: baseColumns } = hasNames ? NO_TABLE : base;
  const hasIds = !isSame(table.ids, baseIds);
  writer.number('Uint8', (hasNames ? HAS_NAMES : 0) | (hasIds ? HAS_IDS : 0));
  if (hasNames) {
    writer.text(table.name).number('Uint16', table.columns.length);
    for (const { name } of table.columns) writer.text(name);
  }
  if (hasIds) writeIds(writer, table.ids);
  const baseRows = matchRows(table.ids, baseIds);
  // A value that the base lacks is compared with 0.
  const changedRows = table.columns.map(({ values }, at) =>
    maskOf(baseRows.length, (row) => !Object.is(values[row], baseColumns[at]?.values[baseRows[row]!] ?? 0)),
  );
  const changedColumns = maskOf(changedRows.length, (at) => changedRows[at]!.some(Boolean));
  writer.bytes(changedColumns);
  table.columns.forEach(({ values }, at) => {
    if (!hasBit(changedColumns, at)) return;
    const mask = changedRows[at]!;
    writer.bytes(mask);
    for (let row = 0; row < values.length; row++)
      if (hasBit(mask, row)) writer.number('Float32', values[row]!);
  });
}

function readNames(reader: Reader): string[] {
  const tableName = reader.text();
  return [tableName, ...Array.from({ length: reader.number('Uint16') }, () => reader.text())];
}

/** The table's cells are taken off `budget`, which all tables of a frame share. */
function readTable(reader: Reader, previous: Table, budget: { cells: number }): Table {
  const flags = reader.number('Uint8');
  const base = flags & HAS_NAMES ? NO_TABLE : previous;
  const [name, ...columnNames] = flags & HAS_NAMES ? readNames(reader) : namesOf(base);
  const ids = flags & HAS_IDS ? readIds(reader) : base.ids;
  budget.cells -= ids.length * columnNames.length;
  if (budget.cells < 0) throw new PacketError('its state is too large');
  const baseRows = matchRows(ids, base.ids);
  const changedColumns = reader.bytes(Math.ceil(columnNames.length / 8));
  const columns = columnNames.map((columnName, at): Column => {
    const mask = hasBit(changedColumns, at) && reader.bytes(Math.ceil(ids.length / 8));
    const values = Float32Array.from(baseRows, (baseRow, row) =>
      mask && hasBit(mask, row) ? reader.number('Float32') : (base.columns[at]?.values[baseRow] ?? 0),
    );
    return { name: columnName, values };
  });
  return { name: name!, ids, columns };
}

function writeOperations(
  writer: Writer,
  { methodName, sourceIDs, destinationIDs, params }: Operations,
): void {
  writeIds(writer.text(methodName), sourceIDs);
  for (const id of destinationIDs) writer.number('Uint32', id);
  writer.number('Uint16', params.length);
  for (const { name, values } of params) {
    writer.text(name);
    for (const value of values) writer.number('Float32', value);
  }
}

function readOperations(reader: Reader): Operations {
  const methodName = reader.text();
  const sourceIDs = readIds(reader);
  const destinationIDs = sourceIDs.map(() => reader.number('Uint32'));
  const params = Array.from({ length: reader.number('Uint16') }, () => ({
    name: reader.text(),
    values: Float32Array.from(sourceIDs, () => reader.number('Float32')),
  }));
  return { methodName, sourceIDs, destinationIDs, params };
}

/** With no base, it encodes the whole frame. */
export function encodeDelta(frame: Frame, base?: Frame): Uint8Array {
  const tables = tablesOf(frame);
  const bases = base ? tablesOf(base) : [];
  const writer = new Writer().number('Uint32', frame.revision).number('Uint16', tables.length);
  tables.forEach((table, at) => writeTable(writer, table, bases[at] ?? NO_TABLE));
  writer.number('Uint16', frame.operations.length);
  for (const group of frame.operations) writeOperations(writer, group);
  return writer.finish();
}

/** `maxCells` limits the number of values in all tables together. Set it when the sender is not trusted. */
export function decodeDelta(delta: Uint8Array, tick: number, base?: Frame, maxCells = Infinity): Frame {
  const budget = { cells: maxCells };
  const reader = new Reader(delta);
  const bases = base ? tablesOf(base) : [];
  const revision = reader.number('Uint32');
  const [inputs, actors, ...objects] = Array.from({ length: reader.number('Uint16') }, (_, at) =>
    readTable(reader, bases[at] ?? NO_TABLE, budget),
  );
  const operations = Array.from({ length: reader.number('Uint16') }, () => readOperations(reader));
  return { tick, revision, inputs: asRows(inputs), actors: asRows(actors), objects, operations };
}
