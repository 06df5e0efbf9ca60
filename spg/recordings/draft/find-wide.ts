import { playersInHeader, withAxes } from '../mapping/wide.js';
import { looksLike, stemOf } from './vocabulary.js';

/**
 * Each expression splits a name into the column's own name and the player's part before or after it. In order, they
 * fit names such as "p1_x", "x1", "ann_x" and "x_ann".
 */
const SPLITS = [
  /^(?<before>\D*\d+[\s._-]*)(?<column>\p{L}.*)$/u,
  /^(?<column>\D+?)(?<after>(?:[\s._-]+(?:p|player|car))?[\s._-]*\d+)$/iu,
  /^(?<before>.+?[\s._-])(?<column>(?:(?:pos|position|loc|location)[\s._-]?)?[xyz]|pos|position|east|north|lat|lon|lng)$/iu,
  /^(?<column>(?:(?:pos|position)[\s._-]?)?[xyz])(?<after>[\s._-].+)$/iu,
];

function isPositionName(name: string): boolean {
  return looksLike(stemOf(name) ?? name, 'position') || /^(east|north|lat|lon|lng)$/i.test(name);
}

/** Whether the rest of a column's name, such as "p1_" in "p1_x", could name a player. */
function mayNamePlayer(owner: string): boolean {
  if (/[*#]/.test(owner)) return false;
  if (/\d/.test(owner)) return !looksLike(owner, 'nonPlayer');
  return !looksLike(owner, 'position', 'nonPlayer', 'physics', 'angle', 'control', 'steering');
}

/** The pattern of a name that is a player's position under this split, such as "p#_*" for "p1_x". */
function patternOf(name: string, split: RegExp): string | undefined {
  const { before = '', column, after = '' } = split.exec(name)?.groups ?? {};
  if (!column || !isPositionName(column) || !mayNamePlayer(before + after)) return undefined;
  return `${before}*${after}`.replace(/\d+/, '#');
}

/**
 * Finds the patterns of a wide header, which has a position for each of several players. Returns undefined for
 * others.
 */
export function findWide(header: string[]): string[] | undefined {
  const names = withAxes(header);
  const hasPlainPosition = names.some(
    (name) => isPositionName(name) && (stemOf(name) !== undefined || /pos|loc/i.test(name)),
  );
  if (hasPlainPosition) return undefined;
  for (const split of SPLITS) {
    const patterns = [...new Set(names.flatMap((name) => patternOf(name, split) ?? []))];
    if (playersInHeader(header, patterns).size > 1) return patterns;
  }
  return undefined;
}
