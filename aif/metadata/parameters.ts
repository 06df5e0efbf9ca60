import { existsSync } from 'node:fs';
import { resolve } from 'node:path';
import { InputError, suggest } from '../platform/errors.js';
import type { ParameterEntry } from './descriptor.generated.js';
import { withErrorLocation } from './findings.js';
import type { AimNode, Binding, DeclaredParameters, ParameterValue, ResourcePath, Slot } from './graph.js';

/** The values of one instance's parameters, by name. */
export type Scope = Map<string, Binding>;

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

/**
 * Converts a value or text to the parameter's type, and checks it. The caller adds the location to any
 * `InputError`.
 */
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

/** The name in a value that is one `${name}` and nothing else. */
export function loneReference(value: ParameterValue): string | undefined {
  return referencesIn(value).find((name) => value === `\${${name}}`);
}

/**
 * Resolves `${name}` references. A lone one passes that parameter on unchanged, and gives undefined if it is unset.
 * Within other text, a reference is replaced by the parameter's value.
 */
export function substitute(value: ParameterValue, scope: Scope, folder: string): Binding | undefined {
  if (typeof value !== 'string') return { value, folder };
  const name = loneReference(value);
  if (name !== undefined) return scope.get(name);
  const lookUp = (_: string, inner: string): string => String(scope.get(inner)?.value ?? '');
  return { value: value.replace(REFERENCE, lookUp), folder };
}

/** A `resource` parameter's value is a path, unless it is empty or one of the parameter's built-in names. */
export function isPath({ Type, Enum }: ParameterEntry, value: ParameterValue): boolean {
  return Type === 'resource' && value !== '' && !Enum?.includes(value);
}

/** Throws an `InputError` if the path does not exist, and suggests a built-in name if there are any. */
export function checkExists({ Enum }: ParameterEntry, { given, absolute }: ResourcePath): void {
  if (existsSync(absolute)) return;
  const names = Enum ? ` Nor is it a built-in name. ${suggest(given, Enum.map(String))}` : '';
  throw new InputError(`"${given}": no such file or folder.${names}`);
}

/** Checks a value that a user gave in the folder `cwd`. The caller adds the location to any `InputError`. */
export function bindSetting(
  { parameters }: DeclaredParameters,
  name: string,
  text: ParameterValue,
  cwd: string,
): Binding {
  const parameter = parameters.find(({ Name }) => Name === name);
  if (!parameter) {
    const names = parameters.map(({ Name }) => Name);
    throw new InputError(`there is no such parameter. ${suggest(name, names)}`);
  }
  const value = coerce(parameter, text);
  if (isPath(parameter, value))
    checkExists(parameter, { given: String(value), absolute: resolve(cwd, String(value)) });
  return { value, folder: resolve(cwd) };
}

export function withSetting(
  slot: Slot,
  declared: DeclaredParameters,
  name: string,
  text: ParameterValue,
  cwd: string,
): Slot {
  return { ...slot, given: { ...slot.given, [name]: bindSetting(declared, name, text, cwd) } };
}

/** The slot's value for each declared parameter, or else its default. Throws an `InputError` if one is invalid. */
export function bindSlot({ given }: Slot, { parameters, folder }: DeclaredParameters): Scope {
  const scope: Scope = new Map();
  for (const parameter of parameters) {
    const { Name, Default } = parameter;
    const fallback = Default === undefined ? undefined : { value: Default, folder };
    const binding = Object.hasOwn(given, Name) ? given[Name] : fallback;
    if (!binding) continue;
    const value = withErrorLocation(`its parameter "${Name}"`, () => coerce(parameter, binding.value));
    scope.set(Name, { ...binding, value });
  }
  return scope;
}

export function valuesOf(scope: Scope): AimNode['params'] {
  return Object.fromEntries([...scope].map(([name, { value }]) => [name, value]));
}

export function nodeValues(
  { parameters }: DeclaredParameters,
  scope: Scope,
): Pick<AimNode, 'params' | 'resources'> {
  const resources: AimNode['resources'] = {};
  for (const parameter of parameters) {
    const binding = scope.get(parameter.Name);
    if (!binding || !isPath(parameter, binding.value)) continue;
    const given = String(binding.value);
    resources[parameter.Name] = { given, absolute: resolve(binding.folder, given) };
  }
  return { params: valuesOf(scope), resources };
}
