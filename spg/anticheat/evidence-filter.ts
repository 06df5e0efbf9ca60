// Which rows may be evidence. Nothing else in the detector decides that.
import type { RowFormat } from '../twin/history/row-format.js';
import { rowAt, type Track, wasCorrected, wasEmpty } from '../twin/history/track.js';
import { hasUnseen } from '../twin/history/unseen.js';
import { looksLikePlaceholder } from '../twin/placeholders.js';

/** What training measured of the way that rows come. */
export interface Cadence {
  /** Rows further apart than this many ticks have lost rows between them. */
  longestStep: number;
  /** Whether rows usually come with their input. Only the motion of one that lacks it can then be judged. */
  needsInput: boolean;
  /** For each column, the difference below which two values may differ by rounding alone. */
  resolutions: number[];
}

/** Some of a player's rows: from `from`, and before `to`. */
export interface RowRange {
  track: Track;
  match: readonly Track[];
  from: number;
  to: number;
}

/** About a second of play, which is the unit of evidence. */
export interface Block extends RowRange {
  /** For each row, how many real rows lead up to it with no break, itself included, and at most `LONGEST_RUN`. */
  runs: Uint8Array;
  /** The same, of rows that also have the input that rows usually have. */
  inputRuns: Uint8Array;
}

export const MAX_RUN = 48;
const FEWEST_ROWS = 8;

export function hasInput(format: RowFormat, track: Track, row: number): boolean {
  for (let input = 0; input < format.inputCount; input++)
    if (!wasEmpty(format, track, row, input)) return true;
  return false;
}

export function hasPosition(format: RowFormat, track: Track, row: number): boolean {
  return !format.axes.some((column) => wasEmpty(format, track, row, column));
}

export class EvidenceFilter {
  readonly blockTicks: number;
  /** How many rows a block has when none is missing. */
  readonly blockRows: number;
  /** The distance that rounding may account for. */
  readonly rounding: number;
  /** For each column, the last decimal place that its resolution lets count, or 0 for all of them. */
  private readonly places: number[];
  private readonly isInPlay: (track: Track, row: number) => boolean;

  constructor(
    readonly format: RowFormat,
    readonly cadence: Cadence,
  ) {
    const { layout, profile, columns, width } = format;
    this.blockTicks = Math.max(Math.round(layout.tickRate), FEWEST_ROWS * profile.spacing);
    this.blockRows = this.blockTicks / profile.spacing;
    this.rounding = cadence.resolutions[format.axes[0] ?? -1] ?? 0;
    this.places = cadence.resolutions.map((resolution) => 10 ** Math.floor(Math.log10(resolution)));
    const alive = columns.find(({ name }) => name === layout.alive);
    const values = alive?.kind === 'category' ? profile.vocabularies[alive.at]! : undefined;
    this.isInPlay = ({ cells }, row) => {
      const cell = alive ? cells[row * width + alive.at]! : NaN;
      return Number.isNaN(cell) || (values ? (values[cell] ?? '0') !== '0' : cell !== 0);
    };
  }

  /** Whether the player was in play, the row is of their own doing and no glitch, and training saw play of its kind. */
  isUsable(track: Track, row: number): boolean {
    const { format } = this;
    return (
      this.isInPlay(track, row) &&
      !wasCorrected(format, track, row) &&
      !hasUnseen(format, track, row) &&
      !this.isPlaceholder(track, row)
    );
  }

  /** Whether the player leapt to a position such as -9999 or the origin, and is still there. */
  isPlaceholder(track: Track, row: number): boolean {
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
    // With no arrival in sight, only the origin may be a real place to stand.
    return format.axes.map(valuesAt(row)).some((value) => value !== 0);
  }

  isUsableWithInput(track: Track, row: number): boolean {
    return this.isUsable(track, row) && !this.lacksInput(track, row);
  }

  /** A value without the digits that one export has and another lacks. One that never had them stays as it is. */
  rounded(column: number, value: number): number {
    const place = this.places[column]!;
    return place > 0 ? Math.round(value / place) * place : value;
  }

  /** The rows from `from` that lie within so many ticks of it. */
  rangeFrom(track: Track, match: readonly Track[], from: number, ticks: number): RowRange {
    return { track, match, from, to: rowAt(track, track.ticks[from]! + ticks - 1, from) + 1 };
  }

  blockOf(rows: RowRange, longestStep = this.cadence.longestStep): Block {
    const { track, from, to } = rows;
    const [runs, inputRuns] = [new Uint8Array(to - from), new Uint8Array(to - from)];
    let [run, inputRun] = [0, 0];
    for (let row = Math.max(0, from - MAX_RUN); row < to; row++) {
      const follows = track.ticks[row]! - track.ticks[row - 1]! <= longestStep;
      run = this.isUsable(track, row) ? Math.min(MAX_RUN, follows ? run + 1 : 1) : 0;
      inputRun = this.lacksInput(track, row) ? 0 : Math.min(run, inputRun + 1);
      if (row < from) continue;
      runs[row - from] = run;
      inputRuns[row - from] = inputRun;
    }
    return { ...rows, runs, inputRuns };
  }

  /** All of some rows, block after block. */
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

/** The block as whatever reads inputs must see it, where a row with none is a break. */
export function requireInput(block: Block): Block {
  return { ...block, runs: block.inputRuns };
}

/** Calls `visit` with each row that ends a run of at least `fewest` real rows, and with that run's length. */
export function forEachStep(
  { from, runs }: Block,
  visit: (row: number, run: number) => void,
  fewest = 2,
): void {
  for (let at = 0; at < runs.length; at++) if (runs[at]! >= fewest) visit(from + at, runs[at]!);
}

/** The distance a tick from the row before, or NaN if either lacks a position. */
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
