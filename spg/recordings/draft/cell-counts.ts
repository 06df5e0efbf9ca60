// The first pass of drafting. It counts the kinds of cell in each column, to tell numbers from text and find the
// label.
import { InputError } from '../../../aif/sdk/index.js';
import { columnNameError } from '../../game/check-layout.js';
import { columnKey } from '../../game/column-names.js';
import { type CsvColumn, type CsvRow, detach } from '../csv/csv-row.js';
import { meansEmpty } from '../csv/parse-number.js';
import { sourcesOf } from '../mapping/columns.js';
import { keyColumns } from '../mapping/row-keys.js';
import { MEANS_HONEST } from '../rows/cell-readers.js';
import { RECORDING_LIMITS } from '../rows/row-collector.js';

import { MAX_NAME_LENGTH } from '../rows/name-index.js';
import { catchMissingColumns, readMapped } from '../rows/read-files.js';
import { BlankLineLimit, SetAsideCounter } from '../set-aside.js';
import { MAX_DISTINCT } from '../statistics.js';
import type { SourceFile } from '../tables/read-table.js';
import type { MappingDraft } from './draft-mapping.js';
import { looksLike, rankOf } from './vocabulary.js';

/**
 * If a column of measurements has less text than this, the text is a mistake. The column is then read as numbers, so
 * that the error names the cell.
 */
const STRAY_TEXT_SHARE = 0.05;

/** "weapon_id" and "map_name" say what is played, and not who plays it. */
function isNamedLikeId(name: string): boolean {
  const isGameContent =
    looksLike(name, 'setting', 'behaviour', 'rules') || (looksLike(name, 'vehicle') && /name$/i.test(name));
  const isKey = rankOf(name, 'player') >= 0 || rankOf(name, 'match') >= 0;
  return !isGameContent && (isKey || looksLike(name, 'id'));
}

/** How many cells of one column are empty, numbers and text. */
export class CellCounts {
  /** How many files have the column. */
  files = 0;
  empty = 0;
  numbers = 0;
  texts = 0;
  /** How many of the texts have letters. The others may be numbers in a form that is not read, such as (4.50). */
  words = 0;
  /** How many cells would mean honest play in a label, and how many are 1. */
  honest = 0;
  ones = 0;
  hasFractions = false;
  /** Whether the column has too many distinct values, or too long a one, to be a category. */
  isFreeText = false;
  firstText: string | undefined;
  private readonly spellings = new Set<string>();

  constructor(readonly name: string) {}

  get isZeroOrOne(): boolean {
    return this.texts === 0 && this.numbers <= this.honest + this.ones;
  }

  private get isNamedLikeLabel(): boolean {
    return looksLike(this.name, 'label', 'weakLabel');
  }

  /** Whether all the values are words such as "cheater" and "legit". */
  private get namesCheats(): boolean {
    const cheatMarks = [...this.spellings].filter(
      (cell) => !meansEmpty(cell.trim()) && !MEANS_HONEST.test(cell.trim()),
    );
    return (
      !this.isFreeText &&
      cheatMarks.length > 0 &&
      cheatMarks.every((cell) => looksLike(cell, 'label', 'weakLabel'))
    );
  }

  isLabel(totalFiles: number): boolean {
    const hasHonestPlay = this.empty + this.honest > 0 || this.files < totalFiles;
    if (this.namesCheats) return hasHonestPlay || this.isNamedLikeLabel;
    return this.isNamedLikeLabel && !this.hasFractions && (hasHonestPlay || this.isZeroOrOne);
  }

  /** `value` is the cell as a number, which is NaN if it is empty and undefined if it is text. */
  add(cell: string, value: number | undefined): void {
    if (Number.isNaN(value)) this.empty++;
    else if (value === undefined) this.texts++;
    else this.numbers++;
    if (value === undefined && /\p{L}/u.test(cell)) this.words++;
    if (value === 0 || (value === undefined && MEANS_HONEST.test(cell.trim()))) this.honest++;
    if (value === undefined) this.firstText ??= detach(cell.slice(0, 60));
    if (value === 1) this.ones++;
    if (value !== undefined && value % 1) this.hasFractions = true;
    if (this.isFreeText || this.spellings.has(cell)) return;
    this.spellings.add(detach(cell));
    this.isFreeText = this.spellings.size > MAX_DISTINCT || cell.length > MAX_NAME_LENGTH;
  }

