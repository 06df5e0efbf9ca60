import { createRequire } from 'node:module';
import type { Ajv, ErrorObject, Options } from 'ajv';
import { suggest } from '../errors.js';

/**
 * An error or a warning at one place in a JSON document, such as `Topology[3].Input`. The path of the whole
 * document is "".
 */
export interface Problem {
  path: string;
  message: string;
}

export interface SchemaProblem extends Problem {
  /** Set when the problem is an unknown field. `known` lists the fields that the schema allows there. */
  unknownField?: { name: string; known: string[] };
}

export function formatProblem(file: string, { path, message }: Problem): string {
  return path === '' ? `${file}: ${message}` : `${file}: ${path}: ${message}`;
}

export function formatPath(segments: readonly (string | number)[]): string {
  const parts = segments.map((segment) => (/^\d+$/.test(`${segment}`) ? `[${segment}]` : `.${segment}`));
  return parts.join('').replace(/^\./, '');
}

const TYPE_DESCRIPTIONS: Record<string, string> = {
  string: 'text in quotes',
  integer: 'a whole number',
  number: 'a number',
  boolean: 'true or false',
  array: 'a list',
  object: 'an object',
};

function describeValue(value: unknown): string {
  if (typeof value === 'object' && value !== null) return Array.isArray(value) ? 'a list' : 'an object';
  return JSON.stringify(value).slice(0, 60);
}

/** Rewords one of ajv's errors for a user. */
function toProblem(error: ErrorObject): SchemaProblem {
  // The instance path is a JSON Pointer, in which "~1" stands for "/" and "~0" for "~".
  const segments = error.instancePath.split('/').slice(1);
  const path = formatPath(segments.map((segment) => segment.replaceAll('~1', '/').replaceAll('~0', '~')));
  const params = error.params as Record<string, string | string[]>;
  const schema = error.parentSchema as { properties?: object; description?: string } | undefined;
  switch (error.keyword) {
    case 'required':
      return { path, message: `"${String(params['missingProperty'])}" is missing. Add it.` };
    case 'type': {
      const kinds = [params['type']].flat().map((kind = '') => TYPE_DESCRIPTIONS[kind] ?? kind);
      return { path, message: `must be ${kinds.join(' or ')}, but is ${describeValue(error.data)}.` };
    }
    case 'enum': {
      const allowed = (params['allowedValues'] as unknown[]).map(String);
      return {
        path,
        message: `${describeValue(error.data)} is not allowed. ${suggest(String(error.data), allowed)}`,
      };
    }
    case 'pattern':
      return {
        path,
        message: `${describeValue(error.data)} is not allowed. ${schema?.description ?? `It ${error.message}.`}`,
      };
    case 'additionalProperties': {
      const name = String(params['additionalProperty']);
      const known = Object.keys(schema?.properties ?? {});
      return {
        path,
        message: `"${name}" is not a known field. ${suggest(name, known)}`,
        unknownField: { name, known },
      };
    }
    default:
      return { path, message: `${error.message}, but is ${describeValue(error.data)}.` };
  }
}

// ajv is loaded on first use: most workers have no JSON type, and it would add a tenth of a second to their
// start.
const require = createRequire(import.meta.url);
const OPTIONS: Options = {
  allErrors: true,
  verbose: true,
  strict: false,
  validateFormats: false,
  code: { optimize: false },
};

type Checker = (value: unknown) => SchemaProblem[];

/**
 * Compiled checkers, by the schema's text. Compiling takes tens of milliseconds, and many descriptors import
 * the same schema.
 */
const checkers = new Map<string, Checker>();
const MAX_CHECKERS = 256;
/**
 * For each JSON Schema draft, the validator that checks schemas themselves. It is shared, because compiling
 * the meta-schema is most of the cost of a new validator.
 */
const metaValidators = new Map<typeof Ajv, Ajv>();

/**
 * Returns a checker that lists every problem of a value in plain words. Throws if the schema itself is
 * invalid.
 */
export function compileSchema(schema: object): Checker {
  const text = JSON.stringify(schema);
  if (checkers.size >= MAX_CHECKERS) checkers.clear();
  if (!checkers.has(text)) checkers.set(text, compile(schema));
  return checkers.get(text)!;
}

function compile(schema: object): Checker {
  const isDraft7 = /draft-0[67]/.test(String((schema as { $schema?: string }).$schema));
  const { default: Validator } = require(isDraft7 ? 'ajv' : 'ajv/dist/2020.js') as { default: typeof Ajv };
  if (!metaValidators.has(Validator)) metaValidators.set(Validator, new Validator(OPTIONS));
  void metaValidators.get(Validator)!.validateSchema(schema, true);
  // Each schema gets its own validator, so that the ids of two schemas cannot clash.
  const validate = new Validator({ ...OPTIONS, validateSchema: false }).compile(schema);
  return (value) =>
    validate(value) ? [] : validate.errors!.filter(({ keyword }) => keyword !== 'if').map(toProblem);
}
