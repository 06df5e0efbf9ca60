import { InputError } from '../../../aif/sdk/index.js';
import { columnKey, headerName } from '../../game/column-names.js';
import type { CsvHeader } from './csv-header.js';
import { DECIMAL, parseNumber } from './parse-number.js';

export const EMPTY_CELL = 'the cell is empty. Fill it in, or remove the row';
/** A number such as 1,234 or 1.234 has either a thousands separator or a decimal mark. */
const AMBIGUOUS_NUMBER = /^[+-]?[1-9]\d{0,2}[.,]\d{3}$/;
/** If more than this share of a header's names are repeated, it is one line of a pivot table's header. */
const WIDE_SHARE = 0.6;
const MINUS = '-'.charCodeAt(0);
const POINT = '.'.charCodeAt(0);
const COMMA = ','.charCodeAt(0);
const ZERO = '0'.charCodeAt(0);
/** A double holds this many digits exactly, so one division rounds as `Number` does. */
const EXACT_DIGITS = 15;
const POWERS_OF_TEN = Array.from({ length: EXACT_DIGITS + 1 }, (_, power) => Number(`1e${power}`));

/** A column of one file. `index` is -1 if the file does not have it. */
export interface CsvColumn {
  name: string;
  index: number;
}

/**
 * Copies a cell that is to be kept. In V8 a cell is a slice of the text around it, and would keep all of that alive.
 */
export function detach(cell: string): string {
  return structuredClone(cell);
}

/**
 * The current row of a file. One object is reused for all the rows. Its errors name the file, the line and the
 * column.
 */
export class CsvRow {
  cells: string[] = [];
  line = 0;
  /** The file's columns, as its header spells them. */
  readonly names: string[];
  /** The row of units under the header, if there is one. */
  units: string[] = [];
  private readonly keys: string[];
  /** Whether a point, or a comma, has been seen where it can only be a decimal mark. */
  private hasPoints = false;
  private hasCommas = false;
  /** For each mark, the error to throw for the first ambiguous number, if the mark turns out not to be decimal. */
  private readonly ambiguities = new Map<string, InputError>();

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
    this.names.push(detach(name));
    return { name, index: this.names.length - 1 };
  }

  rename(index: number, name: string): void {
    this.names[index] = name;
    this.keys[index] = columnKey(name);
  }

  /** The cell's text, which is empty for a column that the file does not have. */
  cell(column: CsvColumn): string {
    if (column.index < 0) return '';
    const cell = this.cells[column.index];
    if (cell !== undefined) return cell;
    // A record of JSON Lines or Parquet may leave out any column.
    if (this.header.records) return '';
    return this.fail(column, 'the row ends before this column. Complete or remove it');
  }

  /** Returns NaN for an empty cell, Infinity for one such as "inf", and undefined for text. */
  tryNumber(column: CsvColumn): number | undefined {
    const cell = this.cell(column);
    if (cell === '') return NaN;
    // Nearly every cell is a few digits, which this loop reads several times as fast as `parseSlowly`.
    const start = cell.charCodeAt(0) === MINUS ? 1 : 0;
    if (cell.length === start || cell.length > EXACT_DIGITS) return this.parseSlowly(column, cell);
    let digits = 0;
    let decimals = 0;
    for (let position = start; position < cell.length; position++) {
      const code = cell.charCodeAt(position);
      if (code >= ZERO && code <= ZERO + 9) {
        digits = digits * 10 + code - ZERO;
        continue;
      }
      const isDecimalMark = code === POINT ? this.hasPoints : code === COMMA && this.hasCommas;
      if (!isDecimalMark || decimals > 0 || position === cell.length - 1)
        return this.parseSlowly(column, cell);
      decimals = cell.length - 1 - position;
    }
    // Subtracting from 0 keeps "-0" from becoming -0.
    return (start === 0 ? digits : 0 - digits) / POWERS_OF_TEN[decimals]!;
  }

  /** The general parser. It also learns which decimal mark the file uses. */
  private parseSlowly(column: CsvColumn, cell: string): number | undefined {
    if (cell.length > EXACT_DIGITS && this.hasPoints && DECIMAL.test(cell)) return Number(cell) + 0;
    const text = cell.trim().replace('\u2212', '-');
    const withPoint = text.replace(',', '.');
    if (!DECIMAL.test(withPoint)) return parseNumber(text);
    const mark = withPoint === text ? '.' : ',';
    if (!AMBIGUOUS_NUMBER.test(text)) {
      this.hasPoints ||= text.includes('.');
      this.hasCommas ||= mark === ',';
    } else if (!this.ambiguities.has(mark)) {
      const problem = `"${text}" is not a number, or has a thousands separator. Write it like 1234.5`;
      this.ambiguities.set(mark, new InputError(this.describe(column, problem)));
    }
    return Number(withPoint) + 0;
  }

  /**
   * Call this at the end of the file. It throws if the other numbers suggest that one such as 1,234 was not a
   * decimal.
   */
  checkDecimalMarks(): void {
    const point = this.ambiguities.get('.');
    const comma = this.ambiguities.get(',');
    if (point && this.hasCommas && !this.hasPoints) throw point;
    if (comma && !this.hasCommas && (this.hasPoints || this.header.delimiter === ',')) throw comma;
  }

  /** Like `tryNumber`, but throws for text. */
  unboundedNumber(column: CsvColumn): number {
    return this.tryNumber(column) ?? this.failAsNumber(column);
  }

  /** Returns a finite number, or NaN for an empty cell, and throws for anything else. */
  number(column: CsvColumn): number {
    const value = this.unboundedNumber(column);
    return Math.abs(value) === Infinity ? this.failAsNumber(column) : value;
  }

  private failAsNumber(column: CsvColumn): never {
    this.fail(column, `${this.quote(column)} is not a number. Write it like 1234.5, or leave the cell empty`);
  }

  requiredNumber(column: CsvColumn): number {
    const value = this.number(column);
    return Number.isNaN(value) ? this.fail(column, EMPTY_CELL) : value;
  }

  /** The start of a cell, for a message. */
  quote(column: CsvColumn): string {
    return JSON.stringify(this.cell(column).trim().slice(0, 40));
  }

  /** Names the file, the line and any column, for a message. */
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
