import { createRequire } from 'node:module';
import type { Ajv, ErrorObject, Options } from 'ajv';
import { suggest } from '../errors.js';

/** A fault at one place in a JSON document, such as `Topology[3].Input`. The whole document is "". */
export interface Problem {
  path: string;
  message: string;
}

export interface SchemaProblem extends Problem {
  /** Set when the fault is a field that the schema does not know, with the fields that it does. */
  unknownField?: { name: string; known: string[] };
}

export function formatProblem(file: string, { path, message }: Problem): string {
  return path === '' ? `${file}: ${message}` : `${file}: ${path}: ${message}`;
}

export function formatPath(segments: readonly (string | number)[]): string {
  const parts = segments.map((segment) => (/^\d+$/.test(`${segment}`) ? `[${segment}]` : `.${segment}`));
  return parts.join('').replace(/^\./, '');
}

const KINDS: Record<string, string> = {
  string: 'text in quotes',
  integer: 'a whole number',
  number: 'a number',
  boolean: 'true or false',
  array: 'a list',
  object: 'an object',
};

function show(value: unknown): string {
  if (typeof value === 'object' && value !== null) return Array.isArray(value) ? 'a list' : 'an object';
  return JSON.stringify(value).slice(0, 60);
}

function explain(error: ErrorObject): SchemaProblem {
  const segments = error.instancePath.split('/').slice(1);
  const path = formatPath(segments.map((segment) => segment.replaceAll('~1', '/').replaceAll('~0', '~')));
  const params = error.params as Record<string, string | string[]>;
  const schema = error.parentSchema as { properties?: object; description?: string } | undefined;
  switch (error.keyword) {
    case 'required':
      return { path, message: `"${String(params['missingProperty'])}" is missing. Add it.` };
    case 'type': {
      const kinds = [params['type']].flat().map((kind = '') => KINDS[kind] ?? kind);
      return { path, message: `must be ${kinds.join(' or ')}, but is ${show(error.data)}.` };
    }
    case 'enum': {
      const allowed = (params['allowedValues'] as unknown[]).map(String);
      return { path, message: `${show(error.data)} is not allowed. ${suggest(String(error.data), allowed)}` };
    }
    case 'pattern':
      return {
        path,
        message: `${show(error.data)} is not allowed. ${schema?.description ?? `It ${error.message}.`}`,
      };
    case 'additionalProperties': {
      const [name, known] = [String(params['additionalProperty']), Object.keys(schema?.properties ?? {})];
      return {
        path,
        message: `"${name}" is not a known field. ${suggest(name, known)}`,
        unknownField: { name, known },
      };
    }
    default:
      return { path, message: `${error.message}, but is ${show(error.data)}.` };
  }
}

// Loaded on first use: most workers have no JSON type, and ajv would add a tenth of a second to their start.
const require = createRequire(import.meta.url);
const OPTIONS: Options = {
  allErrors: true,
  verbose: true,
  strict: false,
  validateFormats: false,
  code: { optimize: false },
};

type Checker = (value: unknown) => SchemaProblem[];

/** By the schema's text. Compiling one takes tens of milliseconds, and every descriptor that imports it asks. */
const checkers = new Map<string, Checker>();
const MAX_CHECKERS = 256;
/** By draft, what checks a schema itself. Most of the cost of a new validator is in compiling that check. */
const inspectors = new Map<typeof Ajv, Ajv>();

/** A checker that lists every fault of a value in plain words. Throws if the schema itself is unsound. */
export function compileSchema(schema: object): Checker {
  const text = JSON.stringify(schema);
  if (checkers.size >= MAX_CHECKERS) checkers.clear();
  if (!checkers.has(text)) checkers.set(text, compile(schema));
  return checkers.get(text)!;
}

function compile(schema: object): Checker {
  const isDraft7 = /draft-0[67]/.test(String((schema as { $schema?: string }).$schema));
  const { default: Validator } = require(isDraft7 ? 'ajv' : 'ajv/dist/2020.js') as { default: typeof Ajv };
  if (!inspectors.has(Validator)) inspectors.set(Validator, new Validator(OPTIONS));
  void inspectors.get(Validator)!.validateSchema(schema, true);
  // A validator of its own keeps one schema's ids from clashing with another's.
  const validate = new Validator({ ...OPTIONS, validateSchema: false }).compile(schema);
  return (value) =>
    validate(value) ? [] : validate.errors!.filter(({ keyword }) => keyword !== 'if').map(explain);
}
