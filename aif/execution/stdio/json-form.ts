// The JSON form of messages and snapshots in the stdio protocol. `JSON.stringify` and `JSON.parse` alone would lose
// NaN, the infinities, the sign of zero, and integers past 2^53.
// A snapshot comes back to its program as the same JSON value, though `1.0` may become `1`.
import { randomUUID } from 'node:crypto';
import type { WireType } from '../../communication/codec/wire-type.js';

type Fields = Record<string, unknown>;

const NON_FINITE = ['NaN', 'Infinity', '-Infinity'];

function isObject(value: unknown): value is Fields {
  return typeof value === 'object' && value !== null;
}

function printFloat(value: number): string {
  if (!Number.isFinite(value)) return `"${value}"`;
  if (Object.is(value, -0)) return '-0.0';
  return Number.isInteger(value) && Math.abs(value) < 1e21 ? `${value}.0` : String(value);
}

function printList<T>(items: Iterable<T>, print: (item: T) => string): string {
  return `[${Array.from(items, print).join(',')}]`;
}

/** An object whose members are printed already. */
export function printObject(members: [name: string, json: string][]): string {
  return `{${members.map(([name, json]) => `${JSON.stringify(name)}:${json}`).join(',')}}`;
}

/** A message as the codec decodes it, in strict JSON. */
export function printMessage(type: WireType, value: unknown): string {
  switch (type.kind) {
    case 'array':
      return printList(value as Iterable<unknown>, (item) => printMessage(type.element, item));
    case 'struct':
    case 'variant': {
      const present = type.fields.filter(({ name }) => Object.hasOwn(value as Fields, name));
      return printObject(
        present.map(({ name, type }) => [name, printMessage(type, (value as Fields)[name])]),
      );
    }
    case 'float32':
    case 'float64':
      return printFloat(value as number);
    case 'string':
    case 'json':
      return JSON.stringify(value);
    default:
      return String(value);
  }
}

/**
 * Prints a snapshot, which has no declared type. It may come from a JavaScript AIM, so any iterable becomes a list.
 */
export function printState(value: unknown): string {
  if (typeof value === 'bigint') return String(value);
  if (typeof value === 'number') return Object.is(value, -0) ? '-0.0' : String(value);
  if (!isObject(value) || value instanceof Date) return JSON.stringify(value ?? null);
  if (Symbol.iterator in value) return printList(value as Iterable<unknown>, printState);
  return printObject(Object.entries(value).map(([name, member]) => [name, printState(member)]));
}

const MAY_BE_INEXACT = /NaN|Infinity|(?<![\d.])\d{16}/;
/**
 * Matches a number that `JSON.parse` would refuse or round. It also matches strings, so that their text is skipped.
 */
const TOKEN = /"[^"\\]*(?:\\.[^"\\]*)*"?|NaN|-?Infinity|(?<![\d.eE+-])-?\d{16,1000}(?![\d.eE])/g;
/** Such numbers pass through `JSON.parse` as strings with this prefix, which no real string has. */
const MARK = randomUUID();

function reviveMarked(_key: string, value: unknown): unknown {
  if (typeof value !== 'string' || !value.startsWith(MARK)) return value;
  const token = value.slice(MARK.length);
  return NON_FINITE.includes(token) || Number.isSafeInteger(Number(token)) ? Number(token) : BigInt(token);
}

/** Reads JSON as Python writes it: NaN and the infinities may be bare, and a large integer becomes a bigint. */
export function parseExactly(text: string): unknown {
  if (!MAY_BE_INEXACT.test(text)) return JSON.parse(text);
  const marked = text.replace(TOKEN, (token) => (token.startsWith('"') ? token : `"${MARK}${token}"`));
  return JSON.parse(marked, reviveMarked);
}

function roundBigints(_key: string, value: unknown): unknown {
  return typeof value === 'bigint' ? Number(value) : value;
}

/** Converts a result of `parseExactly` for the codec. A value of the wrong type is left for the codec to report. */
export function readMessage(type: WireType, value: unknown): unknown {
  switch (type.kind) {
    case 'array':
      return Array.isArray(value) ? value.map((item) => readMessage(type.element, item)) : value;
    case 'struct':
    case 'variant': {
      if (!isObject(value)) return value;
      const message = { ...value };
      for (const field of type.fields) {
        if (Object.hasOwn(value, field.name))
          message[field.name] = readMessage(field.type, value[field.name]);
      }
      return message;
    }
    case 'float32':
    case 'float64':
      return typeof value === 'bigint' || NON_FINITE.includes(value as string) ? Number(value) : value;
    case 'int64':
    case 'uint64':
      return typeof value === 'string' && /^-?\d{1,20}$/.test(value) ? BigInt(value) : value;
    case 'json':
      return value === undefined ? value : JSON.parse(JSON.stringify(value, roundBigints));
    default:
      return value;
  }
}
