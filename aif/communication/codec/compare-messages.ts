import { inspect } from 'node:util';

/** The first place at which two messages differ. The values are shortened for display. */
export interface MessageDifference {
  /** Such as `.actors.columns[2].values[5]`; empty for the message as a whole. */
  path: string;
  expected: string;
  actual: string;
}

function show(value: unknown): string {
  if (value === undefined) return 'nothing';
  return inspect(value, { depth: 1, maxArrayLength: 6, maxStringLength: 80, breakLength: Infinity });
}

function isList(value: unknown): value is ArrayLike<unknown> {
  return Array.isArray(value) || ArrayBuffer.isView(value);
}

function isRecord(value: unknown): value is Record<string, unknown> {
  return typeof value === 'object' && value !== null && !isList(value);
}

/** Compares two decoded messages. Numbers agree if they are at most `tolerance` apart, and NaN agrees with NaN. */
export function firstDifference(
  expected: unknown,
  actual: unknown,
  tolerance = 0,
): MessageDifference | undefined {
  if (expected === actual || Object.is(expected, actual)) return undefined;
  if (typeof expected === 'number' && typeof actual === 'number' && Math.abs(expected - actual) <= tolerance)
    return undefined;
  if (isList(expected) && isList(actual)) {
    for (let at = 0; at < Math.max(expected.length, actual.length); at++) {
      const inner = firstDifference(expected[at], actual[at], tolerance);
      if (inner) return { ...inner, path: `[${at}]${inner.path}` };
    }
    return undefined;
  }
  if (isRecord(expected) && isRecord(actual)) {
    for (const key of new Set([...Object.keys(expected), ...Object.keys(actual)])) {
      const inner = firstDifference(expected[key], actual[key], tolerance);
      if (inner) return { ...inner, path: `.${key}${inner.path}` };
    }
    return undefined;
  }
  return { path: '', expected: show(expected), actual: show(actual) };
}
