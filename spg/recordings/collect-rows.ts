import { InputError } from '../../aif/sdk/index.js';
import type { Mapping } from '../game/layout.generated.js';
import { type InputSpec, legalInput } from '../game/layout.js';
import { type CsvColumn, type CsvRow, detached, meansEmpty } from './csv-row.js';
import { DerivedColumns, sourcesOf, timeOf } from './mapping/columns.js';
import { RowKeys } from './mapping/row-keys.js';
import { categoryText } from './match.js';
import { MAX_NAME_LENGTH, Names } from './names.js';
import { RowStore } from './row-store.js';
import type { SetAside } from './set-aside.js';

export const RECORDING_LIMITS = {
  columns: 1000,
  /** Rows times columns, with the player, the tick and the label. A loaded match takes eight bytes for each. */
  cellsInMatch: 150_000_000,
  /** A player counts once for each of their matches. */
  players: 200_000,
  /** The different values of all categories and the label. */
  texts: 200_000,
  /** Rows past this much go to a scratch file. */
  memoryBytes: 32 * 1024 * 1024,
};
export type RecordingLimits = typeof RECORDING_LIMITS;

/**
 * A stored row starts with these, and goes on with the wanted columns and any mark of a correction. Text is stored as
 * its place in `texts`.
 */
export const [PLAYER, TICK, LABEL, FIRST_COLUMN] = [0, 1, 2, 3];

/** What people write in a label's column in place of nothing. */
export const MEANS_HONEST = /^(0([.,]0+)?|false|no|none|honest)$/i;
export const NO_TEXT = -1;
/** The networks compute in 32-bit floats, for which a larger value is infinite. */
const MAX_VALUE = 3.4028235e38;

export interface WantedColumn {
  name: string;
  isCategory?: boolean;
  isPosition?: boolean;
  /** Read as a time, and empty where it is none. */
  isTime?: boolean;
  input?: InputSpec | undefined;
}

export interface Wanted {
  columns: WantedColumn[];
  label?: string | undefined;
  corrected?: string | undefined;
  /** The recording's own, wanted or not. A file that has none of them is some other table. */
  positions: string[];
  mapping: Mapping;
  /** Without it, times stay as they are, in the place of ticks. */
  tickRate?: number | undefined;
}

export interface CollectedPlayer {
  name: string;
  /** Counted within the match. */
  id: number;
  rows: number;
  lastTick: number;
}

export interface CollectedMatch {
  name: string;
  id: number;
  rows: number;
  players: Names<CollectedPlayer>;
  playerCount: number;
  /** Each player's ticks came in rising order, so none is repeated. */
  isInOrder: boolean;
  /** The lowest and the highest of its ticks or times. */
  min: number;
  max: number;
  /** Its name is from a column, and not from a file's path. */
  isNamedInRows: boolean;
  /** Its rows have times, and not yet ticks. */
  hasTimes: boolean;
  /** The first of its rows in each file, counted from 0. */
  fileStarts: number[];
}

function correctionReader(row: CsvRow, column: CsvColumn): () => number {
  return () => {
    // Like the label, it may be left off the end of a row.
    const value = row.cells[column.place] === undefined ? 0 : row.tryNumber(column);
    if (value === 1) return 1;
    if (value === 0 || Number.isNaN(value)) return 0;
    return row.fail(
      column,
      `${row.quote(column)} is neither 0 nor 1. Write 1 where the server set the state itself`,
    );
  };
}

/** Checks rows, and keeps them by match. */
export class RowCollector {
  readonly store: RowStore;
  readonly matches = new Names<CollectedMatch>();
  readonly texts: string[] = [];
  private readonly textIds = new Map<string, number>();
  private readonly warned = new Set<string>();
  private readonly maxRows: number;
  private matchCount = 0;
  private playerCount = 0;

  constructor(
    readonly wanted: Wanted,
    private readonly limits: RecordingLimits,
    readonly setAside: SetAside,
    private readonly onWarning?: (message: string) => void,
  ) {
    const width = FIRST_COLUMN + wanted.columns.length;
    this.store = new RowStore(width + (wanted.corrected === undefined ? 0 : 1), limits.memoryBytes);
    this.maxRows = Math.floor(limits.cellsInMatch / width);
  }

  newMatchId(): number {
    return this.matchCount++;
  }

  countPlayers(added: number, place: string): void {
    if ((this.playerCount += added) <= this.limits.players) return;
    const remedy = 'Check that "match" and "player" hold names, or give a part of the recording';
    throw new InputError(
      `${place}: the matches have over ${this.limits.players} players between them. ${remedy}.`,
    );
  }

