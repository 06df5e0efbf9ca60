import { isUtf8 } from 'node:buffer';
import { getBOMEncoding, legacyHookDecode } from '@exodus/bytes/encoding-lite.js';
import { type ParseErrorCode, printParseErrorCode, visit } from 'jsonc-parser';
import { InputError } from '../errors.js';
import { compileSchema, formatPath, formatProblem, type Problem } from './schema.js';

export const MAX_JSON_BYTES = 16 * 1024 * 1024;
const MAX_JSON_DEPTH = 100;

export interface ParsedJson {
  /** Undefined if there are errors. */
  value: unknown;
  errors: Problem[];
  warnings: Problem[];
}

/**
 * Decodes text in the encoding that its byte-order mark names. Text without a mark is read as UTF-8 if it is
 * valid, and otherwise as Windows-1252, which Excel writes. To decode a later piece of a file, pass the
 * file's first bytes as `start`.
 */
export function decodeText(bytes: Uint8Array, start = bytes): string {
  // Libraries that guess from letter frequencies misread short names, such as "Søren" in a table of numbers.
  return legacyHookDecode(bytes, getBOMEncoding(start) ?? (isUtf8(bytes) ? 'utf-8' : 'windows-1252'));
}

function describeSyntax(code: ParseErrorCode): string {
  const words = printParseErrorCode(code).replace(/(?<=[a-z])(?=[A-Z])/g, ' ');
  return `not valid JSON: ${words.toLowerCase()}.`;
}

/** Thrown to leave the parser's visitor at the first error. */
class Abort extends Error {}

/** Parses JSON leniently: comments and trailing commas are allowed, and a repeated key gives a warning. */
export function parseJson(bytes: Uint8Array): ParsedJson {
  const result: ParsedJson = { value: undefined, errors: [], warnings: [] };
  if (bytes.length > MAX_JSON_BYTES) {
    result.errors.push({ path: '', message: `larger than the limit of ${MAX_JSON_BYTES} bytes.` });
    return result;
  }
  const root: unknown[] = [];
  // The arrays and objects that are still open, outermost first.
  const containers: (unknown[] | object)[] = [root];
  let key = '';
  const fail = (line: number, column: number, message: string): never => {
    result.errors.push({ path: `line ${line + 1}, column ${column + 1}`, message });
    throw new Abort();
  };
  const addValue = (value: unknown): void => {
    const parent = containers.at(-1)!;
    // A key is defined and not assigned, so that "__proto__" is a key like any other.
    if (Array.isArray(parent)) parent.push(value);
    else Object.defineProperty(parent, key, { value, enumerable: true, writable: true, configurable: true });
  };
  const beginContainer = (value: object, line: number, column: number): void => {
    if (containers.length > MAX_JSON_DEPTH)
      fail(line, column, `nested deeper than ${MAX_JSON_DEPTH} levels.`);
    addValue(value);
    containers.push(value);
  };
  try {
    visit(
      decodeText(bytes),
      {
        onObjectBegin: (_offset, _length, line, column) => beginContainer({}, line, column),
        onArrayBegin: (_offset, _length, line, column) => beginContainer([], line, column),
        onObjectEnd: () => void containers.pop(),
        onArrayEnd: () => void containers.pop(),
        onLiteralValue: addValue,
        onObjectProperty(name, _offset, _length, line, _column, pathOf) {
          key = name;
          if (!Object.hasOwn(containers.at(-1)!, name)) return;
          const message = `this key is repeated on line ${line + 1}, and only the last one counts.`;
          result.warnings.push({ path: formatPath([...pathOf(), name]), message });
        },
        onError: (code, _offset, _length, line, column) => fail(line, column, describeSyntax(code)),
      },
      { allowTrailingComma: true },
    );
    result.value = root[0];
  } catch (error) {
    if (!(error instanceof Abort)) throw error;
  }
  return result;
}

/** Parses a JSON file that must match a schema. Throws an `InputError` that lists every problem. */
export function parseDocument<T>(file: string, bytes: Uint8Array, schema: object): T {
  const { value, errors } = parseJson(bytes);
  const problems = errors.length > 0 ? errors : compileSchema(schema)(value);
  if (problems.length > 0)
    throw new InputError(problems.map((problem) => formatProblem(file, problem)).join('\n'));
  return value as T;
}
