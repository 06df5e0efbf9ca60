import type { PlayerRow } from './protocol.generated.js';
import { wrapInto } from './tick-wrap.js';

export const WINDOW_TICKS = 1024;

/**
 * How a request's rows compare with those first heard at its tick. `unheard` is a tick that had none, and `conflict`
 * has the same players with other values. `unrelated` has other players, or is too old to tell.
 */
type Likeness = 'repeat' | 'unheard' | 'conflict' | 'unrelated';

const FNV_PRIME = 0x01000193;
const float = new Float64Array(1);
const halves = new Uint32Array(float.buffer);

function mix(hash: number, word: number): number {
  const product = Math.imul(hash ^ word, FNV_PRIME);
  return product ^ (product >>> 15);
}

function mixNumbers(hash: number, cells: PlayerRow['state']): number {
  for (const name in cells) {
    const value = cells[name];
    if (typeof value !== 'number') continue;
    float[0] = value;
    hash = mix(mix(hash, halves[0]!), halves[1]!);
  }
  return hash;
}

/** 16 bits for the players, and 16 for their numbers. It is 0 only if there are no rows. */
export function digestOf(rows: readonly PlayerRow[]): number {
  let [players, values] = [0, 0];
  for (const { player, inputs, state } of rows) {
    const name = String(player);
    let hash = 1;
    for (let at = 0; at < name.length; at++) hash = mix(hash, name.charCodeAt(at));
    players += hash;
    values += mixNumbers(mixNumbers(hash, inputs), state);
  }
  return rows.length === 0 ? 0 : ((players << 16) | (values & 0xffff) | 0x10000) >>> 0;
}

/** A digest of the rows at each of a match's latest ticks. */
export class ReplayWindow {
  constructor(readonly digests = new Uint32Array(WINDOW_TICKS)) {}

  /** Makes room for the ticks after `from`, up to `to`. */
  advance(from: number, to: number): void {
    for (let tick = Math.max(from, to - WINDOW_TICKS) + 1; tick <= to; tick++) this.digests[slotOf(tick)] = 0;
  }

  note(tick: number, digest: number): void {
    this.digests[slotOf(tick)] ||= digest;
  }

  /** The tick must be within the window. */
  compare(tick: number, digest: number): Likeness {
    const heard = this.digests[slotOf(tick)]!;
    if (heard === 0) return 'unheard';
    if (heard === digest) return 'repeat';
    return heard >>> 16 === digest >>> 16 ? 'conflict' : 'unrelated';
  }
}

function slotOf(tick: number): number {
  return wrapInto(tick, 0, WINDOW_TICKS);
}
