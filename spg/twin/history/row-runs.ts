// Most of a scene's long searches pass over rows in which nothing happens. These counts let a search start after such
// rows. A count may be too low, since the search's own condition decides its result.
import type { RowFormat } from './row-format.js';
import { flagPosition, type LatestRuns, type Track, type TrackWindow } from './track.js';

/** Rounding cannot make a teleport of a move whose squared speed is below this share of the limit. */
const SAFE_SHARE = 0.99;

function latestRunsOf({ runs, cells, newest }: TrackWindow): LatestRuns | undefined {
  return runs?.cells === cells && runs.row === newest ? runs : undefined;
}

/**
 * The rows after `from`, up to `to`, that the last count passed over. An audit's scenes come from neighbouring rows of
 * one track, so most counts reach these rows at once.
 */
interface KnownRun {
  cells: Float64Array | undefined;
  from: number;
  to: number;
}

const noRun = (): KnownRun => ({ cells: undefined, from: 0, to: 0 });

export class RunCounter {
  private readonly width: number;
  private readonly maxGap: number;
  private readonly maxSquaredSpeed: number;
  private readonly axes: { column: number; offset: number; mask: number }[];
  private readonly knownRepeats: KnownRun[];
  private readonly knownSteady = noRun();

  constructor(private readonly format: RowFormat) {
    this.width = format.width;
    this.maxGap = format.timing.maxGap;
    this.maxSquaredSpeed = SAFE_SHARE * (format.profile.teleportSpeed ?? Infinity) ** 2;
    this.axes = format.axes.map((column) => ({ column, ...flagPosition(format, column) }));
    this.knownRepeats = format.columns.map(noRun);
  }

  /** Call it before counting in rows that may have moved since the last count. */
  forgetRuns(): void {
    for (const known of this.knownRepeats) known.cells = undefined;
    this.knownSteady.cells = undefined;
  }

  /** Keeps a track's counts up to date, which spares a prediction most of its reading. Call it after each new row. */
  countNewRow(track: Track): void {
    const { width, maxGap, maxSquaredSpeed } = this;
    const { cells, ticks } = track;
    const row = track.length - 1;
    const runs = (track.runs ??= {
      cells,
      row,
      repeats: new Uint8Array(this.format.columns.length),
      steadyRows: 0,
      limits: { maxGap, maxSquaredSpeed },
    });
    runs.cells = cells;
    runs.row = row;
    if (row === 0) return;
    const { repeats } = runs;
    for (let column = 0, at = row * width; column < repeats.length; column++, at++)
      repeats[column] = cells[at] === cells[at - width] ? Math.min(255, repeats[column]! + 1) : 0;
    runs.steadyRows = this.isSteady(cells, ticks, row) ? Math.min(255, runs.steadyRows + 1) : 0;
  }

  /** How many rows, from the newest on, have the same known value as the row before them. Not for a position. */
  repeats(window: TrackWindow, column: number): number {
    const { cells, newest, count } = window;
    if (count === 0) return 0;
    const runs = latestRunsOf(window);
    if (runs) return Math.min(count - 1, runs.repeats[column]!);
    const { width } = this;
    const known = this.knownRepeats[column]!;
    const knownTo = known.cells === cells ? known.to : -1;
    const value = cells[newest * width + column]!;
    const oldest = newest - count + 1;
    let row = newest;
    while (row > oldest) {
      if (row <= knownTo && row > known.from) row = known.from;
      else if (cells[(row - 1) * width + column] === value) row--;
      else break;
    }
    known.cells = cells;
    known.from = row;
    known.to = newest;
    return newest - Math.max(row, oldest);
  }

  /** How many rows, from the newest on, are younger than `maxAge` and plainly continue the motion of the row before. */
  steadyRows(window: TrackWindow, maxAge: number): number {
    const { cells, ticks, newest, count } = window;
    if (count === 0) return 0;
    const runs = latestRunsOf(window);
    const oldestTick = ticks[newest]! - maxAge;
    let oldest = newest - Math.min(count - 1, maxAge);
    // A message's window has NaN for the ticks of rows that do not exist.
    while (oldest < newest && !(ticks[oldest + 1]! > oldestTick)) oldest++;
    if (runs?.limits.maxGap === this.maxGap && runs.limits.maxSquaredSpeed === this.maxSquaredSpeed)
      return Math.min(newest - oldest, runs.steadyRows);
    const known = this.knownSteady;
    const knownTo = known.cells === cells ? known.to : -1;
    let row = newest;
    while (row > oldest) {
      if (row <= knownTo && row > known.from) row = known.from;
      else if (this.isSteady(cells, ticks, row)) row--;
      else break;
    }
    known.cells = cells;
    known.from = row;
    known.to = newest;
    return newest - Math.max(row, oldest);
  }

  /** Whether a row closely follows the one before, both have a position, and the move is well short of a teleport. */
  private isSteady(cells: Float64Array, ticks: Float64Array, row: number): boolean {
    const { width, axes } = this;
    const start = row * width;
    let squaredMove = 0;
    for (let axis = 0; axis < axes.length; axis++) {
      const { column, offset, mask } = axes[axis]!;
      if ((cells[start + offset]! | cells[start - width + offset]!) & mask) return false;
      const move = cells[start + column]! - cells[start - width + column]!;
      squaredMove += move * move;
    }
    const step = ticks[row]! - ticks[row - 1]!;
    return step <= this.maxGap && squaredMove < this.maxSquaredSpeed * step * step;
  }
}
