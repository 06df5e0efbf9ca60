import type { PlayerRow, TickRequest } from '../protocol.generated.js';
import { wrapInto } from './tick-wrap.js';

export const WINDOW_TICKS = 1024;
/** Those who join a round after so many others are not remembered. */
const MAX_PLAYERS = 1024;

/**
 * How a request's rows compare with what the round has heard:
 * - `conflict`: a player had other values at that tick.
 * - `repeat`: a player had the same values, or there are no rows.
 * - `strangers`: none of the players is known.
 * - `unheard`: the rows are new to that tick, as far as can be told.
 */
export type RowComparison = 'conflict' | 'repeat' | 'strangers' | 'unheard';

export interface SavedDigest {
  /** Of one row at each tick. */
  digests: Uint32Array<ArrayBuffer>;
  /** By player. */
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

/** 16 bits that are never all 0. They change with the tick, so each player has the lowest in turn. */
function tagOf({ player }: PlayerRow, tick: number): number {
  const name = String(player);
  let hash = 1;
  for (let at = 0; at < name.length; at++) hash = mix(hash, name.charCodeAt(at));
  return mixNumber(hash, tick) & 0xffff || 1;
}

/** The player's tag, and 16 bits for their numbers. */
function digestOf(row: PlayerRow, tick: number): number {
  return ((tagOf(row, tick) << 16) | (mixCells(mixCells(1, row.inputs), row.state) & 0xffff)) >>> 0;
}

/** A row with an earlier tick of its own says nothing of the request's. */
function rowsAtTick({ players = [], tick }: TickRequest): PlayerRow[] {
  return players.filter((row) => (row.tick ?? tick) === tick);
}

/**
 * What a round has heard, in a few kilobytes: a digest of each player's first row, and of one row at each of the
 * latest ticks. One is enough, since a new round differs at tick after tick.
 */
export class RoundDigest {
  private readonly digests: SavedDigest['digests'];
  private readonly firstRows: SavedDigest['firstRows'];

  constructor({ digests, firstRows }: Partial<SavedDigest>) {
    this.digests = digests?.slice() ?? new Uint32Array(WINDOW_TICKS);
    this.firstRows = new Map(firstRows);
  }

  /** Makes room for the ticks after `from`, up to `to`. */
  advance(from: number, to: number): void {
    for (let tick = Math.max(from, to - WINDOW_TICKS) + 1; tick <= to; tick++) this.digests[slotOf(tick)] = 0;
  }

  /** The request is at the latest tick. */
  record(request: TickRequest, tick: number): void {
    let [sample, lowestTag]: [PlayerRow | undefined, number] = [undefined, Infinity];
    for (const row of rowsAtTick(request)) {
      const [player, tag] = [String(row.player), tagOf(row, tick)];
      if (tag < lowestTag) [sample, lowestTag] = [row, tag];
      if (!this.firstRows.has(player) && this.firstRows.size < MAX_PLAYERS)
        this.firstRows.set(player, { tick, digest: digestOf(row, tick) });
    }
    if (sample) this.digests[slotOf(tick)] ||= digestOf(sample, tick);
  }

  compare(request: TickRequest, tick: number, latest: number): RowComparison {
    const rows = rowsAtTick(request);
    const sampled = latest - tick < WINDOW_TICKS ? this.digests[slotOf(tick)]! : 0;
    let [isRepeat, isAnyKnown] = [rows.length === 0, false];
    for (const row of rows) {
      const first = this.firstRows.get(String(row.player));
      isAnyKnown ||= first !== undefined;
      if (first?.tick !== tick && tagOf(row, tick) !== sampled >>> 16) continue;
      if (digestOf(row, tick) !== (first?.tick === tick ? first.digest : sampled)) return 'conflict';
      isRepeat = true;
    }
    if (isRepeat) return 'repeat';
    return isAnyKnown ? 'unheard' : 'strangers';
  }

  snapshot(): SavedDigest {
    return { digests: this.digests.slice(), firstRows: new Map(this.firstRows) };
  }
}

function slotOf(tick: number): number {
  return wrapInto(tick, 0, WINDOW_TICKS);
}
