export const NUMERIC_TYPES = [
  'int8',
  'int16',
  'int32',
  'int64',
  'uint8',
  'uint16',
  'uint32',
  'uint64',
  'float32',
  'float64',
] as const;

export type NumericType = (typeof NUMERIC_TYPES)[number];

export interface WireField {
  name: string;
  type: WireType;
}

/** The type of a port, with every name resolved. It is plain data, so it travels to workers and into traces. */
export type WireType =
  | { kind: NumericType | 'boolean' | 'string' }
  | { kind: 'array'; element: WireType }
  | { kind: 'struct' | 'variant'; fields: WireField[] }
  | { kind: 'json'; schema: Record<string, unknown> };

const ANNOTATIONS = new Set(['$schema', '$id', '$comment', 'title', 'description', 'examples']);
const NAME_MAPS = new Set(['properties', 'patternProperties', 'definitions', '$defs']);

/** A schema with sorted keys and no annotations. Under `properties`, "title" is a name and stays. */
function canonicalSchema(value: unknown, keysAreNames = false): unknown {
  if (Array.isArray(value)) return value.map((item) => canonicalSchema(item));
  if (typeof value !== 'object' || value === null) return value;
  return Object.fromEntries(
    Object.entries(value)
      .filter(([key]) => keysAreNames || !ANNOTATIONS.has(key))
      .sort(([a], [b]) => (a < b ? -1 : 1))
      .map(([key, item]) => [key, canonicalSchema(item, !keysAreNames && NAME_MAPS.has(key))]),
  );
}

/** The type in MPAI's grammar. Two ports fit together when this text is the same for both. */
export function formatType(type: WireType): string {
  switch (type.kind) {
    case 'array':
      return `${formatType(type.element)}[]`;
    case 'struct':
    case 'variant': {
      const fields = type.fields.map((field) => `${formatType(field.type)} ${field.name}`);
      return `{${fields.join(type.kind === 'struct' ? '; ' : ' | ')}}`;
    }
    case 'json':
      return JSON.stringify(canonicalSchema(type.schema));
    default:
      return type.kind;
  }
}
