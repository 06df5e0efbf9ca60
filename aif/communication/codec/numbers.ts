import type { NumericType } from './wire-type.js';

type Scalar = number | bigint;

export interface NumberFormat {
  size: number;
  /** Describes the valid values, for error messages. */
  expected: string;
  array: { name: string; new (buffer: ArrayBuffer, offset: number, length: number): ArrayBufferView };
  accepts(value: unknown): boolean;
  get(view: DataView, at: number): Scalar;
  set(view: DataView, at: number, value: Scalar): void;
}

type Range = Pick<NumberFormat, 'size' | 'expected' | 'accepts'>;

function integerRange(size: number, signedness: 'signed' | 'unsigned'): Range {
  const isSigned = signedness === 'signed';
  const bits = BigInt(size * 8 - (isSigned ? 1 : 0));
  const min = isSigned ? -(1n << bits) : 0n;
  const max = (1n << bits) - 1n;
  const low = Number(min);
  const high = Number(max);
  return {
    size,
    expected: `a whole number from ${min} to ${max}${size === 8 ? ' (as a bigint, if it is past 2^53)' : ''}`,
    accepts: (value) =>
      typeof value === 'bigint'
        ? size === 8 && value >= min && value <= max
        : Number.isSafeInteger(value) && (value as number) >= low && (value as number) <= high,
  };
}

function floatRange(size: number): Range {
  return { size, expected: 'a number', accepts: (value) => typeof value === 'number' };
}

/** How each numeric type is checked and stored. All are little-endian. */
export const NUMBER_FORMATS: Record<NumericType, NumberFormat> = {
  int8: {
    ...integerRange(1, 'signed'),
    array: Int8Array,
    get: (view, at) => view.getInt8(at),
    set: (view, at, value) => view.setInt8(at, value as number),
  },
  uint8: {
    ...integerRange(1, 'unsigned'),
    array: Uint8Array,
    get: (view, at) => view.getUint8(at),
    set: (view, at, value) => view.setUint8(at, value as number),
  },
  int16: {
    ...integerRange(2, 'signed'),
    array: Int16Array,
    get: (view, at) => view.getInt16(at, true),
    set: (view, at, value) => view.setInt16(at, value as number, true),
  },
  uint16: {
    ...integerRange(2, 'unsigned'),
    array: Uint16Array,
    get: (view, at) => view.getUint16(at, true),
    set: (view, at, value) => view.setUint16(at, value as number, true),
  },
  int32: {
    ...integerRange(4, 'signed'),
    array: Int32Array,
    get: (view, at) => view.getInt32(at, true),
    set: (view, at, value) => view.setInt32(at, value as number, true),
  },
  uint32: {
    ...integerRange(4, 'unsigned'),
    array: Uint32Array,
    get: (view, at) => view.getUint32(at, true),
    set: (view, at, value) => view.setUint32(at, value as number, true),
  },
  int64: {
    ...integerRange(8, 'signed'),
    array: BigInt64Array,
    get: (view, at) => view.getBigInt64(at, true),
    set: (view, at, value) => view.setBigInt64(at, BigInt(value), true),
  },
  uint64: {
    ...integerRange(8, 'unsigned'),
    array: BigUint64Array,
    get: (view, at) => view.getBigUint64(at, true),
    set: (view, at, value) => view.setBigUint64(at, BigInt(value), true),
  },
  float32: {
    ...floatRange(4),
    array: Float32Array,
    get: (view, at) => view.getFloat32(at, true),
    set: (view, at, value) => view.setFloat32(at, value as number, true),
  },
  float64: {
    ...floatRange(8),
    array: Float64Array,
    get: (view, at) => view.getFloat64(at, true),
    set: (view, at, value) => view.setFloat64(at, value as number, true),
  },
};
