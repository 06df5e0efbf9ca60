import { quantile } from '../../../netcode/quantile.js';
import { NO_TEXT, type ReadSpec } from '../rows/cell-readers.js';
import { type CollectedMatch, FIRST_COLUMN, PLAYER, TICK } from '../rows/row-collector.js';
import { joinColumn, type RowBlock } from '../rows/row-store.js';

/** This many pairs of rows are enough for a median. */
const SAMPLED_PAIRS = 20_000;
/** The players' rows are interleaved if the player changes in at least this share of the rows. */
const INTERLEAVED_SHARE = 0.25;

/** The median of the positive values of `measure`, over a sample of pairs of successive rows of one player. */
export function medianBetweenRows(tracks: Uint32Array[], measure: (a: number, b: number) => number): number {
  const stride = Math.ceil(tracks.reduce((sum, { length }) => sum + length, 0) / SAMPLED_PAIRS);
  const values: number[] = [];
  for (const track of tracks) {
    // The stride is made odd, so that it meets both kinds of step where rows come in pairs.
    for (let index = 1; index < track.length; index += stride | 1)
      values.push(measure(track[index - 1]!, track[index]!));
  }
  const positive = values.filter((value) => value > 0);
  return quantile(positive, 0.5) ?? 0;
}

/** A match's rows in the order of its files. Throughout this folder, a "row" is an index into that order. */
export class LoggedMatch {
  /** The tick or the time of each row. */
  readonly clock: Float64Array;
  /** The player's id in each row. */
  readonly players: Float64Array;
  /** Each player's rows, by the player's id. */
  readonly tracks: Uint32Array[];
  /** Whether the players' rows alternate, as opposed to each player's rows coming in one block. */
  readonly isInterleaved: boolean;
  private readonly columns: Float64Array[] = [];
  private readonly positionColumns: number[];
  private readonly fileStarts: Set<number>;
  private cachedMedianMove: number | undefined;

  constructor(
    readonly collected: CollectedMatch,
    private readonly blocks: RowBlock[],
    private readonly spec: ReadSpec,
  ) {
    this.clock = this.column(TICK);
    this.players = this.column(PLAYER);
    this.positionColumns = spec.columns.flatMap(({ isPosition }, index) =>
      isPosition ? [FIRST_COLUMN + index] : [],
    );
    this.fileStarts = new Set(collected.fileStarts);
    this.tracks = collected.players
      .sorted()
      .sort((a, b) => a.id - b.id)
      .map(({ rows }) => new Uint32Array(rows));
    const filled = new Uint32Array(this.tracks.length);
    let playerChanges = 0;
    for (let row = 0; row < collected.rows; row++) {
      const player = this.players[row]!;
      this.tracks[player]![filled[player]!++] = row;
      if (player !== this.players[row - 1]) playerChanges++;
    }
    this.isInterleaved =
      playerChanges > collected.rows * INTERLEAVED_SHARE && playerChanges > 2 * this.tracks.length;
  }

  /** A column of the stored rows. It is cached, so changes made to it last. */
  column(index: number): Float64Array {
    return (this.columns[index] ??= joinColumn(this.blocks, index, new Float64Array(this.collected.rows)));
  }

  get positions(): Float64Array[] {
    return this.positionColumns.map((column) => this.column(column));
  }

  /** The distance between the positions in two rows. It is NaN if a position is missing. */
  distance(a: number, b: number): number {
    let squared = this.positionColumns.length > 0 ? 0 : NaN;
    for (const column of this.positionColumns)
      squared += (this.column(column)[a]! - this.column(column)[b]!) ** 2;
    return Math.sqrt(squared);
  }

  /** The median distance that a moving player covers from one row to the next. */
  get medianMove(): number {
    return (this.cachedMedianMove ??= medianBetweenRows(this.tracks, (a, b) => this.distance(a, b)));
  }

  /** Whether two rows have different values in some column that both fill. */
  disagree(a: number, b: number): boolean {
    return this.spec.columns.some(({ isCategory, isTime }, index) => {
      if (isTime) return false;
      const values = this.column(FIRST_COLUMN + index);
      const first = values[a]!;
      const second = values[b]!;
      return Math.abs(first - second) > 0 && !(isCategory && (first === NO_TEXT || second === NO_TEXT));
    });
  }

  isSameFile(a: number, b: number): boolean {
    const from = Math.min(a, b);
    const to = Math.max(a, b);
    if (to - from === 1) return !this.fileStarts.has(to);
    return !this.collected.fileStarts.some((start) => start > from && start <= to);
  }
}
