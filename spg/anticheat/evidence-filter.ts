import type { RowFormat } from '../twin/history/row-format.js';
import { rowAt, type Track, wasCorrected, wasEmpty } from '../twin/history/track.js';
import { hasUnseen } from '../twin/history/unseen.js';
import { looksLikePlaceholder, mayBePlaceholder } from '../twin/placeholders.js';

/** How the rows of the training data were spaced and rounded. These keys are stored in detector.json. */
export interface Cadence {
  /** If two rows are more ticks apart than this, rows were lost between them. */
  longestStep: number;
  /** Whether rows usually hold input. If so, a row without input is judged by its motion alone. */
  needsInput: boolean;
  /** For each column, the largest difference between two values that rounding alone may explain. */
  resolutions: number[];
}

/** A player's rows from `from` up to, but not including, `to`. */
export interface RowRange {
  track: Track;
  match: readonly Track[];
  from: number;
  to: number;
}

/** About a second of one player's play, which is the unit of evidence. */
export interface Block extends RowRange {
  /** For each row, the length of the unbroken run of usable rows that ends with it, up to `MAX_RUN`. */
  runs: Uint8Array;
  /** Like `runs`, but a row that lacks its input also breaks the run. */
  inputRuns: Uint8Array;
}

export const MAX_RUN = 48;
/** Where rows are sparse, a block is longer than a second, so that it holds this many. */
const MIN_BLOCK_ROWS = 8;

export function hasInput(format: RowFormat, track: Track, row: number): boolean {
  for (let input = 0; input < format.inputCount; input++)
    if (!wasEmpty(format, track, row, input)) return true;
  return false;
}

export function hasPosition(format: RowFormat, track: Track, row: number): boolean {
  for (const column of format.axes) if (wasEmpty(format, track, row, column)) return false;
  return true;
}

/** Decides which rows count as evidence, and cuts play into blocks. No other part of the detector decides either. */
export class EvidenceFilter {
  readonly blockTicks: number;
  /** How many rows a block has when none is missing. */
  readonly blockRows: number;
  /** The distance that the rounding of positions may explain. */
  readonly rounding: number;
  /** For each column, the power of ten that its values are rounded to, or 0 if they are not rounded. */
  private readonly decimalPlaces: number[];
  private readonly isInPlay: (track: Track, row: number) => boolean;

  constructor(
    readonly format: RowFormat,
    readonly cadence: Cadence,
  ) {
    const { layout, profile, columns, width } = format;
    this.blockTicks = Math.max(Math.round(layout.tickRate), MIN_BLOCK_ROWS * profile.spacing);
    this.blockRows = this.blockTicks / profile.spacing;
    this.rounding = cadence.resolutions[format.axes[0] ?? -1] ?? 0;
    this.decimalPlaces = cadence.resolutions.map((resolution) => 10 ** Math.floor(Math.log10(resolution)));
    const alive = columns.find(({ name }) => name === layout.alive);
    const categories = alive?.kind === 'category' ? profile.vocabularies[alive.at]! : undefined;
    this.isInPlay = ({ cells }, row) => {
      const cell = alive ? cells[row * width + alive.at]! : NaN;
      if (Number.isNaN(cell)) return true;
      return categories ? (categories[cell] ?? '0') !== '0' : cell !== 0;
    };
  }

  /** A row is usable if the player was alive, the server did not set it, training saw its categories, and it is no glitch. */
  isUsable(track: Track, row: number): boolean {
    const { format } = this;
    return (
      this.isInPlay(track, row) &&
      !wasCorrected(format, track, row) &&
      !hasUnseen(format, track, row) &&
      !this.isPlaceholder(track, row)
    );
  }

  /** Whether the player teleported to a position that loggers write for none, such as -9999 or the origin, and is still there. */
  isPlaceholder(track: Track, row: number): boolean {
    const { axes, width } = this.format;
    for (const column of axes)
      if (mayBePlaceholder(track.cells[row * width + column]!))
        return this.hasJumpedToPlaceholder(track, row);
    return false;
  }

