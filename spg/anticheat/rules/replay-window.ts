import type { InputRule } from './rules.js';

/** At 60 Hz it is 17 s, which is as long as the GSE keeps input. */
const REMEMBERED_TICKS = 1024;
/** Four times the most that an honest client runs ahead. */
export const MAX_AHEAD_TICKS = 120;
/** A packet may carry 60 inputs, and a client sends one a tick. */
const REPEATS = { aTick: 64, most: 64 * 120 };
const NONE = -1;

/** The ticks that one controller of one player has sent. It makes no rule that lag could break. */
export class ReplayWindow {
  private readonly ticks = new Int32Array(REMEMBERED_TICKS).fill(NONE);
  private readonly hashes = new Int32Array(REMEMBERED_TICKS);
  private newestTick = NONE;
  private repeatsLeft = REPEATS.most;

  constructor(private serverTick: number) {}

  /** The rule that a row breaks, if any. `hash` is of its values. */
  enter(tick: number, hash: number, serverTick: number): InputRule | undefined {
    this.allow(serverTick - this.serverTick);
    this.serverTick = serverTick;
    if (tick < 0) return 'forgery';
    if (tick > serverTick + MAX_AHEAD_TICKS) return 'speed';
    if (tick <= this.newestTick - REMEMBERED_TICKS) return this.repeat() ?? 'stale';
    const slot = tick % REMEMBERED_TICKS;
    if (this.ticks[slot] !== tick) {
      this.ticks[slot] = tick;
      this.hashes[slot] = hash;
      this.newestTick = Math.max(this.newestTick, tick);
      // Packets that an outage held back come all at once, and each brings a new tick.
      this.allow(1);
      return undefined;
    }
    return this.hashes[slot] === hash ? this.repeat() : 'forgery';
  }

  private repeat(): 'flood' | undefined {
    if (this.repeatsLeft < 1) return 'flood';
    this.repeatsLeft--;
    return undefined;
  }

  private allow(ticks: number): void {
    this.repeatsLeft = Math.min(REPEATS.most, this.repeatsLeft + REPEATS.aTick * Math.max(0, ticks));
  }
}
