/** In the long run one late input in eight is applied, and at first 240 in a row. A poor link needs under half of that. */
const TICKS_AN_INPUT = 8;
const BURST = 240;
/** The default input buffer. Where it is made smaller, rollback does its work for nothing. */
const FREE_TICKS = 2;

/**
 * Rations rollback. A client that is always late has seen what happened before it chooses its input, and gains by that.
 * An honest one that finds itself late sends earlier.
 */
export class Lateness {
  /** By player, the tick at which they will have their whole ration again. */
  owedUpTo = new Map<number, number>();

  constructor(private readonly bufferTicks = FREE_TICKS) {}

  /** Whether an input for `tick` may still be applied, although the match is at `now`. */
  admit(player: number, tick: number, now: number): boolean {
    if (now - tick + this.bufferTicks < FREE_TICKS) return true;
    const owed = Math.max(now, this.owedUpTo.get(player) ?? now) + TICKS_AN_INPUT;
    if (owed - now > BURST * TICKS_AN_INPUT) return false;
    this.owedUpTo.set(player, owed);
    return true;
  }
}
