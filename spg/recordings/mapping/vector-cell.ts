import { numberOf } from '../csv-row.js';

const MAX_LENGTH = 512;
const BRACKETS = /^\w*\s*[([{<](.*)[)\]}>]$/;
/** In the order in which they are tried. Unity writes "(1,5, 0,0)" where a comma is the decimal mark. */
const SEPARATORS = [/[;|]/, /,\s+/, /\s+/, /,/];
const LABEL = /["']?([a-z]+)["']?\s*[=:]\s*/gi;

/**
 * The parts of a cell such as "(1.5, 0, 2)", "[1.5 0 2]", "Vector3(1.5, 0, 2)" or "X=1.5 Y=0 Z=2". A part that is
 * not finite, or is missing, is infinite or NaN. Undefined if the cell is no vector.
 */
export function vectorOf(cell: string): number[] | undefined {
  if (cell.length > MAX_LENGTH) return undefined;
  const text = cell.trim();
  const inner = (BRACKETS.exec(text)?.[1] ?? text).replace(LABEL, '').replaceAll('\u2212', '-').trim();
  const separator = SEPARATORS.find((pattern) => pattern.test(inner));
  if (!separator) return undefined;
  const parts = inner.split(separator).map((part) =>
    numberOf(
      part
        .trim()
        .replace(',', '.')
        .replace(/(?<=\d)f$/, ''),
    ),
  );
  return parts.includes(undefined) ? undefined : (parts as number[]);
}

/** What a cell such as "X=1.5 Y=0 Z=2" calls its parts, in lower case. */
export function labelsOf(cell: string): string[] {
  return Array.from(cell.matchAll(LABEL), ([, label]) => label!.toLowerCase());
}
