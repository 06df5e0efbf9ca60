// A frame, as what differs from one that the client has. Nothing is rounded. docs/protocols.md has the format.
import { matchRows } from '../../game/messages/frame.js';
import type { Column, Frame, Operations, Rows, Table } from '../../game/messages/wire.generated.js';
import { PacketError, Reader, Writer } from './bytes.js';

const [HAS_NAMES, HAS_IDS] = [1, 2];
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
  reader.ensureRemaining(4 * length);
  return Uint32Array.from({ length }, () => reader.number('Uint32'));
}

/** A bit for each item. */
function maskOf(count: number, isSet: (at: number) => boolean): Uint8Array {
  const mask = new Uint8Array(Math.ceil(count / 8));
  for (let at = 0; at < count; at++) if (isSet(at)) mask[at >> 3]! |= 1 << (at & 7);
  return mask;
}

function has(mask: Uint8Array, at: number): boolean {
  return (mask[at >> 3]! & (1 << (at & 7))) !== 0;
}

function writeTable(writer: Writer, table: Table, base: Table): void {
  const hasNames = !isSame(namesOf(table), namesOf(base));
  const { ids: baseIds, columns: baseColumns } = hasNames ? NO_TABLE : base;
  const hasIds = !isSame(table.ids, baseIds);
  writer.number('Uint8', (hasNames ? HAS_NAMES : 0) | (hasIds ? HAS_IDS : 0));
  if (hasNames) writer.text(table.name).number('Uint16', table.columns.length);
  if (hasNames) for (const { name } of table.columns) writer.text(name);
  if (hasIds) writeIds(writer, table.ids);
  const rows = matchRows(table.ids, baseIds);
  const masks = table.columns.map(({ values }, at) =>
    maskOf(rows.length, (row) => !Object.is(values[row], baseColumns[at]?.values[rows[row]!] ?? 0)),
  );
  const changed = maskOf(masks.length, (at) => masks[at]!.some(Boolean));
  writer.bytes(changed);
  table.columns.forEach(({ values }, at) => {
    if (!has(changed, at)) return;
    writer.bytes(masks[at]!);
    values.forEach((value, row) => has(masks[at]!, row) && writer.number('Float32', value));
  });
}

function readTable(reader: Reader, given: Table, room: { cells: number }): Table {
  const flags = reader.number('Uint8');
  const base = flags & HAS_NAMES ? NO_TABLE : given;
  const [name, ...names] =
    flags & HAS_NAMES
      ? [reader.text(), ...Array.from({ length: reader.number('Uint16') }, () => reader.text())]
      : namesOf(base);
  const ids = flags & HAS_IDS ? readIds(reader) : base.ids;
  if ((room.cells -= ids.length * names.length) < 0) throw new PacketError('its state is too large');
  const rows = matchRows(ids, base.ids);
  const changed = reader.bytes(Math.ceil(names.length / 8));
  const columns = names.map((columnName, at): Column => {
    const mask = has(changed, at) && reader.bytes(Math.ceil(ids.length / 8));
    const values = Float32Array.from(rows, (from, row) =>
      mask && has(mask, row) ? reader.number('Float32') : (base.columns[at]?.values[from] ?? 0),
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
  const [methodName, sourceIDs] = [reader.text(), readIds(reader)];
  const destinationIDs = sourceIDs.map(() => reader.number('Uint32'));
  const params = Array.from({ length: reader.number('Uint16') }, () => ({
    name: reader.text(),
    values: Float32Array.from(sourceIDs, () => reader.number('Float32')),
  }));
  return { methodName, sourceIDs, destinationIDs, params };
}

/** With no base, it is the whole frame. */
export function encodeDelta(frame: Frame, base?: Frame): Uint8Array {
  const [tables, bases] = [tablesOf(frame), base ? tablesOf(base) : []];
  const writer = new Writer().number('Uint32', frame.revision).number('Uint16', tables.length);
  tables.forEach((table, at) => writeTable(writer, table, bases[at] ?? NO_TABLE));
  writer.number('Uint16', frame.operations.length);
  for (const group of frame.operations) writeOperations(writer, group);
  return writer.finish();
}

/** `maxCells` bounds the values in all tables, for bytes from somebody who is not trusted. */
export function decodeDelta(delta: Uint8Array, tick: number, base?: Frame, maxCells = Infinity): Frame {
  const room = { cells: maxCells };
  const [reader, bases] = [new Reader(delta), base ? tablesOf(base) : []];
  const revision = reader.number('Uint32');
  const [inputs, actors, ...objects] = Array.from({ length: reader.number('Uint16') }, (_, at) =>
    readTable(reader, bases[at] ?? NO_TABLE, room),
  );
  const operations = Array.from({ length: reader.number('Uint16') }, () => readOperations(reader));
  return { tick, revision, inputs: asRows(inputs), actors: asRows(actors), objects, operations };
}
