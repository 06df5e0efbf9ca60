import { quantile } from '../../../netcode/quantile.js';
import { NO_TEXT, type ReadSpec } from '../rows/cell-readers.js';
import { type CollectedMatch, FIRST_COLUMN, PLAYER, TICK } from '../rows/row-collector.js';
import { joinColumn, type RowBlock } from '../rows/row-store.js';

/** Enough pairs of rows for a median. */
const SAMPLED_PAIRS = 20_000;
/** With a change of player at least this often, the players' rows were written side by side. */
const INTERLEAVED_SHARE = 0.25;

/** The median of a measure of each player's successive rows, where that is above 0. */
export function medianBetweenRows(tracks: Uint32Array[], measure: (a: number, b: number) => number): number {
  const stride = Math.ceil(tracks.reduce((sum, { length }) => sum + length, 0) / SAMPLED_PAIRS);
  const values: number[] = [];
  for (const track of tracks) {
    // An odd stride meets both halves of rows that come in pairs.
    for (let at = 1; at < track.length; at += stride | 1) values.push(measure(track[at - 1]!, track[at]!));
  }
  return (
    quantile(
      values.filter((value) => value > 0),
      0.5,
    ) ?? 0
  );
}

/** A match's rows as its files have them. A row is its place in that order. */
export class LoggedMatch {
  /** Ticks or times. */
  readonly clock: Float64Array;
  readonly players: Float64Array;
  /** Each player's rows. */
  readonly tracks: Uint32Array[];
  readonly isInterleaved: boolean;
  private readonly columns: Float64Array[] = [];
  private readonly positionPlaces: number[];
  private readonly fileStarts: Set<number>;
  private move: number | undefined;

  constructor(
    readonly collected: CollectedMatch,
    private readonly pieces: RowBlock[],
    private readonly spec: ReadSpec,
  ) {
    [this.clock, this.players] = [this.column(TICK), this.column(PLAYER)];
    this.positionPlaces = spec.columns.flatMap(({ isPosition }, at) =>
      isPosition ? [FIRST_COLUMN + at] : [],
    );
    this.fileStarts = new Set(collected.fileStarts);
    this.tracks = collected.players
      .sorted()
      .sort((a, b) => a.id - b.id)
      .map(({ rows }) => new Uint32Array(rows));
    const filled = new Uint32Array(this.tracks.length);
    let changes = 0;
    for (let row = 0; row < collected.rows; row++) {
      const player = this.players[row]!;
      this.tracks[player]![filled[player]!++] = row;
      if (player !== this.players[row - 1]) changes++;
    }
    this.isInterleaved = changes > collected.rows * INTERLEAVED_SHARE && changes > 2 * this.tracks.length;
  }

  /** A column of the stored rows. What is changed in it stays changed. */
  column(place: number): Float64Array {
    return (this.columns[place] ??= joinColumn(this.pieces, place, new Float64Array(this.collected.rows)));
  }

  get positions(): Float64Array[] {
    return this.positionPlaces.map((place) => this.column(place));
  }

  /** NaN where a position is missing. */
  distance(a: number, b: number): number {
    let squared = this.positionPlaces.length > 0 ? 0 : NaN;
    for (const place of this.positionPlaces)
      squared += (this.column(place)[a]! - this.column(place)[b]!) ** 2;
    return Math.sqrt(squared);
  }

  /** How far a player who moves goes from one row to the next. */
  get medianMove(): number {
    return (this.move ??= medianBetweenRows(this.tracks, (a, b) => this.distance(a, b)));
  }

  /** Whether some cell is filled in both rows, and differently. */
  disagree(a: number, b: number): boolean {
    return this.spec.columns.some(({ isCategory, isTime }, at) => {
      if (isTime) return false;
      const { [a]: first, [b]: second } = this.column(FIRST_COLUMN + at);
      return Math.abs(first! - second!) > 0 && !(isCategory && (first === NO_TEXT || second === NO_TEXT));
    });
  }

  isSameFile(a: number, b: number): boolean {
    const [from, to] = a < b ? [a, b] : [b, a];
    if (to - from === 1) return !this.fileStarts.has(to);
    return !this.collected.fileStarts.some((start) => start > from && start <= to);
  }
}
