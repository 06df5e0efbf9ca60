// Generates messages that fit a port's type, for an AIM that has no samples of its own.
import { createHash } from 'node:crypto';
import type { WireType } from '../../communication/codec/wire-type.js';

/** Supplies the primitive values and the choices from which a message is generated. */
export interface ValueSource {
  /** Returns an integer from 0 to `count - 1`. */
  below(count: number): number;
  integer(): number;
  float(): number;
  text(): string;
  /** All lists have one length, so that columns line up. */
  listLength: number;
}

const WORDS = ['hello', 'World', 'two words', 'grüße', '世界', 'a "quote"'];
/** Lists that are nested deeper than this have one item, or a message would grow exponentially with its depth. */
const FULL_LIST_DEPTH = 4;
const MAX_SCHEMA_DEPTH = 16;

/** Small, ordinary values, which are the same for the same seed. */
export function seededValues(seed: string): ValueSource {
  let draws = 0;
  const below = (count: number): number =>
    createHash('sha256').update(`${seed}/${draws++}`).digest().readUInt32LE() % count;
  return {
    below,
    integer: () => 1 + below(9),
    float: () => (1 + below(80)) / 8,
    text: () => WORDS[below(WORDS.length)]!,
    listLength: 3,
  };
}

/** Edge cases: zero, NaN, and empty strings and lists. */
export const EMPTY_VALUES: ValueSource = {
  below: () => 0,
  integer: () => 0,
  float: () => NaN,
  text: () => '',
  listLength: 0,
};

interface Schema {
  $ref?: string;
  const?: unknown;
  enum?: unknown[];
  examples?: unknown[];
  oneOf?: Schema[];
  anyOf?: Schema[];
  type?: string | string[];
  properties?: Record<string, Schema>;
  required?: string[];
  items?: Schema;
  minItems?: number;
  minimum?: number;
  maximum?: number;
}

function oneOf<T>(choices: T[], source: ValueSource): T {
  return choices[source.below(choices.length)]!;
}

function resolveRef(root: Schema, pointer: string): Schema | undefined {
  const steps = pointer.split('/').slice(1);
  return steps.reduce<unknown>(
    (at, step) => (at as Record<string, unknown> | undefined)?.[step],
    root,
  ) as Schema;
}

/** Only the common keywords of JSON Schema are followed, so the result may not fit the schema. */
function fromSchema(root: Schema, source: ValueSource): unknown {
  const make = (schema: Schema = {}, depth = 0): unknown => {
    const { minimum = -Infinity, maximum = Infinity, required = [], minItems = 0 } = schema;
    const values = schema.enum ?? schema.examples;
    const branches = schema.oneOf ?? schema.anyOf;
    if (depth > MAX_SCHEMA_DEPTH) return null;
    if (schema.const !== undefined) return schema.const;
    if (values?.length) return oneOf(values, source);
    if (schema.$ref !== undefined) return make(resolveRef(root, schema.$ref), depth + 1);
    if (branches)
      return make({ ...schema, oneOf: undefined, anyOf: undefined, ...oneOf(branches, source) }, depth + 1);
    const { type = 'object' } = schema;
    switch (Array.isArray(type) ? type[0] : type) {
      case 'object':
        return Object.fromEntries(required.map((name) => [name, make(schema.properties?.[name], depth + 1)]));
      case 'array': {
        const length = Math.max(minItems, Math.min(1, source.listLength));
        return Array.from({ length }, () => make(schema.items, depth + 1));
      }
      case 'integer':
      case 'number':
        return Math.min(maximum, Math.max(minimum, source.integer()));
      case 'string':
        return source.text();
      case 'boolean':
        return source.below(2) === 1;
      default:
        return null;
    }
  };
  return make(root);
}

export function generateMessage(type: WireType, source: ValueSource, listDepth = 0): unknown {
  switch (type.kind) {
    case 'array': {
      const length = listDepth < FULL_LIST_DEPTH ? source.listLength : 1;
      return Array.from({ length }, () => generateMessage(type.element, source, listDepth + 1));
    }
    case 'struct':
    case 'variant': {
      const fields = type.kind === 'struct' ? type.fields : [oneOf(type.fields, source)];
      return Object.fromEntries(
        fields.map(({ name, type }) => [name, generateMessage(type, source, listDepth)]),
      );
    }
    case 'json':
      return fromSchema(type.schema, source);
    case 'string':
      return source.text();
    case 'boolean':
      return source.below(2) === 1;
    case 'float32':
    case 'float64':
      return source.float();
    default:
      return source.integer();
  }
}
