// Reads a state packet as the first release's manual describes it. It shares no code with the gateway.

function readerOf(packet) {
  const buffer = Buffer.from(packet);
  let offset = 0;
  const field = (method, size) => () => buffer[method]((offset += size) - size);
  const read = {
    u8: field('readUInt8', 1),
    u16: field('readUInt16LE', 2),
    u32: field('readUInt32LE', 4),
    i32: field('readInt32LE', 4),
    f32: field('readFloatLE', 4),
    times: (count, item) => Array.from({ length: count }, () => item()),
    text: () => Buffer.from(read.times(read.u16(), read.u8)).toString(),
    bits(count) {
      const bytes = read.times(Math.ceil(count / 8), read.u8);
      return Array.from({ length: count }, (_, at) => (bytes[Math.floor(at / 8)] >> (at % 8)) % 2 === 1);
    },
  };
  return read;
}

/** A table is its name, its column names, and a map from each id to its cells. */
function readTable(read, previous) {
  const flags = read.u8();
  const base =
    flags & 1 ? { name: read.text(), columns: read.times(read.u16(), read.text), rows: new Map() } : previous;
  const ids = flags & 2 ? read.times(read.u32(), read.u32) : [...base.rows.keys()];
  const cells = ids.map((id) => [...(base.rows.get(id) ?? base.columns.map(() => 0))]);
  read.bits(base.columns.length).forEach((isChanged, column) => {
    if (!isChanged) return;
    read.bits(ids.length).forEach((isSet, row) => isSet && (cells[row][column] = read.f32()));
  });
  return { ...base, rows: new Map(ids.map((id, row) => [id, cells[row]])) };
}

function readOperations(read) {
  const method = read.text();
  const sources = read.times(read.u32(), read.u32);
  const destinations = read.times(sources.length, read.u32);
  const params = read.times(read.u16(), () => [read.text(), read.times(sources.length, read.f32)]);
  return sources.map((source, at) => ({
    method,
    source,
    destination: destinations[at],
    params: Object.fromEntries(params.map(([name, values]) => [name, values[at]])),
  }));
}

/** `states` holds the states that were read before, by tick. Any other kind of packet gives undefined. */
export function readDocumentedState(packet, states) {
  const read = readerOf(packet);
  if (read.u8() !== 131) return undefined;
  const [tick, baseTick, revision] = [read.i32(), read.i32(), read.u32()];
  const base = baseTick === -(2 ** 31) ? [] : states.get(baseTick).tables;
  const tables = Array.from({ length: read.u16() }, (_, at) => readTable(read, base[at]));
  const operations = read.times(read.u16(), () => readOperations(read)).flat();
  states.set(tick, { tick, baseTick, revision, tables, operations });
  return states.get(tick);
}

/** A frame in the form that `readDocumentedState` gives. */
export function asDocumented({ inputs, actors, objects, operations }) {
  const tableOf = ({ name, ids, columns }) => ({
    name,
    columns: columns.map((column) => column.name),
    rows: new Map([...ids].map((id, row) => [id, columns.map(({ values }) => values[row])])),
  });
  const rowsOf = (name, { ids, origins, ages, columns }) =>
    tableOf({
      name,
      ids,
      columns: [{ name: 'origin', values: origins }, { name: 'age', values: ages }, ...columns],
    });
  return {
    tables: [rowsOf('inputs', inputs), rowsOf('actors', actors), ...objects.map(tableOf)],
    operations: operations.flatMap(({ methodName, sourceIDs, destinationIDs, params }) =>
      [...sourceIDs].map((source, at) => ({
        method: methodName,
        source,
        destination: destinationIDs[at],
        params: Object.fromEntries(params.map(({ name, values }) => [name, values[at]])),
      })),
    ),
  };
}
