import { InputError } from '../../../aif/sdk/index.js';

/** The unit of a simulated cheat's strength, its default, and its limits. */
export interface StrengthSpec {
  unit: string;
  byDefault: number;
  range: [min: number, max: number];
}

/** Returns the strength or its default, and throws if it is out of range. */
export function checkStrength(name: string, spec: StrengthSpec, strength = spec.byDefault): number {
  const [min, max] = spec.range;
  if (strength >= min && strength <= max) return strength;
  throw new InputError(`the strength of ${name} cannot be ${strength}. Give ${min} to ${max}: ${spec.unit}.`);
}
