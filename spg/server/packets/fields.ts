// Combinators that declare a packet's format once, for both writing and reading.
import { PacketError, type Reader, type Writer } from './bytes.js';

export interface PacketField<Value> {
  write(writer: Writer, value: Value): unknown;
  read(reader: Reader): Value;
}

export type ValueOf<Kind> = Kind extends PacketField<infer Value> ? Value : never;
type ValuesOf<Fields> = { [Name in keyof Fields]: ValueOf<Fields[Name]> };

function number(kind: Parameters<Reader['number']>[0]): PacketField<number> {
  return { write: (writer, value) => writer.number(kind, value), read: (reader) => reader.number(kind) };
}

export const uint8 = number('Uint8');
export const uint32 = number('Uint32');
export const float32 = number('Float32');

/** Seven bytes of seven bits each hold numbers below this, which is 2^49. */
const VARINT_LIMIT = 0x2_0000_0000_0000;

/** An unsigned LEB128 integer: seven bits a byte, the lowest first. The eighth bit says that more bytes follow. */
export const varint: PacketField<number> = {
  write(writer, value) {
    for (; value >= 128; value = Math.floor(value / 128)) writer.uint8(128 + (value % 128));
    writer.uint8(value);
  },
  read(reader) {
    let value = 0;
    for (let scale = 1; scale < VARINT_LIMIT; scale *= 128) {
      const byte = reader.number('Uint8');
      value += (byte & 127) * scale;
      if (byte < 128) return value;
    }
    throw new PacketError('a number is too long');
  },
};

export const flag: PacketField<boolean> = {
  write: (writer, value) => writer.number('Uint8', Number(value)),
  read: (reader) => reader.number('Uint8') > 0,
};

export const text: PacketField<string> = {
  write: (writer, value) => writer.text(value),
  read: (reader) => reader.text(),
};

/** Bytes with their length in front. Reading gives a view of the packet, and not a copy. */
export const bytes: PacketField<Uint8Array> = {
  write(writer, value) {
    varint.write(writer, value.length);
    writer.bytes(value);
  },
  read: (reader) => reader.bytes(varint.read(reader)),
};

/** Each item must take at least a byte, so that the length can be checked against what is left of the packet. */
export function list<Item>(item: PacketField<Item>): PacketField<Item[]> {
  return {
    write(writer, items) {
      varint.write(writer, items.length);
      for (const each of items) item.write(writer, each);
    },
    read(reader) {
      const length = varint.read(reader);
      reader.ensureRemaining(length);
      const items: Item[] = [];
      while (items.length < length) items.push(item.read(reader));
      return items;
    },
  };
}

export function record<Fields extends Record<string, PacketField<unknown>>>(
  fields: Fields,
): PacketField<ValuesOf<Fields>> {
  const entries = Object.entries(fields);
  return {
    write(writer, values) {
      for (const [name, field] of entries) field.write(writer, values[name]);
    },
    read(reader) {
      const values: Record<string, unknown> = {};
      for (const [name, field] of entries) values[name] = field.read(reader);
      return values as ValuesOf<Fields>;
    },
  };
}

/** A varint with a bit for each field that is present, followed by those fields. */
export function optionalFields<Fields extends Record<string, PacketField<unknown>>>(
  fields: Fields,
): PacketField<Partial<ValuesOf<Fields>>> {
  const entries = Object.entries(fields);
  return {
    write(writer, values) {
      const bits = entries.reduce(
        (sum, [name], at) => (values[name] === undefined ? sum : sum | (1 << at)),
        0,
      );
      varint.write(writer, bits);
      for (const [name, field] of entries) if (values[name] !== undefined) field.write(writer, values[name]);
    },
    read(reader) {
      const bits = varint.read(reader);
      if (bits >= 1 << entries.length) throw new PacketError('it has a part that is not known');
      const values: Record<string, unknown> = {};
      for (const [at, [name, field]] of entries.entries())
        if (bits & (1 << at)) values[name] = field.read(reader);
      return values as Partial<ValuesOf<Fields>>;
    },
  };
}
