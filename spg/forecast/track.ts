import { FLAGS_PER_CELL, type RowFormat } from './row-format.js';

/** One player's rows in one match. It is plain data, so it can go to a thread. */
export interface Track {
  player: string;
  length: number;
  /** How many earlier rows have been forgotten. */
  forgotten: number;
  ticks: Float64Array;
  /** Row after row, in a `RowFormat`. */
  cells: Float32Array;
}

/** A player at one row, among the match's other players. */
export interface Spot {
  track: Track;
  row: number;
  match: readonly Track[];
}

const FIRST_CAPACITY = 32;
/** Counts of ticks stop here, where a float still holds them exactly. */
const MAX_COUNT = 2 ** 23;

export function newTrack(
  player: string,
  { width }: RowFormat,
  capacity = FIRST_CAPACITY,
  Memory: new (bytes: number) => ArrayBufferLike = ArrayBuffer,
): Track {
  const ticks = new Float64Array(new Memory(8 * capacity));
  return {
    player,
    length: 0,
    forgotten: 0,
    ticks,
    cells: new Float32Array(new Memory(4 * capacity * width)),
  };
}

/** A copy that starts at row `from`, with room for `capacity` rows. */
export function copyTrack(format: RowFormat, track: Track, from: number, capacity: number): Track {
  const copy = newTrack(track.player, format, capacity);
  copy.ticks.set(track.ticks.subarray(from, track.length));
  copy.cells.set(track.cells.subarray(from * format.width, track.length * format.width));
  return { ...copy, length: track.length - from, forgotten: track.forgotten + from };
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

export function wasEmpty(
  { width, emptyAt }: RowFormat,
  { cells }: Track,
  row: number,
  column: number,
): boolean {
  const flags = cells[row * width + emptyAt + Math.floor(column / FLAGS_PER_CELL)]!;
  return ((flags >> (column % FLAGS_PER_CELL)) & 1) === 1;
}

/** The tick at which a row's value of an axis was given. */
export function heardAt({ width, staleAt }: RowFormat, track: Track, row: number, axis: number): number {
  return track.ticks[row]! - track.cells[row * width + staleAt + axis]!;
}

const velocity: number[] = [];

/** Moves the positions on, and says whether the move was play, and not an arrival or a teleport. */
function move(
  format: RowFormat,
  cells: Float32Array,
  at: number,
  values: Float32Array,
  ticks: number,
): boolean {
  const { axes, staleAt, timing, outline } = format;
  let isPlay = ticks <= timing.maxGap;
  let squared = 0;
  for (let axis = 0; axis < axes.length; axis++) {
    const since = Math.min(MAX_COUNT, cells[at + staleAt + axis]! + ticks);
    const value = values[axes[axis]!]!;
    const isGiven = !Number.isNaN(value);
    cells[at + staleAt + axis] = isGiven ? 0 : since;
    velocity[axis] = isGiven ? (value - cells[at + axes[axis]!]!) / since : 0;
    squared += velocity[axis]! ** 2;
    if (isGiven && since > timing.maxGap) isPlay = false;
  }
  return isPlay && squared <= (outline.teleportSpeed ?? Infinity) ** 2;
}

function updateTraces(format: RowFormat, cells: Float32Array, at: number, ticks: number): void {
  const { axes, inputCount, outline, layout } = format;
  let place = at + format.tracesAt;
  for (const { seconds, isSigned } of outline.traces) {
    const share = 1 - Math.exp(-ticks / (seconds * layout.tickRate));
    for (let each = 0; each < axes.length + inputCount; each++, place++) {
      const value = (each < axes.length ? velocity[each]! : cells[at + each - axes.length]!) || 0;
      cells[place]! += share * ((isSigned ? value : Math.abs(value)) - cells[place]!);
    }
  }
}

/** Adds a row after the last. `values` has a number for each column, and NaN for an empty cell. */
export function append(format: RowFormat, track: Track, tick: number, values: Float32Array): void {
  const { width, columns, changeAt, emptyAt, runAt } = format;
  if (track.length === track.ticks.length)
    Object.assign(track, copyTrack(format, track, 0, Math.max(FIRST_CAPACITY, 2 * track.length)));
  const { cells } = track;
  const at = track.length * width;
  const ticks = track.length > 0 ? tick - track.ticks[track.length - 1]! : Infinity;
  // One who comes back after so long starts afresh, since a live match has forgotten them by then.
  const isNew = ticks > format.timing.maxAhead;
  if (isNew) cells.fill(NaN, at, at + columns.length).fill(0, at + columns.length, at + width);
  else cells.copyWithin(at, at - width, at);

  const isPlay = move(format, cells, at, values, ticks);
  cells[at + runAt] = isPlay ? Math.min(MAX_COUNT, cells[at + runAt]! + ticks) : 0;
  cells.fill(0, at + emptyAt, at + runAt);
  for (let column = 0; column < columns.length; column++) {
    const value = values[column]!;
    const before = cells[at + column]!;
    const isEmpty = Number.isNaN(value);
    if (isEmpty) cells[at + emptyAt + Math.floor(column / FLAGS_PER_CELL)]! += 1 << (column % FLAGS_PER_CELL);
    else cells[at + column] = value;
    if (changeAt[column]! < 0) continue;
    const memory = at + changeAt[column]!;
    const hasChanged = isNew || (!isEmpty && value !== before);
    cells[memory] = hasChanged ? 0 : Math.min(MAX_COUNT, cells[memory]! + ticks);
    if (hasChanged) cells[memory + 1] = before;
  }
  if (isPlay) updateTraces(format, cells, at, ticks);
  track.ticks[track.length++] = tick;
}

/**
 * Where an axis was at each of `lags` ticks before it was last given, as an offset from then. It looks only at rows
 * up to `row`, and no further back than the last teleport.
 */
export function pastOffsets(
  format: RowFormat,
  { track, row }: Pick<Spot, 'track' | 'row'>,
  axis: number,
  lags: readonly number[],
  into: Float64Array,
): void {
  const { width, runAt } = format;
  const { cells } = track;
  const column = format.axes[axis]!;
  const now = heardAt(format, track, row, axis);
  const start = Math.min(now, track.ticks[row]! - cells[row * width + runAt]!);
  let at = row;
  let tick = now;
  for (let each = 0; each < lags.length; each++) {
    const wanted = Math.max(start, now - lags[each]!);
    while (tick > wanted && at > 0) tick = heardAt(format, track, --at, axis);
    let value = cells[at * width + column]!;
    if (tick < wanted)
      value +=
        ((cells[(at + 1) * width + column]! - value) * (wanted - tick)) /
        (heardAt(format, track, at + 1, axis) - tick);
    into[each] = value - cells[row * width + column]! || 0;
  }
}
