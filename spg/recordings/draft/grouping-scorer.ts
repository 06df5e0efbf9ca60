import { quantile } from '../../../netcode/quantile.js';
import { type FileSample, namedLikePosition, type SampledColumn } from './sample.js';
import { looksLike } from './vocabulary.js';

/** Something happens often if it does so in more than one of this many rows. */
const OFTEN_ONE_ROW_IN = 10;
const MAX_MEASURED = { columns: 4, pairs: 5000, rowsForLags: 1000 };
/** A column separates players if it brings the distance between successive rows below this share of what it was. */
export const CLEAR_IMPROVEMENT = 0.4;
/** A player has at least this many rows, on average. */
export const MIN_ROWS_PER_PLAYER = 4;
/** Players who take turns are looked for up to this many rows back, if the sample has enough rows for each lag. */
const MAX_LAG = 64;
const MIN_ROWS_PER_LAG = 8;
/** On one player's path, the row after next is at least this many times as far away as the next. */
const PATH_GROWTH = 1.8;

function keyOf(keys: SampledColumn[], row: number): string {
  return keys.map(({ cells }) => cells[row]).join('\n');
}

/** Pairs each row with the one before it in its group. */
function* pairsWithinGroups(
  keys: SampledColumn[],
  rows: number[],
): Generator<[previous: number, row: number]> {
  const latestRows = new Map<string, number>();
  for (const row of rows) {
    const key = keyOf(keys, row);
    const previous = latestRows.get(key);
    latestRows.set(key, row);
    if (previous !== undefined) yield [previous, row];
  }
}

/**
 * Scores how well some key columns group a sample's rows into players. The test is that a player's next row lies near
 * their previous one.
 */
export class GroupingScorer {
  private readonly axes: number[][];
  /** The rows that have a tick or a time, in the order of writing. */
  private readonly rows: number[];

  constructor(
    sample: FileSample,
    private readonly clock: SampledColumn,
  ) {
    const named = namedLikePosition(sample);
    const coordinates =
      named.length > 0
        ? named
        : sample.columns.filter(
            (column) => column !== clock && column.hasFractions && !looksLike(column.name, 'bookkeeping'),
          );
    this.axes = coordinates.slice(0, MAX_MEASURED.columns).flatMap((column) => {
      const vectors = column.vectors();
      return vectors
        ? [0, 1, 2].map((part) => vectors.map((parts) => parts?.[part] ?? NaN))
        : [column.values];
    });
    this.rows = [...clock.values.keys()].filter((row) => Number.isFinite(clock.values[row]));
  }

  /** The upper quartile of the distance from a row to the next of its group. It is low if each group is one player. */
  roughness(keys: SampledColumn[], order: 'written' | 'time' = 'written'): number {
    const { values } = this.clock;
    const rows = order === 'time' ? this.rows.toSorted((a, b) => values[a]! - values[b]!) : this.rows;
    const distances: number[] = [];
    for (const [previous, row] of pairsWithinGroups(keys, rows)) {
      distances.push(this.distance(previous, row));
      if (distances.length === MAX_MEASURED.pairs) break;
    }
    return quantile(distances, 0.75) ?? Infinity;
  }

  /**
   * The share of the rows that would have no player, or the same tick as the player's previous row. The last key
   * names the player.
   */
  unplacedShare(keys: SampledColumn[]): number {
    const latestTicks = new Map<string, number>();
    let unplaced = 0;
    for (const row of this.rows) {
      const key = keyOf(keys, row);
      const tick = this.clock.values[row]!;
      if (latestTicks.get(key) === tick || keys.at(-1)!.cells[row] === '') unplaced++;
      latestTicks.set(key, tick);
    }
    return unplaced / Math.max(1, this.rows.length);
  }

  /** The share of the rows that have the same tick as any earlier row of their group. */
  repeatedShare(keys: SampledColumn[]): number {
    const distinctKeys = new Set(this.rows.map((row) => keyOf([...keys, this.clock], row)));
    return 1 - distinctKeys.size / Math.max(1, this.rows.length);
  }

  /** Pairs each row with the one before it in its group, in the order of writing. */
  successiveRows(keys: SampledColumn[]): [previous: number, row: number][] {
    return [...pairsWithinGroups(keys, this.rows)];
  }

  /** Whether players often move between two rows of one tick, as when each drawn frame is logged. */
  movesWithinTicks(keys: SampledColumn[]): boolean {
    const { values } = this.clock;
    const moves = this.successiveRows(keys).filter(
      ([previous, row]) => values[previous] === values[row] && this.distance(previous, row) > 0,
    );
    return moves.length > this.rows.length / OFTEN_ONE_ROW_IN;
  }

  /** Whether a single path continues in time and space where a column changes, as it does for a weapon's "slot". */
  runsThrough({ cells }: SampledColumn): boolean {
    const { values } = this.clock;
    const changed = this.rows.filter((row) => row > 0 && cells[row] !== cells[row - 1]);
    const usualDistance = this.roughness([]);
    const smooth = changed.filter(
      (row) =>
        values[row]! > values[row - 1]! && this.distance(row - 1, row) * CLEAR_IMPROVEMENT <= usualDistance,
    );
    return smooth.length > changed.length / 2 && changed.length < this.rows.length / MIN_ROWS_PER_PLAYER;
  }

  /** Whether several players' rows alternate: each row is far from the previous one, but near one further back. */
  get takesTurns(): boolean {
    const rows = this.rows.slice(0, MAX_MEASURED.rowsForLags);
    const medianDistanceAt = (lag: number): number =>
      quantile(
        rows.slice(lag).map((row, index) => this.distance(rows[index]!, row)),
        0.5,
      ) ?? Infinity;
    const lags = Array.from(
      { length: Math.min(MAX_LAG, Math.floor(rows.length / MIN_ROWS_PER_LAG)) },
      (_, index) => index + 2,
    );
    const nextRowDistance = medianDistanceAt(1);
    // A single player who runs laps also comes back, but gets further away first.
    return (
      medianDistanceAt(2) < PATH_GROWTH * nextRowDistance &&
      lags.some((lag) => medianDistanceAt(lag) < nextRowDistance * CLEAR_IMPROVEMENT ** 2)
    );
  }

  /** The Manhattan distance between two rows' positions. A missing coordinate adds nothing. */
  private distance(a: number, b: number): number {
    return this.axes.reduce((sum, axis) => sum + (Math.abs(axis[a]! - axis[b]!) || 0), 0);
  }
}