  get isText(): boolean {
    const isMeasurement =
      this.hasFractions || (this.isFreeText && this.numbers > this.texts) || looksLike(this.name, 'axis');
    return isMeasurement ? this.words > this.numbers * STRAY_TEXT_SHARE : this.texts > 0;
  }

  reasonToLeaveOut(totalFiles: number): string | undefined {
    if (this.isLabel(totalFiles)) return 'a second label';
    if (this.isNamedLikeLabel) return 'named like a label, but never empty or 0, as one is for honest play';
    if (looksLike(this.name, 'honestLabel') && this.isZeroOrOne)
      return 'marks honest play, and a label must mark the cheats';
    if (this.files < totalFiles) return 'some files do not have it';
    if (this.numbers + this.texts === 0) return 'every cell is empty';
    const isClock =
      this.name.length > 1 && (rankOf(this.name, 'time') >= 0 || rankOf(this.name, 'tick') >= 0);
    if (isClock || looksLike(this.name, 'bookkeeping')) return 'named like a clock, a row number or a note';
    if (isNamedLikeId(this.name)) return 'named like an id or a name, which is never a feature';
    return this.isText && this.isFreeText ? 'free text' : undefined;
  }
}

/** The keys of the columns that the mapping uses, as key columns or as the sources of derived ones. */
function mappedKeys({ mapping }: MappingDraft): Set<string> {
  const sources = Object.keys(mapping.columns ?? {}).flatMap((name) => sourcesOf(name, mapping));
  return new Set([...keyColumns(mapping).required, ...sources].map(columnKey));
}

/** Counts the cells of each column over several files. */
class CellCounter {
  /** The counts are in the order of the header, where a derived column takes its source's place. */
  readonly countsByKey = new Map<string, CellCounts>();
  /** How many of the files hold play. */
  files = 0;
  private readonly mappedKeys: Set<string>;

  constructor(private readonly draft: MappingDraft) {
    this.mappedKeys = mappedKeys(draft);
  }

  rowHandler(row: CsvRow): () => void {
    const { positions } = this.draft;
    const isOtherTable = positions.length > 0 && positions.every((name) => row.column(name).index < 0);
    if (isOtherTable) return () => undefined;
    this.files++;
    const columns = row.names.flatMap((name) => this.addColumn(row, name));
    let knownNames = row.names.length;
    return () => {
      // In JSON Lines a key may first appear in any row, and was then empty in the rows before.
      while (knownNames < row.names.length) {
        for (const added of this.addColumn(row, row.names[knownNames++]!)) {
          added.counts.empty++;
          columns.push(added);
        }
      }
      for (const { column, counts } of columns) {
        if (column.index < row.cells.length) counts.add(row.cell(column), row.tryNumber(column));
        else counts.empty++;
      }
    };
  }

  /** Registers one column of a file and those derived from it. Returns the column if its cells are to be counted. */
  private addColumn(row: CsvRow, name: string): { column: CsvColumn; counts: CellCounts }[] {
    const { mapping } = this.draft;
    for (const derived of Object.keys(mapping.columns ?? {})) {
      // A derived column is numeric. Its cells are checked later, when the files are read as a recording.
      if (columnKey(sourcesOf(derived, mapping)[0]!) === columnKey(name))
        this.register(row, derived).numbers++;
    }
    if (columnNameError(name) || this.mappedKeys.has(columnKey(name))) return [];
    return [{ column: row.column(name), counts: this.register(row, name) }];
  }

  /** Notes that this file has a column, and returns the column's counts. */
  private register(row: CsvRow, name: string): CellCounts {
    const counts = this.countsByKey.get(columnKey(name)) ?? new CellCounts(name);
    this.countsByKey.set(columnKey(name), counts);
    if (this.countsByKey.size > RECORDING_LIMITS.columns)
      throw new InputError(`${row.file}: has over ${RECORDING_LIMITS.columns} columns. Leave some out.`);
    counts.files++;
    return counts;
  }
}

/** Returns the counts of each column in the order of the header, and the number of files that hold play. */
export async function countCells(
  files: SourceFile[],
  draft: MappingDraft,
): Promise<{ columns: CellCounts[]; files: number }> {
  const { mapping } = draft;
  const counter = new CellCounter(draft);
  const context = { blankLines: new BlankLineLimit(), setAside: new SetAsideCounter() };
  const keys = { required: keyColumns(mapping).required };
  for (const file of files)
    await catchMissingColumns(readMapped(file, mapping, keys, (row) => counter.rowHandler(row), context));
  return { columns: [...counter.countsByKey.values()], files: counter.files };
}
