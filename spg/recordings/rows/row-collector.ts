import { InputError } from '../../../aif/sdk/index.js';
import { type CsvRow, EMPTY_CELL } from '../csv/csv-row.js';
import { RowKeys } from '../mapping/row-keys.js';
import type { SetAsideCounter } from '../set-aside.js';
import { CellReaders, type ReadSpec } from './cell-readers.js';
import { NameIndex } from './name-index.js';
import { RowStore } from './row-store.js';

export const RECORDING_LIMITS = {
  columns: 1000,
  /** The limit on rows times columns, counting the player, the tick and the label. A loaded cell takes eight bytes. */
  cellsInMatch: 150_000_000,
  /** A player counts once for each of their matches. */
  players: 200_000,
  /** The limit on the distinct values of all the categories and the label. */
  texts: 200_000,
  /** Rows beyond this many bytes are spilled to disk. */
  memoryBytes: 32 * 1024 * 1024,
};
export type RecordingLimits = typeof RECORDING_LIMITS;

/**
 * The column indexes of a stored row. The spec's columns start at `FIRST_COLUMN`, and any mark of a correction
 * follows them. Text is stored as its index in `cells.texts`.
 */
export const PLAYER = 0;
export const TICK = 1;
export const LABEL = 2;
export const FIRST_COLUMN = 3;

export interface CollectedPlayer {
  name: string;
  /** The player's number within the match, from 0. */
  id: number;
  rows: number;
  lastTick: number;
}

export interface CollectedMatch {
  name: string;
  id: number;
  rows: number;
  players: NameIndex<CollectedPlayer>;
  playerCount: number;
  /** Whether each player's ticks came in rising order, so that none is repeated. */
  isInOrder: boolean;
  /** The range of the match's ticks or times. */
  min: number;
  max: number;
  /** Whether the match's name comes from a column, and not from a file's path. */
  isNamedInRows: boolean;
  /** For each file, the index of the match's first row in that file, among all its rows. */
  fileStarts: number[];
}

function countRow(match: CollectedMatch, player: CollectedPlayer, tick: number): void {
  match.rows++;
  if (tick <= player.lastTick) match.isInOrder = false;
  if (tick < match.min) match.min = tick;
  if (tick > match.max) match.max = tick;
  player.rows++;
  player.lastTick = tick;
}

/** The first pass over a recording: it validates each row, and stores it with its match. */
export class RowCollector {
  readonly store: RowStore;
  readonly matches = new NameIndex<CollectedMatch>();
  readonly cells: CellReaders;
  private readonly maxRows: number;
  private matchCount = 0;
  private playerCount = 0;

  constructor(
    readonly spec: ReadSpec,
    private readonly limits: RecordingLimits,
    readonly setAside: SetAsideCounter,
    onWarning?: (message: string) => void,
  ) {
    const width = FIRST_COLUMN + spec.columns.length;
    this.store = new RowStore(width + (spec.corrected === undefined ? 0 : 1), limits.memoryBytes);
    this.cells = new CellReaders(spec, limits.texts, setAside, onWarning);
    this.maxRows = Math.floor(limits.cellsInMatch / width);
  }

  newMatchId(): number {
    return this.matchCount++;
  }

  countPlayers(added: number, place: string): void {
    this.playerCount += added;
    if (this.playerCount <= this.limits.players) return;
    const remedy = 'Check that "match" and "player" hold names, or give a part of the recording';
    throw new InputError(
      `${place}: the matches have over ${this.limits.players} players between them. ${remedy}.`,
    );
  }

  /** Makes the row handler for `readTable`, for the file at `path` within the recording. */
  rowHandler(row: CsvRow, path: string): () => void {
    const { mapping } = this.spec;
    const keys = new RowKeys(row, path, mapping);
    const readLabel = this.cells.labelReader(row);
    const readers = this.cells.columnReaders(row);
    // A logger's own files may have events between the rows of play. In a plain recording such a row is a mistake.
    const mayHaveEvents = row.header.records !== undefined || Object.keys(mapping).length > 0;
    const matchesInFile = new Set<CollectedMatch>();
    const { batch } = this.store;
    return () => {
      const name = keys.player();
      const tick = keys.clock();
      const hasPlayer = name.trim() !== '';
      if (!hasPlayer || !Number.isFinite(tick)) {
        if (mayHaveEvents || Math.abs(tick) === Infinity) return this.setAside.add('noKey', row.locate());
        row.fail(hasPlayer ? keys.clockColumn : keys.playerColumn, EMPTY_CELL);
      }
      const match = this.matches.get(keys.match()) ?? this.addMatch(row, keys);
      const player = match.players.get(name) ?? this.addPlayer(row, keys, match);
      if (!matchesInFile.has(match)) {
        matchesInFile.add(match);
        match.fileStarts.push(match.rows);
      }
      countRow(match, player, tick);
      if (match.rows > this.maxRows) this.failAsTooLong(row, keys, match);

      const batchRow = this.store.addRow(match.id);
      batch[PLAYER]![batchRow] = player.id;
      batch[TICK]![batchRow] = tick;
      batch[LABEL]![batchRow] = readLabel();
      for (let index = 0; index < readers.length; index++)
        batch[FIRST_COLUMN + index]![batchRow] = readers[index]!();
    };
  }

  private failAsTooLong(row: CsvRow, keys: RowKeys, match: CollectedMatch): never {
    const remedy = 'Split it into shorter matches with the column "match"';
    row.fail(
      keys.matchColumn,
      `match "${match.name}" has over ${this.maxRows} rows, the most for this many columns. ${remedy}`,
    );
  }

  private addMatch(row: CsvRow, keys: RowKeys): CollectedMatch {
    const { matchColumn, namesMatch } = keys;
    if (!namesMatch && matchColumn.index >= 0 && !row.header.records)
      this.cells.warnOnce(
        row,
        matchColumn,
        `names no match, so such rows count as match "${keys.path.match}". Fill the cells in`,
      );
    return this.matches.add(keys.match(), row, matchColumn, (name) => ({
      name,
      id: this.newMatchId(),
      rows: 0,
      players: new NameIndex(),
      playerCount: 0,
      isInOrder: true,
      min: Infinity,
      max: -Infinity,
      isNamedInRows: namesMatch,
      fileStarts: [],
    }));
  }

  private addPlayer(row: CsvRow, keys: RowKeys, match: CollectedMatch): CollectedPlayer {
    const column = keys.playerColumn;
    return match.players.add(keys.player(), row, column, (name) => {
      this.countPlayers(1, row.locate(column));
      return { name, id: match.playerCount++, rows: 0, lastTick: -Infinity };
    });
  }
}
