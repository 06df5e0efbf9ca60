import { InputError } from '../../../aif/sdk/index.js';
import type { MappedColumn, Mapping } from '../../game/layout.generated.js';
import { PATH_PATTERN } from './path-names.js';

const WIDE_PATTERN = /^(?!.*#.*#)(?=..)[^*]*\*[^*]*$/;

function columnFault({ from, part, angle }: MappedColumn): string | undefined {
  if (part !== undefined && angle !== undefined) return 'has both "part" and "angle". Keep one';
  if (typeof from === 'string' || (angle !== undefined && from.length === 4)) return undefined;
  return '"from" is a list, which is for a quaternion. Give four columns and an "angle", or one column';
}

/** Throws for what the schema lets through. */
export function checkMapping(file: string, mapping: Mapping): void {
  const refuse = (place: string, fault: string): never => {
    throw new InputError(`${file}: mapping${place}: ${fault}`);
  };
  if (mapping.tick !== undefined && mapping.time !== undefined)
    refuse('', 'has both "tick" and "time". Keep one.');
  if (mapping.path !== undefined && !PATH_PATTERN.test(mapping.path))
    refuse('.path', `"${mapping.path}" is no pattern. Write it like {match}/{player} or {player}_{match}.`);
  mapping.wide?.forEach((pattern, at) => {
    if (!WIDE_PATTERN.test(pattern))
      refuse(`.wide[${at}]`, `"${pattern}" is no pattern. Write it like p#_*, with one * and at most one #.`);
  });
  for (const [name, column] of Object.entries(mapping.columns ?? {})) {
    const fault = columnFault(column);
    if (fault) refuse(`.columns.${name}`, `${fault}.`);
  }
}
