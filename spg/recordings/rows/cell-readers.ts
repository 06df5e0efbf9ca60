import type { Mapping } from '../../game/layout.generated.js';
import { type InputSpec, legalInput } from '../../game/layout.js';
import { type CsvColumn, type CsvRow, detach } from '../csv/csv-row.js';
import { meansEmpty } from '../csv/parse-number.js';
import { DerivedColumns, sourcesOf, timeOf } from '../mapping/columns.js';
import { categoryText } from '../recording.js';
import type { SetAsideCounter } from '../set-aside.js';
import { MAX_NAME_LENGTH } from './name-index.js';

/** What people write in a label's column in place of nothing. */
export const MEANS_HONEST =
  /^(0([.,]0+)?|false|no|none|honest|legit(imate)?|clean|fair|human|normal|benign|innocent|genuine|(no|non|not)[\s_-]?(cheat|hack)(s|er|ing)?)$/i;
/** The id of an empty cell in a column of text. */
export const NO_TEXT = -1;
/** The networks compute in 32-bit floats, for which a larger value is infinite. */
const MAX_VALUE = 3.4028235e38;
const MAX_CACHED_SPELLINGS = 4096;

export interface ColumnReadSpec {
  name: string;
  isCategory?: boolean;
  isPosition?: boolean;
  /** The column is read as a time, and a cell that is not one is empty. Two rows for one tick may differ in it. */
  isTime?: boolean;
  input?: InputSpec | undefined;
}

/** What to read from a recording's files. */
export interface ReadSpec {
  columns: ColumnReadSpec[];
  label?: string | undefined;
  corrected?: string | undefined;
  /** The recording's position columns, whether they are read or not. A file that has none of them is not play. */
  positions: string[];
  mapping: Mapping;
  /** If this is absent, times are not converted, and are stored as the ticks. */
  tickRate?: number | undefined;
}

function correctionReader(row: CsvRow, column: CsvColumn): () => number {
  return () => {
    // Like the label, this cell may be left off the end of a row.
    const value = row.cells[column.index] === undefined ? 0 : row.tryNumber(column);
    if (value === 1) return 1;
    if (value === 0 || Number.isNaN(value)) return 0;
    return row.fail(
      column,
      `${row.quote(column)} is neither 0 nor 1. Write 1 where the server set the state itself`,
    );
  };
}

/**
 * Validates the cells of a recording's rows and turns each into a number. Text is interned, as its index in `texts`.
 */
export class CellReaders {
  readonly texts: string[] = [];
  private readonly textIds = new Map<string, number>();
  private readonly warned = new Set<string>();

  constructor(
    private readonly spec: ReadSpec,
    private readonly maxTexts: number,
    private readonly setAside: SetAsideCounter,
    private readonly onWarning?: (message: string) => void,
  ) {}

  /** Makes a function for each column of the spec, and one for any mark of a correction, that reads the current row. */
  columnReaders(row: CsvRow): (() => number)[] {
    const { columns, corrected, mapping } = this.spec;
    const derived = new DerivedColumns(row, mapping);
    const readers = columns.map((column) => this.columnReader(row, column, derived));
    if (corrected !== undefined) readers.push(correctionReader(row, this.sourceColumn(row, corrected)));
    return readers;
  }

  private sourceColumn(row: CsvRow, name: string): CsvColumn {
    return row.column(sourcesOf(name, this.spec.mapping)[0]!);
  }

  private columnReader(
    row: CsvRow,
    { name, isCategory, isTime, input }: ColumnReadSpec,
    derived: DerivedColumns,
  ): () => number {
    const { mapping } = this.spec;
    const column = this.sourceColumn(row, name);
    const readDerived = derived.readerOf(name);
    if (isTime) return () => this.validate(timeOf(row, column, mapping) ?? NaN, row, column);
    if (isCategory) {
      const idOf = this.categoryReader(row, column);
      if (readDerived) return () => idOf(String(this.validate(readDerived(), row, column)));
      return () => idOf(row.cell(column));
    }
    if (readDerived) return () => this.validate(readDerived(), row, column, input);
    return () => this.validate(row.unboundedNumber(column), row, column, input);
  }

  /** Turns an infinite value into an empty cell, and warns of a value that its input cannot have. */
  private validate(value: number, row: CsvRow, column: CsvColumn, input?: InputSpec): number {
    if (Math.abs(value) > MAX_VALUE) {
      this.setAside.add('notFinite', row.locate(column));
      return NaN;
    }
    if (!input || Number.isNaN(value)) return value;
    if (input.isDigital) {
      if (value === 0 || value === 1) return value;
      this.warnOnce(
        row,
        column,
        'is neither 0 nor 1. From 0.5 up counts as pressed; declare the input "analogue" to keep such values',
      );
      return legalInput(input, value);
    }
    if (Math.fround(value) < Math.fround(input.min) || Math.fround(value) > Math.fround(input.max))
      this.warnOnce(
        row,
        column,
        `is outside the input's range, ${input.min} to ${input.max}. Check its "min" and "max"`,
      );
    return value;
  }

  warnOnce(row: CsvRow, column: CsvColumn, problem: string): void {
    if (this.warned.has(column.name)) return;
    this.warned.add(column.name);
    this.onWarning?.(row.describe(column, `${row.quote(column)} ${problem}`));
  }

  labelReader(row: CsvRow): () => number {
    const { label } = this.spec;
    const column = label === undefined ? undefined : this.sourceColumn(row, label);
    if (!column || column.index < 0) return () => NO_TEXT;
    const idOf = this.textReader(row, column, (text) => (MEANS_HONEST.test(text) ? undefined : text));
    // The label is usually empty, so writers often leave it off the end of a row.
    return () => idOf(row.cells[column.index] ?? '');
  }

  private categoryReader(row: CsvRow, column: CsvColumn): (cell: string) => number {
    const commaDecimal = row.header.delimiter === ',' ? undefined : /^[+-]?\d*,\d+(e[+-]?\d+)?$/i;
    return this.textReader(row, column, (cell) => {
      const text = cell.replace(/^\u2212(?=\d)/, '-');
      return categoryText(commaDecimal?.test(text) ? text.replace(',', '.') : text);
    });
  }

  /** Makes a function that returns a cell's index in `texts`, or `NO_TEXT`. */
  private textReader(
    row: CsvRow,
    column: CsvColumn,
    normalise: (text: string) => string | undefined,
  ): (cell: string) => number {
    const ids = new Map<string, number>();
    const add = (cell: string): number => {
      if (cell.length > MAX_NAME_LENGTH)
        row.fail(column, `the cell is over ${MAX_NAME_LENGTH} characters long. Shorten it`);
      const text = meansEmpty(cell.trim()) ? undefined : normalise(cell.trim());
      const id = text === undefined ? NO_TEXT : this.textId(text, row, column);
      if (ids.size < MAX_CACHED_SPELLINGS) ids.set(detach(cell), id);
      return id;
    };
    return (cell) => ids.get(cell) ?? add(cell);
  }

  private textId(text: string, row: CsvRow, column: CsvColumn): number {
    const known = this.textIds.get(text);
    if (known !== undefined) return known;
    if (this.texts.length >= this.maxTexts) {
      const remedy = 'Declare a column of measurements as "number", and leave out one of ids or notes';
      row.fail(column, `the categories have over ${this.maxTexts} different values. ${remedy}`);
    }
    const id = this.texts.length;
    const copy = detach(text);
    this.texts.push(copy);
    this.textIds.set(copy, id);
    return id;
  }
}
