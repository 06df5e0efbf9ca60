import { MAX_ROLLBACK_TICKS } from '../../game/timeline.js';

/** In the long run one late input in eight is applied, and at first 240 in a row. A poor link needs under half of that. */
const TICKS_AN_INPUT = 8;
const BURST = 240;
/** One more than the default input buffer, since a real link's delay may stay that much over its usual for a minute. */
const FREE_TICKS = 3;

/** By player: the tick at which they will have their whole ration again, and the last ticks that went past it. */
export type Rations = Map<number, { owedUpTo: number; refused: number[] }>;

/**
 * Rations rollback. A client that is always late has seen what happened before it chooses its input, and gains by that.
 * An honest one that finds itself late sends earlier.
 */
export class RollbackBudget {
  rations: Rations = new Map();

  constructor(private readonly bufferTicks = 2) {}

  /** Whether an input for `tick` may still be applied, although the match is at `now`. */
  admit(player: number, tick: number, now: number): boolean {
    if (now - tick + this.bufferTicks < FREE_TICKS) return true;
    const ration = this.rations.get(player) ?? { owedUpTo: now, refused: [] };
    this.rations.set(player, ration);
    const owed = Math.max(now, ration.owedUpTo) + TICKS_AN_INPUT;
    const isAdmitted = owed - now <= BURST * TICKS_AN_INPUT;
    if (isAdmitted) ration.owedUpTo = owed;
    else ration.refused = [...ration.refused.filter((each) => each >= now - MAX_ROLLBACK_TICKS), tick];
    return isAdmitted;
  }

  /** Then no rollback applies it, though it still tells what the player does next. */
  wasRefused(player: number, tick: number): boolean {
    return this.rations.get(player)?.refused.includes(tick) === true;
  }
}
