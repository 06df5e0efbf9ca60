import { type InputSpec, legalInput } from '../game/layout.js';
import { type CsvColumn, type CsvRow, detached, meansEmpty } from './csv-row.js';
import { categoryText } from './match.js';
import { MAX_NAME_LENGTH, Names } from './names.js';
import { RowStore } from './row-store.js';

export const RECORDING_LIMITS = {
  columns: 1000,
  /** Rows times columns, with the player, the tick and the label. A loaded match takes four bytes for each. */
  cellsInMatch: 150_000_000,
  /** A player counts once for each of their matches. */
  players: 200_000,
  /** The different values of all categories and the label. */
  texts: 200_000,
  /** Rows past this much go to a scratch file. */
  memoryBytes: 32 * 1024 * 1024,
};
export type RecordingLimits = typeof RECORDING_LIMITS;

/** A stored row starts with these, and goes on with the wanted columns. Text is stored as its place in `texts`. */
export const [PLAYER, TICK, LABEL, FIRST_COLUMN] = [0, 1, 2, 3];

/** What people write in a label's column in place of nothing. */
const MEANS_HONEST = /^(0([.,]0+)?|false|no|none|honest)$/i;
export const NO_TEXT = -1;

export interface WantedColumn {
  name: string;
  isCategory?: boolean;
  input?: InputSpec | undefined;
}

export interface Wanted {
  columns: WantedColumn[];
  label?: string | undefined;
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
    private readonly onWarning?: (message: string) => void,
  ) {
    const width = FIRST_COLUMN + wanted.columns.length;
    this.store = new RowStore(width, limits.memoryBytes);
    this.maxRows = Math.floor(limits.cellsInMatch / width);
  }

  /** For `readCsv`. Rows that name no match belong to `fileMatch`. */
  readerOf(row: CsvRow, fileMatch: string): () => void {
    const [matchColumn, playerColumn, tickColumn] = [
      row.column('match'),
      row.column('player'),
      row.column('tick'),
    ];
    const label = this.labelReader(row);
    const columns = this.wanted.columns.map(({ name, isCategory, input }) => {
      const column = row.column(name);
      const category = isCategory ? this.categoryReader(row, column) : undefined;
      return { column, category, input };
    });
    const { batch } = this.store;
    return () => {
      const match =
        this.matches.get(row.cell(matchColumn) || fileMatch) ?? this.addMatch(row, matchColumn, fileMatch);
      const player = match.players.get(row.cell(playerColumn)) ?? this.addPlayer(row, playerColumn, match);
      const tick = row.requiredNumber(tickColumn);
      if (!Number.isSafeInteger(tick))
        row.fail(
          tickColumn,
          `${row.cell(tickColumn).trim().slice(0, 40)} is not a whole number of at most 15 digits. Write it like 1234`,
        );
      if (++match.rows > this.maxRows) {
        const remedy = 'Split it into shorter matches with the column "match"';
        row.fail(
          matchColumn,
          `match "${match.name}" has over ${this.maxRows} rows, the most for this many columns. ${remedy}`,
        );
      }
      if (tick <= player.lastTick) match.isInOrder = false;
      player.lastTick = tick;
      player.rows++;
      const place = this.store.addRow(match.id);
      batch[PLAYER]![place] = player.id;
      batch[TICK]![place] = tick;
      batch[LABEL]![place] = label();
      for (let at = 0; at < columns.length; at++) {
        const { column, category, input } = columns[at]!;
        batch[FIRST_COLUMN + at]![place] = category
          ? category(row.cell(column))
          : this.number(row, column, input);
      }
    };
  }

  private number(row: CsvRow, column: CsvColumn, input: InputSpec | undefined): number {
    const value = row.number(column) + 0;
    if (Math.abs(Math.fround(value)) === Infinity)
      row.fail(column, `${row.quote(column)} is too large. Keep it within 3e38, or leave the cell empty`);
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

  private addMatch(row: CsvRow, column: CsvColumn, fileMatch: string): CollectedMatch {
    const isNamed = row.cell(column).trim() !== '';
    if (!isNamed && column.place >= 0)
      this.warnOnce(
        row,
        column,
        `names no match, so such rows count as match "${fileMatch}". Fill the cells in`,
      );
    return this.matches.add(isNamed ? row.cell(column) : fileMatch, row, column, (name) => {
      return { name, id: this.matchCount++, rows: 0, players: new Names(), playerCount: 0, isInOrder: true };
    });
  }

  private addPlayer(row: CsvRow, column: CsvColumn, match: CollectedMatch): CollectedPlayer {
    if (row.cell(column).trim() === '') row.fail(column, 'the cell is empty. Fill it in, or remove the row');
    return match.players.add(row.cell(column), row, column, (name) => {
      if (++this.playerCount > this.limits.players) {
        const remedy = 'Check that "match" and "player" hold names, or give a part of the recording';
        row.fail(column, `the matches have over ${this.limits.players} players between them. ${remedy}`);
      }
      return { name, id: match.playerCount++, rows: 0, lastTick: -Infinity };
    });
  }

  private labelReader(row: CsvRow): () => number {
    const column = this.wanted.label === undefined ? undefined : row.column(this.wanted.label);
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
