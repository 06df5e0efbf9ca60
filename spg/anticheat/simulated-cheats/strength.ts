import { InputError } from '../../../aif/sdk/index.js';

/** What a simulated cheat's strength is measured in, its default, and its limits. */
export interface Strength {
  unit: string;
  usual: number;
  range: [least: number, most: number];
}

export function strengthOf(
  name: string,
  { unit, usual, range: [least, most] }: Strength,
  given = usual,
): number {
  if (given >= least && given <= most) return given;
  throw new InputError(`the strength of ${name} cannot be ${given}. Give ${least} to ${most}: ${unit}.`);
}
