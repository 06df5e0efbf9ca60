import { InputError } from '../../../aif/sdk/index.js';
import { RECORDING_LIMITS } from '../collect-rows.js';
import { columnKey } from '../csv-header.js';
import { detached } from '../csv-row.js';
import { readCsv } from '../csv.js';
import { nameFault } from '../layout-file.js';
import { type ColumnFacts, MAX_COUNTED, measure, type Measures } from '../measure.js';
import { MAX_NAME_LENGTH } from '../names.js';
import {
  KEY_COLUMNS,
  readMatches,
  type ReadOptions,
  type SourceFile,
  watchedBytes,
} from '../read-matches.js';
import { looksLike } from './vocabulary.js';

/** With less text than this among measurements, the text is a mistake, and reading it as a number names the cell. */
const STRAY_TEXT_SHARE = 0.05;

export interface SurveyedColumn {
  name: string;
  isText: boolean;
  facts: ColumnFacts;
}

export interface Survey {
  measures: Measures;
  /** In the order of the header. Each can be read, or has the reason why not. */
  columns: (SurveyedColumn | { name: string; leftOut: string })[];
  label: string | undefined;
}

/** Enough of a column to tell whether it holds numbers or text. */
class Tally {
  files = 0;
  empty = 0;
  numbers = 0;
  texts = 0;
  /** The texts that have letters. The others may be numbers in a form that is not read, such as (4.50). */
  words = 0;
  hasFractions = false;
  isFreeText = false;
  private readonly spellings = new Set<string>();

  constructor(readonly name: string) {}

  add(cell: string, value: number | undefined): void {
    if (Number.isNaN(value)) this.empty++;
    else if (value === undefined) this.texts++;
    else this.numbers++;
    if (value === undefined && /\p{L}/u.test(cell)) this.words++;
    if (value !== undefined && value % 1) this.hasFractions = true;
    if (this.isFreeText || this.spellings.has(cell)) return;
    this.spellings.add(detached(cell));
    this.isFreeText = this.spellings.size > MAX_COUNTED || cell.length > MAX_NAME_LENGTH;
  }

  get isText(): boolean {
    const isMeasured =
      this.hasFractions || (this.isFreeText && this.numbers > this.texts) || looksLike(this.name, 'axis');
    return isMeasured ? this.words > this.numbers * STRAY_TEXT_SHARE : this.texts > 0;
  }

  whyLeftOut(files: number): string | undefined {
    if (looksLike(this.name, 'label'))
      return this.empty === 0
        ? 'named like a label, but never empty; a label is empty for honest play'
        : 'a second label';
    if (this.files < files) return 'some files do not have it';
    if (this.numbers + this.texts === 0) return 'every cell is empty';
    if (looksLike(this.name, 'bookkeeping')) return 'named like a clock, a row number or a note';
    return this.isText && this.isFreeText ? 'free text' : undefined;
  }
}

async function tallyColumns(files: SourceFile[], options: ReadOptions): Promise<Tally[]> {
  const tallies = new Map<string, Tally>();
  const bytesOf = watchedBytes(files, options);
  for (const file of files) {
    await readCsv(file.shownAs, bytesOf(file), KEY_COLUMNS, (row) => {
      const columns = row.names
        .filter((name) => !nameFault(name))
        .map((name) => {
          const tally = tallies.get(columnKey(name)) ?? new Tally(name);
          tallies.set(columnKey(name), tally);
          if (tallies.size > RECORDING_LIMITS.columns)
            throw new InputError(
              `${file.shownAs}: has over ${RECORDING_LIMITS.columns} columns. Leave some out.`,
            );
          tally.files++;
          return { column: row.column(name), tally };
        });
      return () => {
        for (const { column, tally } of columns) {
          if (column.place < row.cells.length) tally.add(row.cell(column), row.tryNumber(column));
          else tally.empty++;
        }
      };
    });
  }
  return [...tallies.values()];
}

/** Reads the files twice: to tell numbers from text, and then as a recording, to see how each column moves. */
export async function survey(name: string, files: SourceFile[], options: ReadOptions): Promise<Survey> {
  const half = (from: number): ReadOptions => ({
    ...options,
    onProgress: (share) => options.onProgress?.(from + share / 2),
  });
  const all = await tallyColumns(files, half(0));
  const label = all.find(
    (tally) => looksLike(tally.name, 'label') && (tally.empty > 0 || tally.files < files.length),
  );
  const tallies = all.filter((tally) => tally !== label);
  const usable = tallies.filter((tally) => !tally.whyLeftOut(files.length));
  const wanted = {
    columns: usable.map(({ name, isText }) => ({ name, isCategory: isText })),
    label: label?.name,
  };
  const recording = await readMatches(name, files, wanted, half(0.5));
  const measures = await measure(recording.matches).finally(() => recording.close());
  const columns = tallies.map((tally) => {
    const leftOut = tally.whyLeftOut(files.length);
    if (leftOut) return { name: tally.name, leftOut };
    return { name: tally.name, isText: tally.isText, facts: measures.columns[usable.indexOf(tally)]! };
  });
  return { measures, columns, label: label?.name };
}