  /** For `readTable`, on the file at `path` within the recording. */
  readerOf(row: CsvRow, path: string, mapping: Mapping): () => void {
    const keys = new RowKeys(row, path, mapping);
    const label = this.labelReader(row, mapping);
    const cells = this.cellReaders(row, mapping);
    // A logger's own files may have events between the rows of play. In a plain recording such a row is a mistake.
    const mayHaveEvents = row.header.records !== undefined || Object.keys(mapping).length > 0;
    const inThisFile = new Set<CollectedMatch>();
    const { batch } = this.store;
    return () => {
      const [name, tick] = [keys.player(), keys.clock()];
      if (!Number.isFinite(tick) || name.trim() === '') {
        if (mayHaveEvents || Math.abs(tick) === Infinity) return this.setAside.add('noKey', row.placeOf());
        row.fail(
          name.trim() === '' ? keys.playerColumn : keys.clockColumn,
          'the cell is empty. Fill it in, or remove the row',
        );
      }
      const match = this.matches.get(keys.match()) ?? this.addMatch(row, keys);
      const player = match.players.get(name) ?? this.addPlayer(row, keys, match);
      if (!inThisFile.has(match)) {
        if (match.hasTimes !== keys.hasTimes)
          row.fail(
            keys.clockColumn,
            `match "${match.name}" has times in one file and ticks in another. Rename one`,
          );
        inThisFile.add(match);
        match.fileStarts.push(match.rows);
      }
      if (++match.rows > this.maxRows) {
        const remedy = 'Split it into shorter matches with the column "match"';
        row.fail(
          keys.matchColumn,
          `match "${match.name}" has over ${this.maxRows} rows, the most for this many columns. ${remedy}`,
        );
      }
      if (tick <= player.lastTick) match.isInOrder = false;
      if (tick < match.min) match.min = tick;
      if (tick > match.max) match.max = tick;
      player.lastTick = tick;
      player.rows++;
      const place = this.store.addRow(match.id);
      batch[PLAYER]![place] = player.id;
      batch[TICK]![place] = tick;
      batch[LABEL]![place] = label();
      for (let at = 0; at < cells.length; at++) batch[FIRST_COLUMN + at]![place] = cells[at]!();
    };
  }

  private cellReaders(row: CsvRow, mapping: Mapping): (() => number)[] {
    const derived = new DerivedColumns(row, mapping);
    const readers = this.wanted.columns.map(({ name, isCategory, isTime, input }) => {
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
    const { corrected } = this.wanted;
    return corrected === undefined
      ? readers
      : [...readers, correctionReader(row, row.column(sourcesOf(corrected, mapping)[0]!))];
  }

  private checked(value: number, row: CsvRow, column: CsvColumn, input?: InputSpec): number {
    if (Math.abs(value) > MAX_VALUE) {
      this.setAside.add('notFinite', row.placeOf(column));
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

  private warnOnce(row: CsvRow, column: CsvColumn, problem: string): void {
    if (this.warned.has(column.name)) return;
    this.warned.add(column.name);
    this.onWarning?.(row.describe(column, `${row.quote(column)} ${problem}`));
  }

  private addMatch(row: CsvRow, keys: RowKeys): CollectedMatch {
    const { matchColumn, namesMatch } = keys;
    if (!namesMatch && matchColumn.place >= 0 && !row.header.records)
      this.warnOnce(
        row,
        matchColumn,
        `names no match, so such rows count as match "${keys.path.match}". Fill the cells in`,
      );
    return this.matches.add(keys.match(), row, matchColumn, (name) => ({
      name,
      id: this.newMatchId(),
      rows: 0,
      players: new Names(),
      playerCount: 0,
      isInOrder: true,
      min: Infinity,
      max: -Infinity,
      isNamedInRows: namesMatch,
      hasTimes: keys.hasTimes,
      fileStarts: [],
    }));
  }

  private addPlayer(row: CsvRow, keys: RowKeys, match: CollectedMatch): CollectedPlayer {
    const column = keys.playerColumn;
    return match.players.add(keys.player(), row, column, (name) => {
      this.countPlayers(1, row.placeOf(column));
      return { name, id: match.playerCount++, rows: 0, lastTick: -Infinity };
    });
  }

  private labelReader(row: CsvRow, mapping: Mapping): () => number {
    const { label } = this.wanted;
    const column = label === undefined ? undefined : row.column(sourcesOf(label, mapping)[0]!);
    if (!column || column.place < 0) return () => NO_TEXT;
    const idOf = this.textReader(row, column, (text) => (MEANS_HONEST.test(text) ? undefined : text));
    // Being empty so often, it is the cell that a writer leaves off the end of a row.
    return () => idOf(row.cells[column.place] ?? '');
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
      if (ids.size < 4096) ids.set(detached(cell), id);
      return id;
    };
    return (cell) => ids.get(cell) ?? add(cell);
  }

  private textId(text: string, row: CsvRow, column: CsvColumn): number {
    const known = this.textIds.get(text);
    if (known !== undefined) return known;
    if (this.texts.length >= this.limits.texts) {
      const remedy = 'Declare a column of measurements as "number", and leave out one of ids or notes';
      row.fail(column, `the categories have over ${this.limits.texts} different values. ${remedy}`);
    }
    this.texts.push(detached(text));
    this.textIds.set(this.texts.at(-1)!, this.texts.length - 1);
    return this.texts.length - 1;
  }
}
