import { InputError } from '../../../aif/sdk/index.js';
import type { CsvRow } from '../csv/csv-row.js';
import { RowKeys } from '../mapping/row-keys.js';
import type { SetAsideCounter } from '../set-aside.js';
import { CellReaders, type ReadSpec } from './cell-readers.js';
import { NameIndex } from './name-index.js';
import { RowStore } from './row-store.js';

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
 * its place in `cells.texts`.
 */
export const [PLAYER, TICK, LABEL, FIRST_COLUMN] = [0, 1, 2, 3];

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
  players: NameIndex<CollectedPlayer>;
  playerCount: number;
  /** Each player's ticks came in rising order, so none is repeated. */
  isInOrder: boolean;
  /** The lowest and the highest of its ticks or times. */
  min: number;
  max: number;
  /** Its name is from a column, and not from a file's path. */
  isNamedInRows: boolean;
  /** The first of its rows in each file, counted from 0. */
  fileStarts: number[];
}

/** Checks rows, and keeps them by match. */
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
    if ((this.playerCount += added) <= this.limits.players) return;
    const remedy = 'Check that "match" and "player" hold names, or give a part of the recording';
    throw new InputError(
      `${place}: the matches have over ${this.limits.players} players between them. ${remedy}.`,
    );
  }

  /** For `readTable`, on the file at `path` within the recording. */
  readerOf(row: CsvRow, path: string): () => void {
    const { mapping } = this.spec;
    const keys = new RowKeys(row, path, mapping);
    const label = this.cells.labelReader(row);
    const cells = this.cells.columnReaders(row);
    // A logger's own files may have events between the rows of play. In a plain recording such a row is a mistake.
    const mayHaveEvents = row.header.records !== undefined || Object.keys(mapping).length > 0;
    const inThisFile = new Set<CollectedMatch>();
    const { batch } = this.store;
    return () => {
      const [name, tick] = [keys.player(), keys.clock()];
      if (!Number.isFinite(tick) || name.trim() === '') {
        if (mayHaveEvents || Math.abs(tick) === Infinity) return this.setAside.add('noKey', row.locate());
        row.fail(
          name.trim() === '' ? keys.playerColumn : keys.clockColumn,
          'the cell is empty. Fill it in, or remove the row',
        );
      }
      const match = this.matches.get(keys.match()) ?? this.addMatch(row, keys);
      const player = match.players.get(name) ?? this.addPlayer(row, keys, match);
      if (!inThisFile.has(match)) {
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
