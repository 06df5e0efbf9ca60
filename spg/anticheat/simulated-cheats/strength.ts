import { InputError } from '../../../aif/sdk/index.js';

/** What a simulated cheat's strength is measured in, its default, and its limits. */
export interface StrengthSpec {
  unit: string;
  byDefault: number;
  range: [least: number, most: number];
}

export function checkStrength(
  name: string,
  { unit, byDefault, range: [least, most] }: StrengthSpec,
  given = byDefault,
): number {
  if (given >= least && given <= most) return given;
  throw new InputError(`the strength of ${name} cannot be ${given}. Give ${least} to ${most}: ${unit}.`);
}
