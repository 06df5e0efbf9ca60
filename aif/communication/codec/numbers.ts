import type { NumericType } from './wire-type.js';

type Scalar = number | bigint;

export interface NumberFormat {
  size: number;
  /** What a wrong value should have been, for its error. */
  expected: string;
  array: { name: string; new (buffer: ArrayBuffer, offset: number, length: number): ArrayBufferView };
  accepts(value: unknown): boolean;
  get(view: DataView, at: number): Scalar;
  set(view: DataView, at: number, value: Scalar): void;
}

type Range = Pick<NumberFormat, 'size' | 'expected' | 'accepts'>;

function whole(size: number, signed: boolean): Range {
  const bits = BigInt(size * 8 - (signed ? 1 : 0));
  const [min, max] = [signed ? -(1n << bits) : 0n, (1n << bits) - 1n];
  const [low, high] = [Number(min), Number(max)];
  return {
    size,
    expected: `a whole number from ${min} to ${max}${size === 8 ? ' (as a bigint, if it is past 2^53)' : ''}`,
    accepts: (value) =>
      typeof value === 'bigint'
        ? size === 8 && value >= min && value <= max
        : Number.isSafeInteger(value) && (value as number) >= low && (value as number) <= high,
  };
}

function real(size: number): Range {
  return { size, expected: 'a number', accepts: (value) => typeof value === 'number' };
}

/** How each numeric type is checked and stored. All are little-endian. */
export const NUMBER_FORMATS: Record<NumericType, NumberFormat> = {
  int8: {
    ...whole(1, true),
    array: Int8Array,
    get: (view, at) => view.getInt8(at),
    set: (view, at, value) => view.setInt8(at, value as number),
  },
  uint8: {
    ...whole(1, false),
    array: Uint8Array,
    get: (view, at) => view.getUint8(at),
    set: (view, at, value) => view.setUint8(at, value as number),
  },
  int16: {
    ...whole(2, true),
    array: Int16Array,
    get: (view, at) => view.getInt16(at, true),
    set: (view, at, value) => view.setInt16(at, value as number, true),
  },
  uint16: {
    ...whole(2, false),
    array: Uint16Array,
    get: (view, at) => view.getUint16(at, true),
    set: (view, at, value) => view.setUint16(at, value as number, true),
  },
  int32: {
    ...whole(4, true),
    array: Int32Array,
    get: (view, at) => view.getInt32(at, true),
    set: (view, at, value) => view.setInt32(at, value as number, true),
  },
  uint32: {
    ...whole(4, false),
    array: Uint32Array,
    get: (view, at) => view.getUint32(at, true),
    set: (view, at, value) => view.setUint32(at, value as number, true),
  },
  int64: {
    ...whole(8, true),
    array: BigInt64Array,
    get: (view, at) => view.getBigInt64(at, true),
    set: (view, at, value) => view.setBigInt64(at, BigInt(value), true),
  },
  uint64: {
    ...whole(8, false),
    array: BigUint64Array,
    get: (view, at) => view.getBigUint64(at, true),
    set: (view, at, value) => view.setBigUint64(at, BigInt(value), true),
  },
  float32: {
    ...real(4),
    array: Float32Array,
    get: (view, at) => view.getFloat32(at, true),
    set: (view, at, value) => view.setFloat32(at, value as number, true),
  },
  float64: {
    ...real(8),
    array: Float64Array,
    get: (view, at) => view.getFloat64(at, true),
    set: (view, at, value) => view.setFloat64(at, value as number, true),
  },
};
