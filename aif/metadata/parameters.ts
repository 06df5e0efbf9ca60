import { InputError, suggest } from '../errors.js';
import type { ParameterEntry } from './descriptor.generated.js';
import type { ParameterValue } from './graph.js';

/** Every workflow has this parameter, since the clock belongs to the runtime. */
export const CLOCK_PARAMETER: ParameterEntry = {
  Name: 'clock',
  Type: 'string',
  Enum: ['realtime', 'stepped'],
  Default: 'realtime',
};

export const REPLICAS: ParameterEntry = { Name: 'Replicas', Type: 'integer', Minimum: 1, Maximum: 1024 };

export function isRequired({ Default, IsOptional }: ParameterEntry): boolean {
  return Default === undefined && !IsOptional;
}

function convert({ Type }: ParameterEntry, given: ParameterValue): ParameterValue {
  const text = String(given);
  if (Type === 'string' || Type === 'resource') return text;
  if (Type === 'boolean') {
    if (/^(true|false)$/i.test(text)) return text.toLowerCase() === 'true';
    throw new InputError(`must be true or false, but is "${text}".`);
  }
  const value = /^[+-]?(\d+\.?\d*|\.\d+)(e[+-]?\d+)?$/i.test(text.trim()) ? Number(text) : NaN;
  if (Type === 'integer' ? Number.isSafeInteger(value) : Number.isFinite(value)) return value;
  throw new InputError(`must be ${Type === 'integer' ? 'a whole number' : 'a number'}, but is "${text}".`);
}

/** A value of the parameter's type, from such a value or from text. Throws an `InputError` with no place in it. */
export function coerce(parameter: ParameterEntry, given: ParameterValue): ParameterValue {
  const { Type, Minimum = -Infinity, Maximum = Infinity, Enum } = parameter;
  const value = convert(parameter, given);
  if (typeof value === 'number' && value < Minimum)
    throw new InputError(`must be at least ${Minimum}, but is ${value}.`);
  if (typeof value === 'number' && value > Maximum)
    throw new InputError(`must be at most ${Maximum}, but is ${value}.`);
  if (Enum && Type !== 'resource' && !Enum.includes(value)) {
    throw new InputError(`"${value}" is not allowed. ${suggest(String(value), Enum.map(String))}`);
  }
  return value;
}

const REFERENCE = /\$\{([^}]*)\}/g;

/** The names in a value's `${name}` references. */
export function referencesIn(value: ParameterValue): string[] {
  return typeof value === 'string' ? [...value.matchAll(REFERENCE)].map((match) => match[1]!) : [];
}

/** A parameter's value, and the folder that it is relative to if it is a path. */
export interface Binding {
  value: ParameterValue;
  folder: string;
}

/** A lone `${name}` passes that parameter on as it is, set or not. Inside other text, it is spelled out. */
export function substitute(
  value: ParameterValue,
  scope: Map<string, Binding>,
  folder: string,
): Binding | undefined {
  const [name] = referencesIn(value);
  if (name === undefined) return { value, folder };
  if (value === `\${${name}}`) return scope.get(name);
  const spell = (_: string, inner: string): string => String(scope.get(inner)?.value ?? '');
  return { value: String(value).replace(REFERENCE, spell), folder };
}
