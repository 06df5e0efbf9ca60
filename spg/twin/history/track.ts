import { countAtMost } from '../../../netcode/binary-search.js';
import type { Cell, ColumnSpec } from '../../game/columns.js';
import { FLAGS_PER_CELL, type RowFormat } from './row-format.js';

/** One player's rows in one match. It is plain data, so it can go to a thread. */
export interface Track {
  player: string;
  length: number;
  ticks: Float64Array;
  /** The rows one after another, each laid out as `RowFormat` says. */
  cells: Float64Array;
  /** For each column, the text that each stored category stands for. The tracks of a match share it. */
  categories: string[][];
  /** Only a live match's tracks have it. */
  runs?: LatestRuns;
}

/** The counts of row-runs.ts, for one row of one array of cells. */
export interface LatestRuns {
  cells: Float64Array;
  row: number;
  repeats: Uint8Array;
  steadyRows: number;
  /** What a steady row was counted by. */
  limits: { maxGap: number; maxSquaredSpeed: number };
}

/** A scene's window as it lies in a track. Rows are never changed once they are in a track, so it stays valid. */
export interface TrackWindow extends Pick<Track, 'cells' | 'ticks' | 'categories' | 'runs'> {
  /** The window is this row and those before it, `count` in all. */
  newest: number;
  count: number;
  /** The scene's tick and position, to which the window's are relative. */
  tick: number;
  origin: Float64Array;
}

/** One row of one player, from which a prediction is made. `match` holds the tracks of all players. */
export interface SamplePoint {
  track: Track;
  row: number;
  match: readonly Track[];
}

const MIN_CAPACITY = 32;

export function newTrack(
  { player, categories }: Pick<Track, 'player' | 'categories'>,
  { width }: RowFormat,
  capacity: number,
  Memory: new (bytes: number) => ArrayBufferLike = ArrayBuffer,
): Track {
  const ticks = new Float64Array(new Memory(8 * capacity));
  const cells = new Float64Array(new Memory(8 * capacity * width));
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
export function rowAt({ ticks, length }: Pick<Track, 'ticks' | 'length'>, tick: number, near = 0): number {
  // If no tick has been skipped, the row follows from the tick without a search.
  const guess = near + (tick - ticks[near]!);
  if (guess >= 0 && guess < length && ticks[guess | 0] === tick) return guess | 0;
  return countAtMost(ticks, tick, length) - 1;
}

/** A player's last row up to a tick, or -1 if there is none within `maxGap` ticks. */
export function recentRowAt({ timing }: RowFormat, track: Track, tick: number): number {
  if (track.ticks[0]! > tick || track.ticks[track.length - 1]! < tick - timing.maxGap) return -1;
  const row = rowAt(track, tick);
  return tick - track.ticks[row]! > timing.maxGap ? -1 : row;
}

export function cellOf({ width }: RowFormat, { track, row }: SamplePoint, column: number): number {
  return track.cells[row * width + column]!;
}

/** Decodes a stored value: a category becomes its text, and NaN becomes an empty cell. */
export function toCell({ kind, at }: ColumnSpec, { categories }: Track, value: number): Cell {
  if (Number.isNaN(value)) return undefined;
  return kind === 'category' ? categories[at]![value] : value;
}

/** The cell of a row, and the bit in it, that say whether a column was empty. */
export function flagPosition(format: RowFormat, column: number): { offset: number; mask: number } {
  return { offset: flagCell(format, 0, column), mask: 1 << (column % FLAGS_PER_CELL) };
}

function flagCell({ width, columns }: RowFormat, row: number, flag: number): number {
  return row * width + columns.length + Math.floor(flag / FLAGS_PER_CELL);
}

function setFlag(format: RowFormat, { cells }: Track, row: number, flag: number): void {
  cells[flagCell(format, row, flag)]! += 1 << (flag % FLAGS_PER_CELL);
}

function hasFlag(format: RowFormat, { cells }: Pick<Track, 'cells'>, row: number, flag: number): boolean {
  return ((cells[flagCell(format, row, flag)]! >> (flag % FLAGS_PER_CELL)) & 1) === 1;
}

export function wasEmpty(
  format: RowFormat,
  track: Pick<Track, 'cells'>,
  row: number,
  column: number,
): boolean {
  return hasFlag(format, track, row, column);
}

/** Whether the server set the player's state itself at this row. */
export function wasCorrected(format: RowFormat, track: Track, row: number): boolean {
  return hasFlag(format, track, row, format.columns.length);
}

/** Whether this is the first row, or follows so long an absence that a live match would have dropped the player. */
export function followsLongAbsence({ timing }: RowFormat, { ticks }: Track, row: number): boolean {
  return row === 0 || ticks[row]! - ticks[row - 1]! > timing.maxAhead;
}

/**
 * Adds a row after the last. `values` has a number for each column, and NaN for an empty cell. An empty cell is stored
 * as the column's last known value, with its flag set.
 */
export function append(
  format: RowFormat,
  track: Track,
  tick: number,
  values: Float64Array,
  isCorrected = false,
): void {
  const { width, columns } = format;
  if (track.length === track.ticks.length)
    Object.assign(track, copyTrack(format, track, 0, Math.max(MIN_CAPACITY, 2 * track.length)));
  const { cells } = track;
  const row = track.length++;
  const start = row * width;
  track.ticks[row] = tick;
  for (let column = 0; column < columns.length; column++) {
    const value = (cells[start + column] = values[column]!);
    if (Number.isNaN(value)) markEmpty(format, track, row, column);
  }
  if (isCorrected) setFlag(format, track, row, columns.length);
}

function markEmpty(format: RowFormat, track: Track, row: number, column: number): void {
  const at = row * format.width + column;
  if (!followsLongAbsence(format, track, row)) track.cells[at] = track.cells[at - format.width]!;
  setFlag(format, track, row, column);
}
