import { InputError } from '../../../aif/sdk/index.js';
import type { MappedColumn, Mapping } from '../../game/layout.generated.js';
import { PATH_PATTERN } from './path-names.js';

/** A pattern has exactly one *, at most one #, and at least two characters. */
const WIDE_PATTERN = /^(?!.*#.*#)(?=..)[^*]*\*[^*]*$/;

function columnError({ from, part, angle }: MappedColumn): string | undefined {
  if (part !== undefined && angle !== undefined) return 'has both "part" and "angle". Keep one';
  if (typeof from === 'string' || (angle !== undefined && from.length === 4)) return undefined;
  return '"from" is a list, which is for a quaternion. Give four columns and an "angle", or one column';
}

/** Throws for the mistakes in a mapping that the schema cannot express. */
export function checkMapping(file: string, mapping: Mapping): void {
  const fail = (place: string, problem: string): never => {
    throw new InputError(`${file}: mapping${place}: ${problem}`);
  };
  if (mapping.tick !== undefined && mapping.time !== undefined)
    fail('', 'has both "tick" and "time". Keep one.');
  if (mapping.path !== undefined && !PATH_PATTERN.test(mapping.path))
    fail('.path', `"${mapping.path}" is no pattern. Write it like {match}/{player} or {player}_{match}.`);
  mapping.wide?.forEach((pattern, index) => {
    if (!WIDE_PATTERN.test(pattern))
      fail(
        `.wide[${index}]`,
        `"${pattern}" is no pattern. Write it like p#_*, with one * and at most one #.`,
      );
  });
  for (const [name, column] of Object.entries(mapping.columns ?? {})) {
    const problem = columnError(column);
    if (problem) fail(`.columns.${name}`, `${problem}.`);
  }
}
