import type { Cell } from '../game/columns.js';
import type { PredictedColumns, PredictedRow } from './predict.js';

/** A spreadsheet runs a cell that starts with one of these as a formula. That includes their full-width forms. */
const FORMULA = /^\s*[=+\-@＝＋－＠]/;
/** A signed number or a lone sign is no formula. */
const HARMLESS = /^[+-]((\d+(\.\d*)?|\.\d+)(e[+-]?\d+)?)?$/i;
/** Some spreadsheets split at a semicolon or a tab, and some readers trim. */
const NEEDS_QUOTES = /[",;\t\r\n]|^\s|\s$/;

/** Formats a name as a CSV cell. A name that would run as a formula gets a leading apostrophe. */
export function textCell(name: string): string {
  const text = FORMULA.test(name) && !HARMLESS.test(name) ? `'${name}` : name;
  return NEEDS_QUOTES.test(text) ? `"${text.replaceAll('"', '""')}"` : text;
}

const DECIMALS = 7;
/** A 64-bit float holds no more significant digits than this, so any further ones are noise. */
const MAX_DIGITS = 15;

/** Keeps seven decimals however large the number is, and more if it needs them to read back as the same float32. */
export function numberCell(value: number | undefined): string {
  if (value === undefined || !Number.isFinite(value)) return '';
  const wholeDigits = Math.max(0, Math.floor(Math.log10(Math.abs(value))) + 1);
  if (wholeDigits >= MAX_DIGITS) return String(Math.round(value));
  for (let digits = wholeDigits + DECIMALS; digits < MAX_DIGITS; digits++) {
    const rounded = Number(value.toPrecision(digits));
    if (Math.fround(rounded) === Math.fround(value)) return String(rounded);
  }
  return String(Number(value.toPrecision(MAX_DIGITS)));
}

function anyCell(cell: Cell): string {
  return typeof cell === 'string' ? textCell(cell) : numberCell(cell);
}

/** Formats the lines that `aif predict` prints, each with its line end. */
export class PredictionCsv {
  constructor(
    private readonly columns: PredictedColumns,
    private readonly hasRadius: boolean,
  ) {}

  header(): string {
    const { positions, others } = this.columns;
    const radius = this.hasRadius ? ['radius'] : [];
    const declared = [...positions, ...others];
    // A game may have a column of its own called "radius" or "ahead", and a header must not hold a name twice.
    const unique = (name: string): string => (declared.includes(name) ? unique(`twin_${name}`) : name);
    const names = [
      'match',
      'player',
      'tick',
      unique('ahead'),
      ...positions,
      ...radius.map(unique),
      ...others,
    ];
    return `${names.map(textCell).join(',')}\n`;
  }

  line({ match, player, tick, ahead, place, cells }: PredictedRow): string {
    let line = `${textCell(match)},${textCell(player)},${tick},${ahead}`;
    for (let axis = 0; axis < this.columns.positions.length; axis++)
      line += `,${numberCell(place?.position[axis])}`;
    if (this.hasRadius) line += `,${numberCell(place?.radius)}`;
    for (const cell of cells) line += `,${anyCell(cell)}`;
    return `${line}\n`;
  }
}
