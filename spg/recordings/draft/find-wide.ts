import { playersInHeader, withAxes } from '../mapping/wide.js';
import { looksLike, stemOf } from './vocabulary.js';

/** Each splits a header's name into what comes before the column's own name, that name, and what comes after it. */
const SPLITS = [
  /^(?<before>\D*\d+[\s._-]*)(?<column>\p{L}.*)$/u,
  /^(?<column>\D+?)(?<after>(?:[\s._-]+(?:p|player|car))?[\s._-]*\d+)$/iu,
  /^(?<before>.+?[\s._-])(?<column>(?:(?:pos|position|loc|location)[\s._-]?)?[xyz]|pos|position|east|north|lat|lon|lng)$/iu,
  /^(?<column>(?:(?:pos|position)[\s._-]?)?[xyz])(?<after>[\s._-].+)$/iu,
];
const NO_PLAYER = ['place', 'thing', 'physics', 'angle', 'control', 'steering'] as const;

/** The patterns of a header that has a position for each of several players. Undefined if it is not that wide. */
export function findWide(header: string[]): string[] | undefined {
  const names = withAxes(header);
  const isPosition = (name: string): boolean =>
    looksLike(stemOf(name) ?? name, 'place') || /^(east|north|lat|lon|lng)$/i.test(name);
  if (names.some((name) => isPosition(name) && (stemOf(name) !== undefined || /pos|loc/i.test(name))))
    return undefined;
  for (const split of SPLITS) {
    const patterns = names.flatMap((name) => {
      const { before = '', column, after = '' } = split.exec(name)?.groups ?? {};
      const owner = before + after;
      const isPlayer = /\d/.test(owner)
        ? !looksLike(owner, 'thing')
        : !NO_PLAYER.some((kind) => looksLike(owner, kind));
      return column && isPosition(column) && isPlayer && !/[*#]/.test(owner)
        ? [`${before}*${after}`.replace(/\d+/, '#')]
        : [];
    });
    const wide = [...new Set(patterns)];
    if (playersInHeader(header, wide).size > 1) return wide;
  }
  return undefined;
}
