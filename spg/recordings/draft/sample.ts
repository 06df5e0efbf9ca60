import { InputError } from '../../../aif/sdk/index.js';
import type { Mapping } from '../../game/layout.generated.js';
import type { CsvRow } from '../csv/csv-row.js';
import { timeOf } from '../mapping/columns.js';
import { parseVector } from '../mapping/vector-cell.js';
import { catchMissingColumns, readMapped } from '../rows/read-files.js';
import { BlankLineLimit, SetAsideCounter } from '../set-aside.js';
import type { SourceFile } from '../tables/read-table.js';
import { looksLike, stemOf } from './vocabulary.js';

const SAMPLE = { rows: 40_000, cells: 1_000_000 };
const FILES_TRIED = 20;

/** The first rows of one column. */
export class SampledColumn {
  private parsed: number[] | undefined;

  constructor(
    readonly name: string,
    /** Its cell in a row of units. */
    readonly unit: string,
    readonly cells: string[],
    private readonly read: () => number[],
  ) {}

  /** Numbers, and the seconds in timestamps. Any other cell is NaN. */
  get values(): number[] {
    return (this.parsed ??= this.read());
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
    const first = this.filled.slice(0, 200);
    const isVector = !this.isNumeric && first.filter((cell) => parseVector(cell)).length > first.length / 2;
    return isVector ? this.cells.map(parseVector) : undefined;
  }
}

/** The start of one file, from which a mapping is drafted. */
export interface FileSample {
  file: SourceFile;
  /** With the empty ones. */
  header: string[];
  columns: SampledColumn[];
}

function columnsOf(row: CsvRow, rows: string[][]): SampledColumn[] {
  return row.names.flatMap((name, place) => {
    if (name === '') return [];
    const cells = rows.map((own) => own[place]?.trim() ?? '');
    const read = (): number[] =>
      cells.map((cell) => {
        row.cells = [cell];
        return timeOf(row, { name, index: 0 }, {}) ?? NaN;
      });
    return [new SampledColumn(name, row.units[place]?.trim() ?? '', cells, read)];
  });
}

export async function sampleFile(file: SourceFile, mapping: Mapping = {}): Promise<FileSample> {
  const rows: string[][] = [];
  const enough = new Error('The sample is full.');
  let table: CsvRow | undefined;
  const start = (row: CsvRow) => {
    table = row;
    return (): void => {
      if (rows.push(row.cells) >= Math.min(SAMPLE.rows, SAMPLE.cells / row.names.length)) throw enough;
    };
  };
  await readMapped(file, mapping, { required: [] }, start, {
    blankLines: new BlankLineLimit(),
    setAside: new SetAsideCounter(),
  }).catch((error: unknown) => {
    if (error !== enough) throw error;
  });
  return {
    file,
    header: table?.names ?? [],
    columns: table && rows.length > 0 ? columnsOf(table, rows) : [],
  };
}

/** The columns that are named like a position: its coordinates, or a vector. */
export function namedLikePosition({ columns }: FileSample): SampledColumn[] {
  return columns.filter((column) => {
    const stem = stemOf(column.name);
    return stem === undefined
      ? looksLike(column.name, 'place') && column.vectors()
      : looksLike(stem, 'place');
  });
}

/** A sample of the largest file that has a position, since other tables may lie beside those of play. */
export async function sampleMainFile(name: string, files: SourceFile[]): Promise<FileSample> {
  let largest: FileSample | undefined;
  let fault: Error | undefined;
  for (const file of files.toSorted((a, b) => b.size - a.size).slice(0, FILES_TRIED)) {
    let sample: FileSample | undefined;
    const missing = await catchMissingColumns(sampleFile(file).then((taken) => void (sample = taken)));
    fault ??= missing;
    if (!sample || sample.columns.length === 0) continue;
    if (namedLikePosition(sample).length > 0) return sample;
    largest ??= sample;
  }
  if (largest) return largest;
  throw fault ?? new InputError(`${name}: holds no rows. Give files with a header and rows of play.`);
}
