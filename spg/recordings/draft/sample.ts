import { InputError } from '../../../aif/sdk/index.js';
import type { Mapping } from '../../game/layout.generated.js';
import { MissingColumnsError } from '../csv/csv-header.js';
import type { CsvRow } from '../csv/csv-row.js';
import { timeOf } from '../mapping/columns.js';
import { parseVector } from '../mapping/vector-cell.js';
import { readMapped } from '../rows/read-files.js';
import { BlankLineLimit, SetAsideCounter } from '../set-aside.js';
import type { SourceFile } from '../tables/read-table.js';
import { looksLike, stemOf } from './vocabulary.js';

const MAX_SAMPLE = { rows: 40_000, cells: 1_000_000 };
const FILES_TRIED = 20;
const CELLS_TRIED_AS_VECTORS = 200;

/** The first rows of one column. */
export class SampledColumn {
  private cachedValues: number[] | undefined;

  constructor(
    readonly name: string,
    /** The column's cell in the row of units, or an empty string. */
    readonly unit: string,
    readonly cells: string[],
    private readonly parseValues: () => number[],
  ) {}

  /** The cells as numbers, with timestamps in seconds. Any other cell is NaN. */
  get values(): number[] {
    return (this.cachedValues ??= this.parseValues());
  }

  get filled(): string[] {
    return this.cells.filter((cell) => cell !== '');
  }

  get isNumeric(): boolean {
    return this.values.filter(Number.isFinite).length > this.filled.length / 2;
  }

  get hasFractions(): boolean {
    return this.values.some((value) => Math.abs(value % 1) > 0);
  }

  /** Each cell's parts, if most cells are vectors. */
  vectors(): (number[] | undefined)[] | undefined {
    const first = this.filled.slice(0, CELLS_TRIED_AS_VECTORS);
    const isVector = !this.isNumeric && first.filter((cell) => parseVector(cell)).length > first.length / 2;
    return isVector ? this.cells.map(parseVector) : undefined;
  }
}

/** The start of one file, from which a mapping is drafted. */
export interface FileSample {
  file: SourceFile;
  /** The header's names, including empty ones. */
  header: string[];
  columns: SampledColumn[];
}

function columnsOf(row: CsvRow, rows: string[][]): SampledColumn[] {
  return row.names.flatMap((name, index) => {
    if (name === '') return [];
    const cells = rows.map((rowCells) => rowCells[index]?.trim() ?? '');
    // The cells are parsed through the file's row, which knows the file's decimal mark.
    const parseValues = (): number[] =>
      cells.map((cell) => {
        row.cells = [cell];
        return timeOf(row, { name, index: 0 }, {}) ?? NaN;
      });
    return [new SampledColumn(name, row.units[index]?.trim() ?? '', cells, parseValues)];
  });
}

export async function sampleFile(file: SourceFile, mapping: Mapping = {}): Promise<FileSample> {
  const rows: string[][] = [];
  // A row handler can stop the reader only by throwing.
  const sampleIsFull = new Error('The sample is full.');
  let table: CsvRow | undefined;
  const createHandler = (row: CsvRow) => {
    table = row;
    return (): void => {
      rows.push(row.cells);
      if (rows.length >= Math.min(MAX_SAMPLE.rows, MAX_SAMPLE.cells / row.names.length)) throw sampleIsFull;
    };
  };
  await readMapped(file, mapping, { required: [] }, createHandler, {
    blankLines: new BlankLineLimit(),
    setAside: new SetAsideCounter(),
  }).catch((error: unknown) => {
    if (error !== sampleIsFull) throw error;
  });
  return {
    file,
    header: table?.names ?? [],
    columns: table && rows.length > 0 ? columnsOf(table, rows) : [],
  };
}

/** Samples a file, or returns the error of one that has no header. */
export async function trySampleFile(file: SourceFile): Promise<FileSample | MissingColumnsError> {
  return sampleFile(file).catch((error: unknown) => {
    if (error instanceof MissingColumnsError) return error;
    throw error;
  });
}

/** The columns that are named like a position: its coordinates, or a vector. */
export function namedLikePosition({ columns }: FileSample): SampledColumn[] {
  return columns.filter((column) => {
    const stem = stemOf(column.name);
    return stem === undefined
      ? looksLike(column.name, 'position') && column.vectors()
      : looksLike(stem, 'position');
  });
}

/** Samples the largest file that has a position, since other tables may lie beside those of play. */
export async function sampleMainFile(name: string, files: SourceFile[]): Promise<FileSample> {
  let largest: FileSample | undefined;
  let firstError: Error | undefined;
  for (const file of files.toSorted((a, b) => b.size - a.size).slice(0, FILES_TRIED)) {
    const sample = await trySampleFile(file);
    if (sample instanceof MissingColumnsError) {
      firstError ??= sample;
      continue;
    }
    if (sample.columns.length === 0) continue;
    if (namedLikePosition(sample).length > 0) return sample;
    largest ??= sample;
  }
  if (largest) return largest;
  throw firstError ?? new InputError(`${name}: holds no rows. Give files with a header and rows of play.`);
}
