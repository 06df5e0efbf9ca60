// Lines that loggers write, and that are not plain rows of CSV.

const UNIT =
  /^([[(].*[\])]|[mµμun]?s|secs?|(milli|micro)?seconds?|[kcm]?m|met(er|re)s?|ft|px|units?|deg(rees?)?|°|rad(ians?)?|%|g|hz|rpm|mph|kph|\p{L}+\/[sh].*|ticks?|frames?|bool(ean)?|int\d*|float\d*|double|string|-)$/iu;
/** A number, a time or a vector. A unit may hold digits too, as in "m/s2" and "0-255". */
const VALUE = /^[+-]?[\d.,]+(e[+-]?\d+)?$|\d:\d|\d[,;]\s*[+-]?\d|\d\.\d/i;
const OPENS = /^\s*\w*[([{<]/;
const CLOSES = /[)\]}>]\s*$/;
const NUMBER = /^[+-]?\d+(?:[.,](\d+))?(e[+-]?\d+)?$/i;
/** With fewer rows than this, what they have in common may be chance. */
export const MIN_ROWS_FOR_PATTERN = 8;
const COMMENT = /^\s*(#|\/\/)/;
/** A vector that another row's quote follows before it is closed. */
const CUT_VECTOR = /^\w*[([{<][^)\]}>]*\d[^)\]}>]*"/;

/** A row may start with a name such as "#1", but it also has a tick or a time. */
export function isComment(cells: string[]): boolean {
  return COMMENT.test(cells[0]!) && !cells.slice(1).some((cell) => VALUE.test(cell.trim()));
}

/** Whether a logger that was killed in this line wrote its header after it, on starting again. */
export function endsInHeader(cells: string[], names: string[]): boolean {
  const start = cells.length - names.length;
  return (
    start >= 0 &&
    cells.at(-1) === names.at(-1) &&
    names.every((name, at) => (at === 0 ? cells[start]!.endsWith(name) : cells[start + at] === name))
  );
}

export function hasCutVector(cells: string[]): boolean {
  return cells.some((cell) => CUT_VECTOR.test(cell.slice(0, 200)));
}

export function isUnitsRow(cells: string[]): boolean {
  const texts = cells.map((cell) => cell.trim());
  return !texts.some((text) => VALUE.test(text)) && texts.some((text) => UNIT.test(text));
}

/** Puts a vector such as (1.5, 0, 2) together again, where it was written with no quotes around it. */
export function joinVectors(cells: string[], delimiter: string): string[] {
  const joined: string[] = [];
  let opened = -1;
  for (const cell of cells) {
    if (OPENS.test(cell)) opened = joined.length;
    joined.push(cell);
    if (opened < 0 || !CLOSES.test(cell)) continue;
    joined.push(joined.splice(opened).join(delimiter));
    opened = -1;
  }
  return joined;
}

function isCutNumber(cell: string, earlier: string[]): boolean {
  const isHabit = earlier.length >= MIN_ROWS_FOR_PATTERN;
  if (!NUMBER.test(cell)) return cell === '' ? isHabit : /^[+-]?(\d+[.,]?\d*(e[+-]?)?)?$/i.test(cell);
  if (!isHabit) return false;
  const decimals = (text: string): number => NUMBER.exec(text)![1]?.length ?? 0;
  const digits = (text: string): number => text.replace(/^[+-]|[.,].*/g, '').length;
  const usual = decimals(earlier[0]!);
  if (usual > 0 && earlier.every((text) => decimals(text) === usual)) {
    // A value that is held for many rows shows no habit of the writer's.
    const isVaried = new Set(earlier).size >= MIN_ROWS_FOR_PATTERN;
    return decimals(cell) < usual && (isVaried || earlier.some((text) => text.startsWith(cell)));
  }
  // With no fixed number of decimals, a cut shows where it leaves none, and fewer digits before the mark too.
  const isMeasured = earlier.some((text) => decimals(text) > 0);
  if (!isMeasured || decimals(cell) > 0 || cell === '0') return false;
  return earlier.every((text) => digits(text) > digits(cell) || decimals(text) > 2);
}

/** Whether a last line stops short of what the rows before it have: their cells, or the form of their last cell. */
export function looksCut(cells: string[], recent: string[][], width: number): boolean {
  const last = cells.length - 1;
  if (cells.length < Math.min(width, ...recent.map(({ length }) => length))) return true;
  const isVectorColumn = (at: number): boolean => recent.some((row) => CLOSES.test(row[at] ?? ''));
  if (cells.some((cell, at) => OPENS.test(cell) && !CLOSES.test(cell) && isVectorColumn(at))) return true;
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
