import type { PlayerRow, TickRequest } from '../protocol.generated.js';
import { wrapInto } from './tick-wrap.js';

export const WINDOW_TICKS = 1024;
/** Players who join a round after this many others are not remembered. */
const MAX_PLAYERS = 1024;

/**
 * How a request's rows compare with those that the round has received:
 * - `conflict`: a player had other values at that tick.
 * - `repeat`: a player had the same values, or there are no rows.
 * - `unknownPlayers`: none of the players is known.
 * - `newRows`: the rows are new to that tick, as far as can be told.
 */
export type RowComparison = 'conflict' | 'repeat' | 'unknownPlayers' | 'newRows';

export interface SavedDigest {
  /** A ring buffer with the digest of one sampled row for each of the latest ticks, or 0. */
  digests: Uint32Array<ArrayBuffer>;
  /** The tick and the digest of each player's first row. */
  firstRows: Map<string, { tick: number; digest: number }>;
}

const FNV_PRIME = 0x01000193;
const float = new Float64Array(1);
const halves = new Uint32Array(float.buffer);

function mix(hash: number, word: number): number {
  const product = Math.imul(hash ^ word, FNV_PRIME);
  return product ^ (product >>> 15);
}

function mixNumber(hash: number, value: number): number {
  float[0] = value;
  return mix(mix(hash, halves[0]!), halves[1]!);
}

function mixCells(hash: number, cells: PlayerRow['state']): number {
  for (const name in cells) {
    const value = cells[name];
    if (typeof value === 'number') hash = mixNumber(hash, value);
  }
  return hash;
}

/**
 * A nonzero 16-bit hash of the player and the tick. The row with the lowest tag is sampled, so players take
 * turns.
 */
function tagOf({ player }: PlayerRow, tick: number): number {
  const name = String(player);
  let hash = 1;
  for (let at = 0; at < name.length; at++) hash = mix(hash, name.charCodeAt(at));
  return mixNumber(hash, tick) & 0xffff || 1;
}

/** The row's tag in the high 16 bits, and a hash of its numeric cells in the low 16. */
function digestOf(row: PlayerRow, tick: number): number {
  return ((tagOf(row, tick) << 16) | (mixCells(mixCells(1, row.inputs), row.state) & 0xffff)) >>> 0;
}

/**
 * Leaves out rows that carry an earlier tick of their own, since they say nothing about the request's tick.
 */
function rowsAtTick({ players = [], tick }: TickRequest): PlayerRow[] {
  return players.filter((row) => (row.tick ?? tick) === tick);
}

/**
 * A fingerprint of a round's rows, in a few kilobytes: a digest of each player's first row, and of one row at
 * each of the latest ticks. One row a tick is enough, since a new round differs at tick after tick.
 */
export class RoundDigest {
  private readonly digests: SavedDigest['digests'];
  private readonly firstRows: SavedDigest['firstRows'];

  constructor({ digests, firstRows }: Partial<SavedDigest>) {
    this.digests = digests?.slice() ?? new Uint32Array(WINDOW_TICKS);
    this.firstRows = new Map(firstRows);
  }

  /** Clears the ring's slots for the ticks after `from`, up to and including `to`. */
  advance(from: number, to: number): void {
    for (let tick = Math.max(from, to - WINDOW_TICKS) + 1; tick <= to; tick++) this.digests[slotOf(tick)] = 0;
  }

  /** Records the rows of a request, which must be at the latest tick. */
  record(request: TickRequest, tick: number): void {
    let sample: PlayerRow | undefined;
    let lowestTag = Infinity;
    for (const row of rowsAtTick(request)) {
      const player = String(row.player);
      const tag = tagOf(row, tick);
      if (tag < lowestTag) {
        sample = row;
        lowestTag = tag;
      }
      if (!this.firstRows.has(player) && this.firstRows.size < MAX_PLAYERS)
        this.firstRows.set(player, { tick, digest: digestOf(row, tick) });
    }
    if (sample) this.digests[slotOf(tick)] ||= digestOf(sample, tick);
  }

  compare(request: TickRequest, tick: number, latest: number): RowComparison {
    const rows = rowsAtTick(request);
    const sampled = latest - tick < WINDOW_TICKS ? this.digests[slotOf(tick)]! : 0;
    let isRepeat = rows.length === 0;
    let isAnyKnown = false;
    for (const row of rows) {
      const first = this.firstRows.get(String(row.player));
      isAnyKnown ||= first !== undefined;
      const isFirstRow = first?.tick === tick;
      const isComparable = isFirstRow || tagOf(row, tick) === sampled >>> 16;
      if (!isComparable) continue;
      if (digestOf(row, tick) !== (isFirstRow ? first.digest : sampled)) return 'conflict';
      isRepeat = true;
    }
    if (isRepeat) return 'repeat';
    return isAnyKnown ? 'newRows' : 'unknownPlayers';
  }

  snapshot(): SavedDigest {
    return { digests: this.digests.slice(), firstRows: new Map(this.firstRows) };
  }
}

function slotOf(tick: number): number {
  return wrapInto(tick, 0, WINDOW_TICKS);
}
