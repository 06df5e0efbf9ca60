import type { Cell, ColumnSpec } from '../columns.js';
import { FLAGS_PER_CELL, type RowFormat } from './row-format.js';

/** One player's rows in one match. It is plain data, so it can go to a thread. */
export interface Track {
  player: string;
  length: number;
  ticks: Float64Array;
  /** Row after row, in a `RowFormat`. */
  cells: Float32Array;
  /** For each column, the text that each stored category stands for. The tracks of a match share it. */
  categories: string[][];
}

/** A player at one row, among the match's other players. */
export interface Spot {
  track: Track;
  row: number;
  match: readonly Track[];
}

const FIRST_CAPACITY = 32;

export function newTrack(
  { player, categories }: Pick<Track, 'player' | 'categories'>,
  { width }: RowFormat,
  capacity: number,
  Memory: new (bytes: number) => ArrayBufferLike = ArrayBuffer,
): Track {
  const ticks = new Float64Array(new Memory(8 * capacity));
  const cells = new Float32Array(new Memory(4 * capacity * width));
  return { player, length: 0, ticks, cells, categories };
}

/** A copy that starts at row `from`, with room for `capacity` rows. */
export function copyTrack(format: RowFormat, track: Track, from: number, capacity: number): Track {
  const copy = newTrack(track, format, capacity);
  copy.ticks.set(track.ticks.subarray(from, track.length));
  copy.cells.set(track.cells.subarray(from * format.width, track.length * format.width));
  return { ...copy, length: track.length - from };
}

/** The last row at or before a tick, or -1. `near` is a row to search from. */
export function rowAt({ ticks, length }: Track, tick: number, near = 0): number {
  // Where no tick is skipped, the first guess is right.
  const guess = near + (tick - ticks[near]!);
  if (guess >= 0 && guess < length && ticks[guess | 0] === tick) return guess | 0;
  let low = 0;
  let high = length;
  while (low < high) {
    const middle = (low + high) >>> 1;
    if (ticks[middle]! <= tick) low = middle + 1;
    else high = middle;
  }
  return low - 1;
}

export function cellOf({ width }: RowFormat, { track, row }: Spot, column: number): number {
  return track.cells[row * width + column]!;
}

/** The cell that a stored value stands for. */
export function toCell({ kind, at }: ColumnSpec, { categories }: Track, value: number): Cell {
  if (Number.isNaN(value)) return undefined;
  return kind === 'category' ? categories[at]![value] : value;
}

export function wasEmpty(
  { width, columns }: RowFormat,
  { cells }: Track,
  row: number,
  column: number,
): boolean {
  const flags = cells[row * width + columns.length + Math.floor(column / FLAGS_PER_CELL)]!;
  return ((flags >> (column % FLAGS_PER_CELL)) & 1) === 1;
}

/** Whether the player was away for so long before this row that a live match had forgotten them. */
export function startsAfresh({ timing }: RowFormat, { ticks }: Track, row: number): boolean {
  return row === 0 || ticks[row]! - ticks[row - 1]! > timing.maxAhead;
}

/** Adds a row after the last. `values` has a number for each column, and NaN for an empty cell. */
export function append(format: RowFormat, track: Track, tick: number, values: Float32Array): void {
  const { width, columns } = format;
  if (track.length === track.ticks.length)
    Object.assign(track, copyTrack(format, track, 0, Math.max(FIRST_CAPACITY, 2 * track.length)));
  const { cells } = track;
  const row = track.length++;
  const start = row * width;
  track.ticks[row] = tick;
  const isFirst = startsAfresh(format, track, row);
  for (let column = 0; column < columns.length; column++) {
    const isEmpty = Number.isNaN(values[column]);
    cells[start + column] = isEmpty && !isFirst ? cells[start - width + column]! : values[column]!;
    if (isEmpty)
      cells[start + columns.length + Math.floor(column / FLAGS_PER_CELL)]! += 1 << (column % FLAGS_PER_CELL);
  }
}
