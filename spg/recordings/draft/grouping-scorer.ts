import { quantile } from '../../../netcode/quantile.js';
import { type FileSample, namedLikePosition, type SampledColumn } from './sample.js';
import { looksLike } from './vocabulary.js';

const MEASURED = { columns: 4, pairs: 5000 };
/** A column tells players apart if it brings the distance between successive rows below this share. */
export const CLEAR_IMPROVEMENT = 0.4;
/** A player has at least this many rows, on average. */
export const MIN_ROWS_PER_PLAYER = 4;
const MAX_TURNS = 64;

function keyOf(keys: SampledColumn[], row: number): string {
  return keys.map(({ cells }) => cells[row]).join('\n');
}

/** Measures how well some columns sort the rows into players: a player's next row is near their last. */
export class GroupingScorer {
  private readonly axes: number[][];
  private readonly order: number[];

  constructor(
    sample: FileSample,
    private readonly clock: SampledColumn,
  ) {
    const named = namedLikePosition(sample);
    const measured =
      named.length > 0
        ? named
        : sample.columns.filter(
            (column) => column !== clock && column.hasFractions && !looksLike(column.name, 'bookkeeping'),
          );
    this.axes = measured.slice(0, MEASURED.columns).flatMap((column) => {
      const vectors = column.vectors();
      return vectors
        ? [0, 1, 2].map((part) => vectors.map((parts) => parts?.[part] ?? NaN))
        : [column.values];
    });
    this.order = [...clock.values.keys()].filter((row) => Number.isFinite(clock.values[row]));
  }

  /** The distance from a row to the next of its group that most pairs stay within, in order of writing or of time. */
  roughness(keys: SampledColumn[], byTime: boolean): number {
    const { values } = this.clock;
    const order = byTime ? this.order.toSorted((a, b) => values[a]! - values[b]!) : this.order;
    const [latest, distances] = [new Map<string, number>(), [] as number[]];
    for (const row of order) {
      const key = keyOf(keys, row);
      const before = latest.get(key);
      latest.set(key, row);
      if (before === undefined) continue;

      if (distances.push(this.distance(before, row)) === MEASURED.pairs) break;
    }
    return quantile(distances, 0.75) ?? Infinity;
  }

  /** The share of the rows that would have no player, or the same tick as the player's row before. */
  unplacedShare(keys: SampledColumn[]): number {
    const latest = new Map<string, number>();
    const unplaced = this.order.filter((row) => {
      const key = keyOf(keys, row);
      const isRepeat = latest.get(key) === this.clock.values[row];
      latest.set(key, this.clock.values[row]!);
      return isRepeat || keys.at(-1)!.cells[row] === '';
    });
    return unplaced.length / Math.max(1, this.order.length);
  }

  /** The share of the rows that have the same tick as any earlier row of their group. */
  repeatedShare(keys: SampledColumn[]): number {
    const moments = new Set(this.order.map((row) => keyOf([...keys, this.clock], row)));
    return 1 - moments.size / Math.max(1, this.order.length);
  }

  /** Each row with the one before it in its group, in order of writing. */
  successiveRows(keys: SampledColumn[]): [before: number, row: number][] {
    const latest = new Map<string, number>();
    return this.order.flatMap((row): [number, number][] => {
      const key = keyOf(keys, row);
      const before = latest.get(key);
      latest.set(key, row);
      return before === undefined ? [] : [[before, row]];
    });
  }

  /** Whether players often move between two rows of one tick, as when each drawn frame is logged. */
  movesWithinTicks(keys: SampledColumn[]): boolean {
    const { values } = this.clock;
    const moves = this.successiveRows(keys).filter(
      ([before, row]) => values[before] === values[row] && this.distance(before, row) > 0,
    );
    return moves.length > this.order.length / 10;
  }

  /** Whether one path runs on, in time and in place, where a column changes, as it does for a weapon's "slot". */
  runsThrough({ cells }: SampledColumn): boolean {
    const { values } = this.clock;
    const changed = this.order.filter((row) => row > 0 && cells[row] !== cells[row - 1]);
    const usual = this.roughness([], false);
    const smooth = changed.filter(
      (row) => values[row]! > values[row - 1]! && this.distance(row - 1, row) * CLEAR_IMPROVEMENT <= usual,
    );
    return smooth.length > changed.length / 2 && changed.length < this.order.length / MIN_ROWS_PER_PLAYER;
  }

  /** Whether each row is far from the one before it, and near one that is further back. */
  get takesTurns(): boolean {
    const rows = this.order.slice(0, MEASURED.pairs / 5);
    const usualAt = (lag: number): number =>
      quantile(
        rows.slice(lag).map((row, at) => this.distance(rows[at]!, row)),
        0.5,
      ) ?? Infinity;
    const lags = Array.from({ length: Math.min(MAX_TURNS, rows.length >> 3) }, (_, at) => at + 2);
    const next = usualAt(1);
    // One who runs laps comes back too, but gets further away first.
    return usualAt(2) < 1.8 * next && lags.some((lag) => usualAt(lag) < next * CLEAR_IMPROVEMENT ** 2);
  }

  private distance(a: number, b: number): number {
    return this.axes.reduce((sum, axis) => sum + (Math.abs(axis[a]! - axis[b]!) || 0), 0);
  }
}
