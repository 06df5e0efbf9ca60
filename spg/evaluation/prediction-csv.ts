import type { Cell } from '../game/columns.js';
import type { PredictedColumns, PredictedRow } from './predict.js';

/** A spreadsheet runs what starts so, full-width forms too, unless it is a number or a lone sign. */
const FORMULA = /^\s*[=+\-@＝＋－＠]/;
const HARMLESS = /^[+-]((\d+(\.\d*)?|\.\d+)(e[+-]?\d+)?)?$/i;
/** Some spreadsheets split at a semicolon or a tab, and some readers trim. */
const NEEDS_QUOTES = /[",;\t\r\n]|^\s|\s$/;

/** A name as a CSV cell. One that would run as a formula gets a leading apostrophe. */
export function textCell(name: string): string {
  const text = FORMULA.test(name) && !HARMLESS.test(name) ? `'${name}` : name;
  return NEEDS_QUOTES.test(text) ? `"${text.replaceAll('"', '""')}"` : text;
}

const DECIMALS = 7;
/** A 64-bit float holds no more, so any further ones are noise. */
const MOST_DIGITS = 15;

/** Seven decimals, however large the number, and more where it needs them to read back as the same float32. */
export function numberCell(value: number | undefined): string {
  if (value === undefined || !Number.isFinite(value)) return '';
  const wholeDigits = Math.max(0, Math.floor(Math.log10(Math.abs(value))) + 1);
  if (wholeDigits >= MOST_DIGITS) return String(Math.round(value));
  for (let digits = wholeDigits + DECIMALS; digits < MOST_DIGITS; digits++) {
    const rounded = Number(value.toPrecision(digits));
    if (Math.fround(rounded) === Math.fround(value)) return String(rounded);
  }
  return String(Number(value.toPrecision(MOST_DIGITS)));
}

function anyCell(cell: Cell): string {
  return typeof cell === 'string' ? textCell(cell) : numberCell(cell);
}

/** The lines of `aif predict`, each with its line end. */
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
    const own = (name: string): string => (declared.includes(name) ? own(`twin_${name}`) : name);
    const names = ['match', 'player', 'tick', own('ahead'), ...positions, ...radius.map(own), ...others];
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
