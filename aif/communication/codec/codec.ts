// The binary codec of port messages. A type is compiled once, into a tree of readers and writers.
import { inspect, types } from 'node:util';
import { messageOf } from '../../platform/errors.js';
import { type Code, compileCode, joinLines, js, stringLiteral } from '../../platform/generated-code.js';
import { compileSchema } from '../../platform/json/schema.js';
import { alignedCopy, asBuffer, ByteReader, ByteWriter, DecodeError } from './bytes.js';
import { NUMBER_FORMATS, type NumberFormat } from './numbers.js';
import type { NumericType, WireField, WireType } from './wire-type.js';

/** A value that is not of its port's type. */
class EncodeError extends Error {
  override readonly name = 'EncodeError';

  constructor(
    readonly problem: string,
    readonly path = '',
  ) {
    super(`message${path}: ${problem}`);
  }
}

/** Encodes and decodes the messages of one type. Both directions throw on anything that is not of that type. */
export interface Codec<T = unknown> {
  encode(value: T): Uint8Array;
  /** Like `encode`, without the copy: the bytes are valid only until this codec encodes again. */
  encodeTransient(value: T): Uint8Array;
  /** Appends the value to the writer's current message, which must end on an 8-byte boundary so far. */
  write(writer: ByteWriter, value: T): void;
  /** Numeric arrays in the result are views over `bytes`, when those start on an 8-byte boundary. */
  decode(bytes: Uint8Array): T;
}

/** The writer and the reader of one node of a type. */
interface Part {
  write(writer: ByteWriter, value: unknown): void;
  read(reader: ByteReader): unknown;
}

function mismatch(expected: string, value: unknown): EncodeError {
  const shown = inspect(value, { depth: 0, maxArrayLength: 3, maxStringLength: 40, breakLength: Infinity });
  return new EncodeError(`expected ${expected}, but got ${shown}`);
}

/**
 * Prepends a step to an error's path. Paths are built as an error unwinds, so valid messages pay nothing for them.
 */
function prependPath(step: string, error: unknown): unknown {
  return error instanceof EncodeError ? new EncodeError(error.problem, step + error.path) : error;
}

function numberPart(format: NumberFormat): Part {
  return {
    write(writer, value) {
      if (!format.accepts(value)) throw mismatch(format.expected, value);
      const at = writer.claim(format.size);
      format.set(writer.view, at, value as number);
    },
    read: (reader) => format.get(reader.view, reader.claim(format.size)),
  };
}

const BOOLEAN: Part = {
  write(writer, value) {
    if (typeof value !== 'boolean') throw mismatch('true or false', value);
    const at = writer.claim(1);
    writer.buffer[at] = value ? 1 : 0;
  },
  read(reader) {
    const byte = reader.view.getUint8(reader.claim(1));
    if (byte > 1) throw new DecodeError(`has ${byte} for a boolean`);
    return byte === 1;
  },
};

const STRING: Part = {
  write(writer, value) {
    if (typeof value !== 'string') throw mismatch('a string', value);
    writer.text(value);
  },
  read: (reader) => reader.text(),
};

function writeItems(writer: ByteWriter, element: Part, items: ArrayLike<unknown>): void {
  let index = 0;
  try {
    for (; index < items.length; index++) element.write(writer, items[index]);
  } catch (error) {
    throw prependPath(`[${index}]`, error);
  }
}

function numericArrayPart(format: NumberFormat): Part {
  const element = numberPart(format);
  const { size, array: View } = format;
  const { name } = View;
  return {
    write(writer, value) {
      const items = value as Uint8Array;
      const isOwnType =
        value instanceof View || (ArrayBuffer.isView(value) && items[Symbol.toStringTag] === name);
      if (!isOwnType && !Array.isArray(value) && !types.isTypedArray(value))
        throw mismatch(`an array or a ${name}`, value);
      writer.count(items.length);
      writer.align(size);
      if (!isOwnType) return writeItems(writer, element, items);
      const at = writer.claim(items.length * size);
      if (items.length > 0) writer.viewAs(format).set(items, at / size);
    },
    read(reader) {
      const length = reader.count();
      reader.align(size);
      return new View(reader.memory, reader.claim(length * size), length);
    },
  };
}

function arrayPart(element: Part): Part {
  return {
    write(writer, value) {
      if (!Array.isArray(value)) throw mismatch('an array', value);
      writer.count(value.length);
      writeItems(writer, element, value);
    },
    read(reader) {
      const length = reader.count();
      // Every element takes a byte or more, so a forged length cannot make us allocate.
      if (length > reader.remaining) throw new DecodeError(`is too short for an array of ${length}`);
      // An array that is made at its full length would have another hidden class than the AIM's own arrays.
      const items: unknown[] = [];
      for (let index = 0; index < length; index++) items.push(element.read(reader));
      return items;
    },
  };
}

interface FieldPart {
  name: string;
  part: Part;
}

/**
 * Generates the source of a struct's reader and writer, so that V8 sees fixed property names. Looking properties up
 * by a variable was the largest cost of a hop. Only structs are generated, because generating a whole codec
 * measured only about a tenth faster.
 */
