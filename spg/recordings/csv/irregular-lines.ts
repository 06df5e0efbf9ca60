// Recognises the lines that loggers write and that are not plain rows of CSV.

/** A cell of a row of units, such as "[ms]", "deg" or "float". */
const UNIT =
  /^([[(].*[\])]|[mµμun]?s|secs?|(milli|micro)?seconds?|[kcm]?m|met(er|re)s?|ft|px|units?|deg(rees?)?|°|rad(ians?)?|%|g|hz|rpm|mph|kph|\p{L}+\/[sh].*|ticks?|frames?|bool(ean)?|int\d*|float\d*|double|string|-)$/iu;
/** A number, a time or a vector. A unit may hold digits too, as in "m/s2" and "0-255". */
const VALUE = /^[+-]?[\d.,]+(e[+-]?\d+)?$|\d:\d|\d[,;]\s*[+-]?\d|\d\.\d/i;
const OPENS_VECTOR = /^\s*\w*[([{<]/;
const CLOSES_VECTOR = /[)\]}>]\s*$/;
const NUMBER = /^[+-]?\d+(?:[.,](\d+))?(e[+-]?\d+)?$/i;
/** The start of a number, such as "-", "12." or "1e". */
const NUMBER_PREFIX = /^[+-]?(\d+[.,]?\d*(e[+-]?)?)?$/i;
/** With fewer rows than this, what they have in common may be chance. */
export const MIN_ROWS_FOR_PATTERN = 8;
const COMMENT = /^\s*(#|\/\/)/;
/** A truncated vector, in which the next row's quote comes before any closing bracket. */
const CUT_VECTOR = /^\w*[([{<][^)\]}>]*\d[^)\]}>]*"/;

/** A row may start with a player's name such as "#1", but unlike a comment it also has a tick or a time. */
export function isComment(cells: string[]): boolean {
  return COMMENT.test(cells[0]!) && !cells.slice(1).some((cell) => VALUE.test(cell.trim()));
}

/** Whether a line ends in the header, as when a logger is killed in mid-line and appends to the file on restarting. */
export function endsInHeader(cells: string[], names: string[]): boolean {
  const start = cells.length - names.length;
  return (
    start >= 0 &&
    cells.at(-1) === names.at(-1) &&
    names.every((name, index) => (index === 0 ? cells[start]!.endsWith(name) : cells[start + index] === name))
  );
}

export function hasCutVector(cells: string[]): boolean {
  return cells.some((cell) => CUT_VECTOR.test(cell.slice(0, 200)));
}

export function isUnitsRow(cells: string[]): boolean {
  const texts = cells.map((cell) => cell.trim());
  return !texts.some((text) => VALUE.test(text)) && texts.some((text) => UNIT.test(text));
}

/** Rejoins a vector such as (1.5, 0, 2) that was written without quotes, and so was split into cells. */
export function joinVectors(cells: string[], delimiter: string): string[] {
  const joined: string[] = [];
  let vectorStart = -1;
  for (const cell of cells) {
    if (OPENS_VECTOR.test(cell)) vectorStart = joined.length;
    joined.push(cell);
    if (vectorStart < 0 || !CLOSES_VECTOR.test(cell)) continue;
    joined.push(joined.splice(vectorStart).join(delimiter));
    vectorStart = -1;
  }
  return joined;
}

/** Whether a cell looks like a truncated number, given the numbers that its column has in the `earlier` rows. */
function isCutNumber(cell: string, earlier: string[]): boolean {
  const hasPattern = earlier.length >= MIN_ROWS_FOR_PATTERN;
  if (!NUMBER.test(cell)) return cell === '' ? hasPattern : NUMBER_PREFIX.test(cell);
  if (!hasPattern) return false;
  const decimals = (text: string): number => NUMBER.exec(text)![1]?.length ?? 0;
  const digits = (text: string): number => text.replace(/^[+-]|[.,].*/g, '').length;
  const usualDecimals = decimals(earlier[0]!);
  if (usualDecimals > 0 && earlier.every((text) => decimals(text) === usualDecimals)) {
    // One value that is repeated in many rows does not prove that the writer uses a fixed number of decimals.
    const isVaried = new Set(earlier).size >= MIN_ROWS_FOR_PATTERN;
    return decimals(cell) < usualDecimals && (isVaried || earlier.some((text) => text.startsWith(cell)));
  }
  // Without a fixed number of decimals, truncation shows only if it leaves a whole number that is unlike all the
  // earlier ones.
  const hasFractions = earlier.some((text) => decimals(text) > 0);
  if (!hasFractions || decimals(cell) > 0 || cell === '0') return false;
  return earlier.every((text) => digits(text) > digits(cell) || decimals(text) > 2);
}

/**
 * Whether a file's last line looks truncated: it has fewer cells than the `recent` rows, or its last cell is
 * incomplete.
 */
export function looksCut(cells: string[], recent: string[][], width: number): boolean {
  const last = cells.length - 1;
  if (cells.length < Math.min(width, ...recent.map(({ length }) => length))) return true;
  const isVectorColumn = (index: number): boolean =>
    recent.some((row) => CLOSES_VECTOR.test(row[index] ?? ''));
  const hasOpenVector = cells.some(
    (cell, index) => OPENS_VECTOR.test(cell) && !CLOSES_VECTOR.test(cell) && isVectorColumn(index),
  );
  if (hasOpenVector) return true;
  const cell = cells[last]!.trim();
  const earlier = recent.map((row) => row[last]?.trim() ?? '');
  if (earlier.length === 0 || earlier.includes(cell)) return false;
  if (earlier.every((text) => NUMBER.test(text))) return isCutNumber(cell, earlier);
  return (
    earlier.length >= MIN_ROWS_FOR_PATTERN &&
    !NUMBER.test(cell) &&
    earlier.some((text) => text.startsWith(cell))
  );
}
