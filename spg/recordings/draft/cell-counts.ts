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
import type { SourceFile } from '../tables/read-table.js';
import type { MappingDraft } from './draft-mapping.js';
import { looksLike, rankOf } from './vocabulary.js';
import { MAX_DISTINCT } from '../statistics.js';

/** With less text than this among measurements, the text is a mistake, and reading it as a number names the cell. */
const STRAY_TEXT_SHARE = 0.05;

/** "weapon_id" and "map_name" say what is played, and not who plays it. */
function isNamedLikeId(name: string): boolean {
  const isKind =
    (['setting', 'behaviour', 'rules'] as const).some((kind) => looksLike(name, kind)) ||
    (looksLike(name, 'vehicle') && /name$/i.test(name));
  const isKey = rankOf(name, 'player') >= 0 || rankOf(name, 'match') >= 0;
  return !isKind && (isKey || looksLike(name, 'id'));
}

/** Enough of a column to tell whether it holds numbers or text. */
class CellCounts {
  files = 0;
  empty = 0;
  numbers = 0;
  texts = 0;
  /** The texts that have letters. The others may be numbers in a form that is not read, such as (4.50). */
  words = 0;
  /** The cells that would mean honest play in a label, and those that are 1. */
  honest = 0;
  ones = 0;
  hasFractions = false;
  isFreeText = false;
  firstText: string | undefined;
  private readonly spellings = new Set<string>();

  constructor(readonly name: string) {}

  get isZeroOrOne(): boolean {
    return this.texts === 0 && this.numbers <= this.honest + this.ones;
  }

  private get isNamedLikeLabel(): boolean {
    return looksLike(this.name, 'label') || looksLike(this.name, 'verdict');
  }

  /** Whether it says things like "cheater" and "legit", and nothing else. */
  private get namesCheats(): boolean {
    const marks = [...this.spellings].filter(
      (cell) => !meansEmpty(cell.trim()) && !MEANS_HONEST.test(cell.trim()),
    );
    return (
      !this.isFreeText &&
      marks.length > 0 &&
      marks.every((cell) => looksLike(cell, 'label') || looksLike(cell, 'verdict'))
    );
  }

  isLabel(files: number): boolean {
    const hasHonestPlay = this.empty + this.honest > 0 || this.files < files;
    if (this.namesCheats) return hasHonestPlay || this.isNamedLikeLabel;
    return this.isNamedLikeLabel && !this.hasFractions && (hasHonestPlay || this.isZeroOrOne);
  }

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
    const isMeasured =
      this.hasFractions || (this.isFreeText && this.numbers > this.texts) || looksLike(this.name, 'axis');
    return isMeasured ? this.words > this.numbers * STRAY_TEXT_SHARE : this.texts > 0;
  }

  whyLeftOut(files: number): string | undefined {
    if (this.isLabel(files)) return 'a second label';
    if (this.isNamedLikeLabel) return 'named like a label, but never empty or 0, as one is for honest play';
    if (looksLike(this.name, 'innocence') && this.isZeroOrOne)
      return 'marks honest play, and a label must mark the cheats';
    if (this.files < files) return 'some files do not have it';
    if (this.numbers + this.texts === 0) return 'every cell is empty';
    const isClock =
      this.name.length > 1 && (rankOf(this.name, 'time') >= 0 || rankOf(this.name, 'tick') >= 0);
    if (isClock || looksLike(this.name, 'bookkeeping')) return 'named like a clock, a row number or a note';
    if (isNamedLikeId(this.name)) return 'named like an id or a name, which is never a feature';
    return this.isText && this.isFreeText ? 'free text' : undefined;
  }
}

/** The keys of the columns that the mapping has used up. */
function mappedKeys({ mapping }: MappingDraft): Set<string> {
  const sources = Object.keys(mapping.columns ?? {}).flatMap((name) => sourcesOf(name, mapping));
  return new Set([...keyColumns(mapping).required, ...sources].map(columnKey));
}

/** In the order of the header, with a column that the mapping makes in the place of its source. */
export async function countCells(
  files: SourceFile[],
  draft: MappingDraft,
): Promise<{ tallies: CellCounts[]; files: number }> {
  const { mapping, positions } = draft;
  const [tallies, used] = [new Map<string, CellCounts>(), mappedKeys(draft)];
  const derived = Object.keys(mapping.columns ?? {});
  const tallyOf = (name: string, row: CsvRow): CellCounts => {
    const tally = tallies.get(columnKey(name)) ?? new CellCounts(name);
    tallies.set(columnKey(name), tally);
    if (tallies.size > RECORDING_LIMITS.columns)
      throw new InputError(`${row.file}: has over ${RECORDING_LIMITS.columns} columns. Leave some out.`);
    tally.files++;
    return tally;
  };
  let tables = 0;
  const start = (row: CsvRow): (() => void) => {
    if (positions.length > 0 && positions.every((name) => row.column(name).index < 0)) return () => undefined;
    tables++;
    const columns: { column: CsvColumn; tally: CellCounts }[] = [];
    let known = 0;
    const addColumns = (): void => {
      for (; known < row.names.length; known++) {
        const name = row.names[known]!;
        // Reading them as a recording checks their cells.
        for (const made of derived.filter(
          (each) => columnKey(sourcesOf(each, mapping)[0]!) === columnKey(name),
        ))
          tallyOf(made, row).numbers++;
        if (!columnNameError(name) && !used.has(columnKey(name)))
          columns.push({ column: row.column(name), tally: tallyOf(name, row) });
      }
    };
    addColumns();
    return () => {
      // In JSON Lines a key may first come in any row.
      if (known < row.names.length) {
        const added = columns.length;
        addColumns();
        for (const { tally } of columns.slice(added)) tally.empty++;
      }
      for (const { column, tally } of columns) {
        if (column.index < row.cells.length) tally.add(row.cell(column), row.tryNumber(column));
        else tally.empty++;
      }
    };
  };
  const context = { blankLines: new BlankLineLimit(), setAside: new SetAsideCounter() };
  const keys = { required: keyColumns(mapping).required };
  for (const file of files) await catchMissingColumns(readMapped(file, mapping, keys, start, context));
  return { tallies: [...tallies.values()], files: tables };
}
