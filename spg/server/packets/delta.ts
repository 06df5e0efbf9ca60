// Delta compression: a frame is sent as its difference from a base frame that the client has. It is lossless.
// docs/protocols.md has the format.
import { allRowsOf, type TablePart } from '../../game/interest.js';
import { matchRows } from '../../game/messages/frame.js';
import type { Column, Frame, Operations, Rows, Table } from '../../game/messages/wire.generated.js';
import { PacketError, Reader, Writer } from './bytes.js';
import { type IdRuns, readIdRuns, writeIdRuns } from './id-runs.js';

/** The rows and operations of a frame that a delta holds. */
export interface FramePart {
  revision: number;
  /** In the order of `tablesOf`. */
  tables: TablePart[];
  operations: Operations[];
  /** If rows were left out for want of room: the ids in view, of the actors and then of each table of objects. */
  inView?: IdRuns[];
}

/** A table's flags say whether its names and its ids differ from the base's, and so are sent. */
const HAS_NAMES = 1;
const HAS_IDS = 2;
const NO_TABLE: Table = { name: '', ids: new Uint32Array(0), columns: [] };
const NO_PART: TablePart = { table: NO_TABLE, rows: [] };

/** The inputs, the actors and then the objects. The first two have their origins and ages as their first columns. */
export function tablesOf({ inputs, actors, objects }: Frame): Table[] {
  const asTable = (name: string, { ids, origins, ages, columns }: Rows): Table => ({
    name,
    ids,
    columns: [
      { name: 'origin', values: new Float32Array(origins) },
      { name: 'age', values: new Float32Array(ages) },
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

export function namesOf({ name, columns }: Table): string[] {
  return [name, ...columns.map((column) => column.name)];
}

export function hasSameNames(a: Table, b: Table): boolean {
  if (a.name !== b.name || a.columns.length !== b.columns.length) return false;
  return a.columns.every(({ name }, at) => name === b.columns[at]!.name);
}

function readIds(reader: Reader): Uint32Array {
  const length = reader.number('Uint32');
  reader.ensureRemaining(Uint32Array.BYTES_PER_ELEMENT * length);
  return Uint32Array.from({ length }, () => reader.number('Uint32'));
}

function hasBit(mask: Uint8Array, at: number): boolean {
  return (mask[at >> 3]! & (1 << (at & 7))) !== 0;
}

/** For each row of a part, the row of the base's table that has its id, or -1 if the base lacks it. */
function baseRowsOf({ table: { ids }, rows }: TablePart, base: TablePart): number[] {
  const baseIds = base.table.ids;
  const found: number[] = [];
  let at = 0;
  for (const row of rows) {
    const id = ids[row]!;
    while (at < base.rows.length && baseIds[base.rows[at]!]! < id) at++;
    found.push(at < base.rows.length && baseIds[base.rows[at]!] === id ? base.rows[at]! : -1);
  }
  return found;
}

/** Writes a column's mask and its changed cells, or nothing if none has changed. Returns whether it wrote. */
function writeColumn(
  writer: Writer,
  values: Float32Array,
  rows: readonly number[],
  baseValues: Float32Array,
  baseRows: number[],
): boolean {
  const mask = writer.mask(rows.length);
  const start = writer.length;
  for (let at = 0; at < rows.length; at++) {
    const value = values[rows[at]!]!;
    const baseRow = baseRows[at]!;
    // A value that the base lacks is compared with 0.
    if (Object.is(value, baseRow < 0 ? 0 : baseValues[baseRow]!)) continue;
    writer.float32(value).setBit(mask, at);
  }
  if (writer.length > start) return true;
  writer.rewind(mask);
  return false;
}

/** It stops early once the writer has more than `maxBytes`. */
function writeTable(writer: Writer, part: TablePart, previous: TablePart, maxBytes: number): void {
  const { table, rows } = part;
  const hasNames = !hasSameNames(table, previous.table);
  const base = hasNames ? NO_PART : previous;
  const baseRows = baseRowsOf(part, base);
  const hasIds = rows.length !== base.rows.length || baseRows.includes(-1);
  writer.uint8((hasNames ? HAS_NAMES : 0) | (hasIds ? HAS_IDS : 0));
  if (hasNames) {
    writer.text(table.name).uint16(table.columns.length);
    for (const { name } of table.columns) writer.text(name);
  }
  if (hasIds) {
    writer.uint32(rows.length);
    for (const row of rows) writer.uint32(table.ids[row]!);
  }
  const changedColumns = writer.mask(table.columns.length);
  for (let at = 0; at < table.columns.length && writer.length <= maxBytes; at++) {
    const { values } = table.columns[at]!;
    const baseValues = hasNames ? values : base.table.columns[at]!.values;
    if (writeColumn(writer, values, rows, baseValues, baseRows)) writer.setBit(changedColumns, at);
  }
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
    const values = new Float32Array(ids.length);
    for (let row = 0; row < ids.length; row++)
      values[row] =
        mask && hasBit(mask, row)
          ? reader.number('Float32')
          : (base.columns[at]?.values[baseRows[row]!] ?? 0);
    return { name: columnName, values };
  });
  return { name: name!, ids, columns };
}

function writeOperations(
  writer: Writer,
  { methodName, sourceIDs, destinationIDs, params }: Operations,
): void {
  writer.text(methodName).uint32(sourceIDs.length);
  for (const id of sourceIDs) writer.uint32(id);
  for (const id of destinationIDs) writer.uint32(id);
  writer.uint16(params.length);
  for (const { name, values } of params) {
    writer.text(name);
    for (const value of values) writer.float32(value);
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

/** Returns false, having written only some of it, if the delta would make the writer longer than `maxBytes`. */
export function writeDelta(
  writer: Writer,
  { revision, tables, operations, inView }: FramePart,
  base: readonly TablePart[],
  maxBytes = Infinity,
): boolean {
  writer.uint32(revision).uint16(tables.length);
  for (let at = 0; at < tables.length; at++) {
    const previous = base[at] ?? NO_PART;
    const { length } = tables[at]!.rows;
    // This spares a large table from being compared, if its ids alone are too long.
    if (length !== previous.rows.length && length * Uint32Array.BYTES_PER_ELEMENT > maxBytes) return false;
    writeTable(writer, tables[at]!, previous, maxBytes);
    if (writer.length > maxBytes) return false;
  }
  writer.uint16(operations.length);
  for (const group of operations) writeOperations(writer, group);
  if (inView) {
    writer.uint16(inView.length);
    for (const runs of inView) writeIdRuns(writer, runs);
  }
  return writer.length <= maxBytes;
}

function wholeTablesOf(frame: Frame): TablePart[] {
  return tablesOf(frame).map((table) => ({ table, rows: allRowsOf(table) }));
}

/** Encodes all of a frame's rows. With no base, the delta decodes alone. */
export function encodeDelta(frame: Frame, base?: Frame): Uint8Array {
  const writer = new Writer();
  const part = { revision: frame.revision, tables: wholeTablesOf(frame), operations: frame.operations };
  writeDelta(writer, part, base ? wholeTablesOf(base) : []);
  return writer.finish();
}

function readFrame(reader: Reader, tick: number, base: Frame | undefined, maxCells: number): Frame {
  const budget = { cells: maxCells };
  const bases = base ? tablesOf(base) : [];
  const revision = reader.number('Uint32');
  const [inputs, actors, ...objects] = Array.from({ length: reader.number('Uint16') }, (_, at) =>
    readTable(reader, bases[at] ?? NO_TABLE, budget),
  );
  const operations = Array.from({ length: reader.number('Uint16') }, () => readOperations(reader));
  return { tick, revision, inputs: asRows(inputs), actors: asRows(actors), objects, operations };
}

/** `maxCells` limits the number of values in all tables together. Set it when the sender is not trusted. */
export function decodeDelta(delta: Uint8Array, tick: number, base?: Frame, maxCells = Infinity): Frame {
  return readFrame(new Reader(delta), tick, base, maxCells);
}

/** Decodes the delta of a gateway's state, which may end with the ids in view. */
export function decodeState(
  delta: Uint8Array,
  tick: number,
  base?: Frame,
): { frame: Frame; inView: number[][] | undefined } {
  const reader = new Reader(delta);
  const frame = readFrame(reader, tick, base, Infinity);
  const length = reader.remaining > 0 ? reader.number('Uint16') : 0;
  return { frame, inView: length > 0 ? Array.from({ length }, () => readIdRuns(reader)) : undefined };
}