function structPart(fields: FieldPart[]): Part {
  const perField = (code: (name: Code, part: Code, at: number) => Code): Code =>
    joinLines(fields.map(({ name }, at) => code(stringLiteral(name), js`part${at}`, at)));
  const source = js`
    ${perField((_, part, at) => js`const ${part} = fields[${at}].part;`)}
    return {
      write(writer, value) {
        if (typeof value !== 'object' || value === null) throw mismatch('an object', value);
        let name;
        try {
          ${perField((name, part) => js`name = ${name}; ${part}.write(writer, value[${name}]);`)}
        } catch (error) {
          throw prependPath('.' + name, error);
        }
      },
      read: (reader) => ({ ${perField((name, part) => js`${name}: ${part}.read(reader),`)} }),
    };`;
  const make = compileCode<Part>([js`fields`, js`mismatch`, js`prependPath`], source);
  return make(fields, mismatch, prependPath);
}

function variantPart(cases: FieldPart[]): Part {
  const names = cases.map(({ name }) => name);
  return {
    write(writer, value) {
      const keys = typeof value === 'object' && value !== null ? Object.keys(value) : [];
      const tag = keys.length === 1 ? names.indexOf(keys[0]!) : -1;
      if (tag < 0) throw mismatch(`an object with just one of ${names.join(', ')}`, value);
      writer.count(tag);
      try {
        cases[tag]!.part.write(writer, Object.values(value as object)[0]);
      } catch (error) {
        throw prependPath(`.${names[tag]}`, error);
      }
    },
    read(reader) {
      const tag = reader.count();
      const chosen = cases[tag];
      if (!chosen) throw new DecodeError(`has case ${tag} of a variant with ${cases.length} cases`);
      return { [chosen.name]: chosen.part.read(reader) };
    },
  };
}

interface JsonFormat {
  print(value: unknown): string;
  parse(text: string): unknown;
}

function jsonFormat(schema: Record<string, unknown>): JsonFormat {
  const check = compileSchema(schema);
  /** The last text that passed the check. Some fields, such as a game's layout, are the same in every message. */
  let validText: string | undefined;
  return {
    print(value) {
      const text = JSON.stringify(value) as string | undefined;
      if (text === undefined) throw mismatch('a JSON value', value);
      if (text === validText) return text;
      // Check the value as the reader will see it, since JSON has no NaN and no undefined.
      const [problem] = check(JSON.parse(text));
      if (problem) throw new EncodeError(problem.message, problem.path && `.${problem.path}`);
      return (validText = text);
    },
    parse(text) {
      let value: unknown;
      try {
        value = JSON.parse(text);
      } catch (error) {
        throw new DecodeError(`is not JSON: ${messageOf(error)}`);
      }
      const [problem] = text === validText ? [] : check(value);
      if (problem) throw new DecodeError(`breaks its schema at "${problem.path}": ${problem.message}`);
      return value;
    },
  };
}

function compileFields(fields: WireField[]): FieldPart[] {
  return fields.map(({ name, type }) => ({ name, part: compilePart(type) }));
}

/** Equal types share a part, in every port of the process, so V8 warms it up and compiles it only once. */
const parts = new Map<string, Part>();

function compilePart(type: WireType): Part {
  const key = JSON.stringify(type);
  if (!parts.has(key)) parts.set(key, createPart(type));
  return parts.get(key)!;
}

function createPart(type: WireType): Part {
  switch (type.kind) {
    case 'boolean':
      return BOOLEAN;
    case 'string':
      return STRING;
    case 'array':
      return type.element.kind in NUMBER_FORMATS
        ? numericArrayPart(NUMBER_FORMATS[type.element.kind as NumericType])
        : arrayPart(compilePart(type.element));
    case 'struct':
      return structPart(compileFields(type.fields));
    case 'variant':
      return variantPart(compileFields(type.fields));
    case 'json': {
      const json = jsonFormat(type.schema);
      return {
        write: (writer, value) => writer.text(json.print(value)),
        read: (reader) => json.parse(reader.text()),
      };
    }
    default:
      return numberPart(NUMBER_FORMATS[type.kind]);
  }
}

/** A message whose whole type is a JSON Schema is bare JSON text, which any tool can read. */
function jsonCodec<T>(schema: Record<string, unknown>): Codec<T> {
  const json = jsonFormat(schema);
  const encode = (value: T): Uint8Array => Buffer.from(json.print(value));
  return {
    encode,
    encodeTransient: encode,
    write: (writer, value) => writer.bareText(json.print(value)),
    decode: (bytes) => json.parse(asBuffer(bytes).toString()) as T,
  };
}

export function compileCodec<T = unknown>(type: WireType): Codec<T> {
  if (type.kind === 'json') return jsonCodec(type.schema);
  const part = compilePart(type);
  const writer = new ByteWriter();
  const encodeTransient = (value: T): Uint8Array => {
    writer.begin();
    part.write(writer, value);
    return writer.written();
  };
  return {
    encodeTransient,
    write: (target, value) => part.write(target, value),
    encode: (value) => alignedCopy(encodeTransient(value)),
    decode(bytes) {
      const reader = new ByteReader(bytes);
      const value = part.read(reader);
      if (reader.remaining > 0) throw new DecodeError(`has ${reader.remaining} bytes left over`);
      return value as T;
    },
  };
}
