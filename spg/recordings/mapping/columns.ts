import type { Mapping } from '../../game/layout.generated.js';
import type { CsvColumn, CsvRow } from '../csv/csv-row.js';
import { parseNumber } from '../csv/parse-number.js';
import { angleOfQuaternion } from './quaternion.js';
import { parseSeconds, UNITS_PER_SECOND } from './time-cell.js';
import { angleOfTransform, TRANSFORM_PARTS } from './transform.js';
import { parseVector } from './vector-cell.js';

const QUATERNION_PARTS = 4;

/** The columns of the files from which a declared column is read. */
export function sourcesOf(name: string, { columns = {} }: Mapping): string[] {
  return Object.hasOwn(columns, name) ? [columns[name]!.from].flat() : [name];
}

/** The time in a cell, in the mapping's unit. It is NaN if the cell is empty, and undefined if it is not a time. */
export function timeOf(row: CsvRow, column: CsvColumn, { timeUnit = 's' }: Mapping): number | undefined {
  const seconds = row.cell(column).includes(':') ? parseSeconds(row.cell(column)) : undefined;
  return seconds === undefined ? row.tryNumber(column) : seconds * UNITS_PER_SECOND[timeUnit];
}

/** Reads the declared columns of one file that are parts of vectors, or angles of quaternions. */
export class DerivedColumns {
  /** The last vector parsed in each column of the file, since several declared columns come from one cell. */
  private readonly parsed: { cell: string; parts: number[] }[] = [];

  constructor(
    private readonly row: CsvRow,
    private readonly mapping: Mapping,
  ) {}

  /** Makes the function that reads a derived column from the current row. Returns undefined for a plain column. */
  readerOf(name: string): (() => number) | undefined {
    const { row, mapping } = this;
    const mapped =
      mapping.columns && Object.hasOwn(mapping.columns, name) ? mapping.columns[name]! : undefined;
    const sources = sourcesOf(name, mapping).map((source) => row.column(source));
    if (mapped?.angle && sources.length > 1)
      return () =>
        angleOfQuaternion(
          sources.map((source) => row.unboundedNumber(source)),
          mapped,
        );
    if (mapped?.angle)
      return () => {
        const parts = this.parts(sources[0]!, QUATERNION_PARTS);
        return parts.length === TRANSFORM_PARTS
          ? angleOfTransform(parts, mapped)
          : angleOfQuaternion(parts, mapped);
      };
    const part = mapped?.part;
    return part === undefined ? undefined : () => this.parts(sources[0]!, part + 1)[part] ?? NaN;
  }

  private parts(column: CsvColumn, count: number): number[] {
    const cell = this.row.cell(column);
    if (this.parsed[column.index]?.cell !== cell)
      this.parsed[column.index] = { cell, parts: parseVector(cell) ?? [] };
    const { parts } = this.parsed[column.index]!;
    if (parts.length >= count) return parts;
    // A cell that is empty or "inf" as a whole gives that value to every part.
    const whole = parseNumber(cell.trim()) ?? 0;
    if (!Number.isFinite(whole)) return Array<number>(QUATERNION_PARTS).fill(whole);
    const remedy = 'Write it like (1.5, 0, 2), or leave the cell empty';
    return this.row.fail(
      column,
      `${this.row.quote(column)} is not a vector of ${count} or more numbers. ${remedy}`,
    );
  }
}
