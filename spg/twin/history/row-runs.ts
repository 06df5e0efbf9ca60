// Most of a scene's long searches pass over rows in which nothing happens. These counts let a search start after such
// rows. A count may be too low, since the search's own condition decides its result.
import type { RowFormat } from './row-format.js';
import { flagPosition, type LatestRuns, rowAt, type Track, type TrackWindow } from './track.js';

/** Rounding cannot make a teleport of a move whose squared speed is below this share of the limit. */
const SAFE_SHARE = 0.99;

function latestRunsOf({ runs, cells, newest }: TrackWindow): LatestRuns | undefined {
  return runs?.cells === cells && runs.row === newest ? runs : undefined;
}

export class RunCounter {
  private readonly width: number;
  private readonly maxGap: number;
  private readonly maxSquaredSpeed: number;
  private readonly axes: { column: number; offset: number; mask: number }[];

  constructor(private readonly format: RowFormat) {
    this.width = format.width;
    this.maxGap = format.timing.maxGap;
    this.maxSquaredSpeed = SAFE_SHARE * (format.profile.teleportSpeed ?? Infinity) ** 2;
    this.axes = format.axes.map((column) => ({ column, ...flagPosition(format, column) }));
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
    let at = newest * width + column;
    const value = cells[at]!;
    let rows = 1;
    while (rows < count && cells[(at = (at - width) | 0)] === value) rows++;
    return rows - 1;
  }

  /** How many rows, from the newest on, are younger than `maxAge` and plainly continue the motion of the row before. */
  steadyRows(window: TrackWindow, maxAge: number): number {
    const { cells, ticks, newest, count } = window;
    if (count === 0) return 0;
    const runs = latestRunsOf(window);
    const oldestTick = ticks[newest]! - maxAge;
    if (runs?.limits.maxGap === this.maxGap && runs.limits.maxSquaredSpeed === this.maxSquaredSpeed)
      return Math.min(
        count - 1,
        runs.steadyRows,
        newest - rowAt({ ticks, length: newest + 1 }, oldestTick, newest),
      );
    let row = newest;
    while (row > newest - count + 1 && ticks[row]! > oldestTick && this.isSteady(cells, ticks, row)) row--;
    return newest - row;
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
