import { InputError } from '../../../aif/sdk/index.js';
import { columnKey, headerName } from '../../game/column-names.js';
import { type CsvHeader } from './csv-header.js';

const DECIMAL = /^[+-]?(\d+(\.\d*)?|\.\d+)(e[+-]?\d+)?$/i;
/** Either 1234 or a little over 1. */
const TWO_WAYS = /^[+-]?[1-9]\d{0,2}[.,]\d{3}$/;
/** How R, pandas, Godot, databases and spreadsheets write an empty cell. */
const NO_VALUE = /^(|-?nan|na|<na>|#?n\/a|null|<null>|<nil>|\(null\)|\\n)$/i;
/** How C, JavaScript, Python, .NET and spreadsheets write the result of a division by zero or an overflow. */
const NOT_FINITE = /^[+-]?(inf(inity)?|∞|[qs]?nan\(\w*\)|1[.,]#(inf|ind|[qs]nan|io|j)\d*|#div\/0!|#num!)$/i;
const WORDS = new Map([
  ['true', 1],
  ['yes', 1],
  ['false', 0],
  ['no', 0],
  ['none', NaN],
  ['nil', NaN],
  ['undefined', NaN],
]);
/** A header in which more than this share of the names are repeated is one line of a pivot table's. */
const WIDE_SHARE = 0.6;
const [MINUS, POINT, COMMA, ZERO] = [45, 46, 44, 48];
/** A double holds this many digits exactly, so one division rounds as `Number` does. */
const EXACT_DIGITS = 15;
const POWERS_OF_TEN = Array.from({ length: EXACT_DIGITS + 1 }, (_, power) => Number(`1e${power}`));

/** A column of one file. `place` is -1 if the file does not have it. */
export interface CsvColumn {
  name: string;
  index: number;
}

/** A number with a decimal point: NaN if empty, infinite if it is written as no finite one, and undefined for text. */
export function parseNumber(text: string): number | undefined {
  if (DECIMAL.test(text)) return Number(text) + 0;
  if (meansEmpty(text)) return NaN;
  return NOT_FINITE.test(text) ? Infinity : WORDS.get(text.toLowerCase());
}

export function meansEmpty(text: string): boolean {
  return NO_VALUE.test(text);
}

/** A copy to keep. A cell is a view of the text around it, and would keep all of that in memory. */
export function detach(cell: string): string {
  return structuredClone(cell);
}

/** The cells of a file's current row. A bad one is named by file, line and column. */
export class CsvRow {
  cells: string[] = [];
  line = 0;
  /** The file's columns, as its header spells them. */
  readonly names: string[];
  /** The row of units under the header, if there is one. */
  units: string[] = [];
  private readonly keys: string[];
  /** The marks that have been seen where they can only be decimal ones. */
  private hasPoints = false;
  private hasCommas = false;
  /** By mark, the error for the first number that could be read two ways. */
  private readonly doubts = new Map<string, InputError>();

  constructor(
    readonly file: string,
    readonly header: CsvHeader,
    headerCells: string[],
  ) {
    this.names = headerCells.map((cell) => detach(headerName(cell)));
    this.keys = headerCells.map(columnKey);
  }

  column(name: string): CsvColumn {
    const index = this.keys.indexOf(columnKey(name));
    if (index === this.keys.lastIndexOf(columnKey(name))) return { name, index };
    const named = this.keys.filter((key) => key !== '');
    const repeated = named.filter((key) => named.indexOf(key) !== named.lastIndexOf(key));
    const isWide = new Set(repeated).size > 1 && repeated.length > named.length * WIDE_SHARE;
    const remedy = isWide
      ? 'The file looks wide, with columns for each player. Give it one header line with names such as "ann_x", or a row for each player.'
      : 'Rename one.';
    throw new InputError(
      `${this.file}: line ${this.header.line}: two columns are called "${name}". ${remedy}`,
    );
  }

  /** The column of this name, which is added if the file does not have it. The caller fills its cells. */
  ensureColumn(name: string): CsvColumn {
    const column = this.column(name);
    if (column.index >= 0) return column;
    this.keys.push(columnKey(name));
    return { name, index: this.names.push(detach(name)) - 1 };
  }

  rename(index: number, name: string): void {
    [this.names[index], this.keys[index]] = [name, columnKey(name)];
  }

  /** As it is written. Empty for a column that the file does not have. */
  cell(column: CsvColumn): string {
    if (column.index < 0) return '';
    return (
      this.cells[column.index] ??
      (this.header.records ? '' : this.fail(column, 'the row ends before this column. Complete or remove it'))
    );
  }

  /** NaN for an empty cell, infinite for one such as "inf", and undefined for text. */
  tryNumber(column: CsvColumn): number | undefined {
    const cell = this.cell(column);
    if (cell === '') return NaN;
    // Nearly every cell is a few digits, which this loop reads several times as fast as the general way.
    const start = cell.charCodeAt(0) === MINUS ? 1 : 0;
    if (cell.length === start || cell.length > EXACT_DIGITS) return this.anyNumber(column, cell);
    let digits = 0;
    let decimals = 0;
    for (let at = start; at < cell.length; at++) {
      const code = cell.charCodeAt(at);
      if (code >= ZERO && code <= ZERO + 9) digits = digits * 10 + code - ZERO;
      else if (decimals > 0 || at === cell.length - 1) return this.anyNumber(column, cell);
      else if (code === POINT ? this.hasPoints : code === COMMA && this.hasCommas)
        decimals = cell.length - 1 - at;
      else return this.anyNumber(column, cell);
    }
    return (start === 0 ? digits : 0 - digits) / POWERS_OF_TEN[decimals]!;
  }

  private anyNumber(column: CsvColumn, cell: string): number | undefined {
    if (cell.length > EXACT_DIGITS && this.hasPoints && DECIMAL.test(cell)) return Number(cell) + 0;
    const text = cell.trim().replace('\u2212', '-');
    const plain = text.replace(',', '.');
    if (!DECIMAL.test(plain)) return parseNumber(text);
    const mark = plain === text ? '.' : ',';
    if (!TWO_WAYS.test(text)) {
      this.hasPoints ||= text.includes('.');
      this.hasCommas ||= mark === ',';
    } else if (!this.doubts.has(mark)) {
      const problem = `"${text}" is not a number, or has a thousands separator. Write it like 1234.5`;
      this.doubts.set(mark, new InputError(this.describe(column, problem)));
    }
    return Number(plain) + 0;
  }

  /** At the end of the file: throws if the rest of it suggests that a number such as 1,234 was not a decimal one. */
  checkDecimalMarks(): void {
    const [point, comma] = [this.doubts.get('.'), this.doubts.get(',')];
    if (point && this.hasCommas && !this.hasPoints) throw point;
    if (comma && !this.hasCommas && (this.hasPoints || this.header.delimiter === ',')) throw comma;
  }

  /** NaN for an empty cell, and infinite for one such as "inf". */
  unboundedNumber(column: CsvColumn): number {
    return this.tryNumber(column) ?? this.failAsNumber(column);
  }

  /** NaN for an empty cell. */
  number(column: CsvColumn): number {
    const value = this.unboundedNumber(column);
    return Math.abs(value) === Infinity ? this.failAsNumber(column) : value;
  }

  private failAsNumber(column: CsvColumn): never {
    this.fail(column, `${this.quote(column)} is not a number. Write it like 1234.5, or leave the cell empty`);
  }

  requiredNumber(column: CsvColumn): number {
    const value = this.number(column);
    return Number.isNaN(value)
      ? this.fail(column, 'the cell is empty. Fill it in, or remove the row')
      : value;
  }

  /** The start of a cell, for a message. */
  quote(column: CsvColumn): string {
    return JSON.stringify(this.cell(column).trim().slice(0, 40));
  }

  locate(column?: CsvColumn): string {
    return `${this.file}: ${this.header.records ?? 'line'} ${this.line}${column ? `, column "${column.name}"` : ''}`;
  }

  describe(column: CsvColumn, problem: string): string {
    return `${this.locate(column)}: ${problem}.`;
  }

  fail(column: CsvColumn, problem: string): never {
    throw new InputError(this.describe(column, problem));
  }
}
