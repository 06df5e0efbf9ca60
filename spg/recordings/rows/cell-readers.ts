import type { Mapping } from '../../game/layout.generated.js';
import { type InputSpec, legalInput } from '../../game/layout.js';
import { type CsvColumn, type CsvRow, detach, meansEmpty } from '../csv/csv-row.js';
import { DerivedColumns, sourcesOf, timeOf } from '../mapping/columns.js';
import { categoryText } from '../recording.js';
import type { SetAsideCounter } from '../set-aside.js';
import { MAX_NAME_LENGTH } from './name-index.js';

/** What people write in a label's column in place of nothing. */
export const MEANS_HONEST =
  /^(0([.,]0+)?|false|no|none|honest|legit(imate)?|clean|fair|human|normal|benign|innocent|genuine|(no|non|not)[\s_-]?(cheat|hack)(s|er|ing)?)$/i;
export const NO_TEXT = -1;
/** The networks compute in 32-bit floats, for which a larger value is infinite. */
const MAX_VALUE = 3.4028235e38;

export interface ColumnReadSpec {
  name: string;
  isCategory?: boolean;
  isPosition?: boolean;
  /** Read as a time, and empty where it is none. Rows for one tick may differ in it. */
  isTime?: boolean;
  input?: InputSpec | undefined;
}

export interface ReadSpec {
  columns: ColumnReadSpec[];
  label?: string | undefined;
  corrected?: string | undefined;
  /** The recording's own, wanted or not. A file that has none of them is some other table. */
  positions: string[];
  mapping: Mapping;
  /** Without it, times stay as they are, in the place of ticks. */
  tickRate?: number | undefined;
}

function correctionReader(row: CsvRow, column: CsvColumn): () => number {
  return () => {
    // Like the label, it may be left off the end of a row.
    const value = row.cells[column.index] === undefined ? 0 : row.tryNumber(column);
    if (value === 1) return 1;
    if (value === 0 || Number.isNaN(value)) return 0;
    return row.fail(
      column,
      `${row.quote(column)} is neither 0 nor 1. Write 1 where the server set the state itself`,
    );
  };
}

/** Checks the wanted cells of a recording's rows, and gives each as a number. Text is its place in `texts`. */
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

  /** For each wanted column, and then the mark of a correction, what gives its value in the current row. */
  columnReaders(row: CsvRow): (() => number)[] {
    const { mapping } = this.spec;
    const derived = new DerivedColumns(row, mapping);
    const readers = this.spec.columns.map(({ name, isCategory, isTime, input }) => {
      const column = row.column(sourcesOf(name, mapping)[0]!);
      const read = derived.readerOf(name);
      if (isTime) return () => this.checked(timeOf(row, column, mapping) ?? NaN, row, column);
      if (!isCategory && read) return () => this.checked(read(), row, column, input);
      if (!isCategory) return () => this.checked(row.unboundedNumber(column), row, column, input);
      const category = this.categoryReader(row, column);
      return read
        ? () => category(String(this.checked(read(), row, column)))
        : () => category(row.cell(column));
    });
    const { corrected } = this.spec;
    return corrected === undefined
      ? readers
      : [...readers, correctionReader(row, row.column(sourcesOf(corrected, mapping)[0]!))];
  }

  private checked(value: number, row: CsvRow, column: CsvColumn, input?: InputSpec): number {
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
    const { label, mapping } = this.spec;
    const column = label === undefined ? undefined : row.column(sourcesOf(label, mapping)[0]!);
    if (!column || column.index < 0) return () => NO_TEXT;
    const idOf = this.textReader(row, column, (text) => (MEANS_HONEST.test(text) ? undefined : text));
    // Being empty so often, it is the cell that a writer leaves off the end of a row.
    return () => idOf(row.cells[column.index] ?? '');
  }

  private categoryReader(row: CsvRow, column: CsvColumn): (cell: string) => number {
    const commaNumber = row.header.delimiter === ',' ? undefined : /^[+-]?\d*,\d+(e[+-]?\d+)?$/i;
    return this.textReader(row, column, (cell) => {
      const text = cell.replace(/^\u2212(?=\d)/, '-');
      return categoryText(commaNumber?.test(text) ? text.replace(',', '.') : text);
    });
  }

  /** Gives a cell's place in `texts`. */
  private textReader(
    row: CsvRow,
    column: CsvColumn,
    spell: (text: string) => string | undefined,
  ): (cell: string) => number {
    const ids = new Map<string, number>();
    const add = (cell: string): number => {
      if (cell.length > MAX_NAME_LENGTH)
        row.fail(column, `the cell is over ${MAX_NAME_LENGTH} characters long. Shorten it`);
      const text = meansEmpty(cell.trim()) ? undefined : spell(cell.trim());
      const id = text === undefined ? NO_TEXT : this.textId(text, row, column);
      if (ids.size < 4096) ids.set(detach(cell), id);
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
    this.texts.push(detach(text));
    this.textIds.set(this.texts.at(-1)!, this.texts.length - 1);
    return this.texts.length - 1;
  }
}
