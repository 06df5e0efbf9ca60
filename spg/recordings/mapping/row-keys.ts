import type { Mapping } from '../../game/layout.generated.js';
import type { CsvColumn, CsvRow } from '../csv/csv-row.js';
import { timeOf } from './columns.js';
import { namesInPath, type PathNames } from './path-names.js';

/**
 * The key columns, which give a row's match, player and tick. No player column is needed if paths or headers name the
 * players.
 */
export function keyColumns(mapping: Mapping): { required: string[]; optional: string[] } {
  const { match, round, player, tick = 'tick', time, path, wide } = mapping;
  const needsNoPlayerColumn = player === undefined && (wide !== undefined || path?.includes('{player}'));
  const required = [
    needsNoPlayerColumn ? undefined : (player ?? 'player'),
    time ?? tick,
    match,
    round,
  ].flat();
  return {
    required: required.filter((name) => name !== undefined),
    optional: match === undefined ? ['match'] : [],
  };
}

/** Reads the match, the player and the clock of a file's current row. */
export class RowKeys {
  readonly matchColumn: CsvColumn;
  readonly playerColumn: CsvColumn;
  readonly clockColumn: CsvColumn;
  readonly path: PathNames;
  /** Where several columns name the player, these are all but the last, such as the team before a shirt number. */
  private readonly qualifiers: CsvColumn[];
  private readonly roundColumn: CsvColumn | undefined;

  constructor(
    private readonly row: CsvRow,
    path: string,
    private readonly mapping: Mapping,
  ) {
    this.path = namesInPath(path, mapping.path);
    this.matchColumn = row.column(mapping.match ?? 'match');
    this.roundColumn = mapping.round === undefined ? undefined : row.column(mapping.round);
    const isInPath = mapping.player === undefined && this.path.player !== undefined;
    const players = isInPath
      ? [{ name: 'player', index: -1 }]
      : [mapping.player ?? 'player'].flat().map((name) => row.column(name));
    this.playerColumn = players.at(-1)!;
    this.qualifiers = players.slice(0, -1);
    this.clockColumn = row.column(mapping.time ?? mapping.tick ?? 'tick');
  }

  /** Whether the current row names its match. If not, the file's path does. */
  get namesMatch(): boolean {
    return this.row.cell(this.matchColumn).trim() !== '';
  }

  match(): string {
    const match = this.namesMatch ? this.row.cell(this.matchColumn) : this.path.match;
    return this.roundColumn ? `${match.trim()}/${this.row.cell(this.roundColumn).trim()}` : match;
  }

  player(): string {
    const { row, playerColumn, qualifiers } = this;
    if (qualifiers.length === 0)
      return playerColumn.index < 0 ? (this.path.player ?? '') : row.cell(playerColumn);
    return [...qualifiers, playerColumn]
      .map((column) => row.cell(column).trim())
      .filter((cell) => cell !== '')
      .join('/');
  }

  /**
   * The tick, or the time in the mapping's unit, negated if it counts down. It is NaN for an empty cell, and infinite
   * for one such as "inf".
   */
  clock(): number {
    return this.mapping.countsDown ? 0 - this.loggedClock() : this.loggedClock();
  }

  private loggedClock(): number {
    const { row, clockColumn, mapping } = this;
    if (mapping.time !== undefined) {
      const remedy = 'Write it like 12.5, 01:12.5 or 2024-05-01T18:01:12.5Z';
      return (
        timeOf(row, clockColumn, mapping) ??
        row.fail(clockColumn, `${row.quote(clockColumn)} is not a time. ${remedy}`)
      );
    }
    const tick = row.unboundedNumber(clockColumn);
    if (Number.isSafeInteger(tick) || !Number.isFinite(tick)) return tick;
    const written = row.cell(clockColumn).trim().slice(0, 40);
    return row.fail(clockColumn, `${written} is not a whole number of at most 15 digits. Write it like 1234`);
  }
}