  private hasJumpedToPlaceholder(track: Track, row: number): boolean {
    const { format } = this;
    const valuesAt =
      (at: number) =>
      (column: number): number =>
        track.cells[at * format.width + column]!;
    if (!looksLikePlaceholder(format.axes, valuesAt(row))) return false;
    for (let at = row; at > 0 && at > row - MAX_RUN; at--) {
      if (!looksLikePlaceholder(format.axes, valuesAt(at - 1)))
        return speedAt(format, track, at) > (format.profile.teleportSpeed ?? Infinity);
    }
    // The arrival is too far back to see. Of these positions, only the origin may be a real place to stand.
    return format.axes.map(valuesAt(row)).some((value) => value !== 0);
  }

  isUsableWithInput(track: Track, row: number): boolean {
    return this.isUsable(track, row) && !this.lacksInput(track, row);
  }

  /** Drops the digits that one export has and another lacks. A value that never had them stays as it is. */
  rounded(column: number, value: number): number {
    const place = this.decimalPlaces[column]!;
    return place > 0 ? Math.round(value / place) * place : value;
  }

  /** The rows that lie within `ticks` ticks from the row `from` on. */
  rangeFrom(track: Track, match: readonly Track[], from: number, ticks: number): RowRange {
    return { track, match, from, to: rowAt(track, track.ticks[from]! + ticks - 1, from) + 1 };
  }

  blockOf(rows: RowRange, longestStep = this.cadence.longestStep): Block {
    const { track, from, to } = rows;
    const runs = new Uint8Array(to - from);
    const inputRuns = new Uint8Array(to - from);
    let run = 0;
    let inputRun = 0;
    // A run may begin before the block does.
    for (let row = Math.max(0, from - MAX_RUN); row < to; row++) {
      const isContiguous = track.ticks[row]! - track.ticks[row - 1]! <= longestStep;
      if (!isContiguous) run = 0;
      run = this.isUsable(track, row) ? Math.min(MAX_RUN, run + 1) : 0;
      inputRun = this.lacksInput(track, row) ? 0 : Math.min(run, inputRun + 1);
      if (row < from) continue;
      runs[row - from] = run;
      inputRuns[row - from] = inputRun;
    }
    return { track, match: rows.match, from, to, runs, inputRuns };
  }

  /** Cuts a range of rows into consecutive blocks. */
  *blocksOf({ track, match, from, to }: RowRange): Generator<Block> {
    while (from < to) {
      const end = Math.min(to, this.rangeFrom(track, match, from, this.blockTicks).to);
      yield this.blockOf({ track, match, from, to: end });
      from = end;
    }
  }

  private lacksInput(track: Track, row: number): boolean {
    return this.cadence.needsInput && !hasInput(this.format, track, row);
  }
}

export function lastTickOf({ track, to }: RowRange): number {
  return track.ticks[to - 1]!;
}

export function countUsableRows({ runs }: Block): number {
  return runs.reduce((count, run) => count + Math.sign(run), 0);
}

/** A view of a block for code that reads inputs, in which a row without input breaks the run. */
export function requireInput({ track, match, from, to, inputRuns }: Block): Block {
  return { track, match, from, to, runs: inputRuns, inputRuns };
}

/** Calls `visit` with each row that ends a run of at least `minRun` usable rows, and with that run's length. */
export function forEachStep(
  { from, runs }: Block,
  visit: (row: number, run: number) => void,
  minRun = 2,
): void {
  for (let at = 0; at < runs.length; at++) if (runs[at]! >= minRun) visit(from + at, runs[at]!);
}

/** The speed of the step into a row, in distance a tick, or NaN if this row or the one before lacks a position. */
export function speedAt(format: RowFormat, track: Track, row: number): number {
  const { axes, width } = format;
  const { cells, ticks } = track;
  let squared = axes.length > 0 ? 0 : NaN;
  for (let axis = 0, at = row * width; axis < axes.length; axis++) {
    if (wasEmpty(format, track, row, axes[axis]!) || wasEmpty(format, track, row - 1, axes[axis]!))
      return NaN;
    squared += (cells[at + axes[axis]!]! - cells[at - width + axes[axis]!]!) ** 2;
  }
  return Math.sqrt(squared) / (ticks[row]! - ticks[row - 1]!);
}

/** Whether a column has another value than in the row before. */
export function changesAt({ width }: RowFormat, { cells }: Track, row: number, column: number): boolean {
  return Math.abs(cells[row * width + column]! - cells[(row - 1) * width + column]!) > 0;
}
