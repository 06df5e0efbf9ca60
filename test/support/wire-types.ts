// fast-check generators of port types, and of values of a given type.
import fc from 'fast-check';
import { NUMERIC_TYPES } from '../../aif/communication/codec/wire-type.js';

export const text = fc.string({ unit: 'grapheme', maxLength: 30 });
const fieldName = fc.stringMatching(/^[A-Za-z][\w-]{0,6}$/);
export const { type: anyType } = fc.letrec((tie) => {
  const fields = (minLength) =>
    fc.uniqueArray(fc.record({ name: fieldName, type: tie('type') }), {
      minLength,
      maxLength: 4,
      selector: ({ name }) => name,
    });
  return {
    type: fc.oneof(
      { maxDepth: 3 },
      fc.constantFrom(...NUMERIC_TYPES, 'boolean', 'string').map((kind) => ({ kind })),
      tie('type').map((element) => ({ kind: 'array', element })),
      fields(1).map((list) => ({ kind: 'struct', fields: list })),
      fields(2).map((list) => ({ kind: 'variant', fields: list })),
    ),
  };
});

const ARRAYS = {
  int8: fc.int8Array,
  int16: fc.int16Array,
  int32: fc.int32Array,
  int64: fc.bigInt64Array,
  uint8: fc.uint8Array,
  uint16: fc.uint16Array,
  uint32: fc.uint32Array,
  uint64: fc.bigUint64Array,
  float32: fc.float32Array,
  float64: fc.float64Array,
};

export function valueOf(type) {
  const record = (fields) =>
    fc.record(Object.fromEntries(fields.map((f) => [f.name, valueOf(f.type)])), { noNullPrototype: true });
  if (type.kind === 'array')
    return ARRAYS[type.element.kind]?.() ?? fc.array(valueOf(type.element), { maxLength: 3 });
  if (type.kind === 'struct') return record(type.fields);
  if (type.kind === 'variant') return fc.oneof(...type.fields.map((field) => record([field])));
  return (
    ARRAYS[type.kind]?.({ minLength: 1 }).map(([first]) => first) ??
    (type.kind === 'string' ? text : fc.boolean())
  );
}
