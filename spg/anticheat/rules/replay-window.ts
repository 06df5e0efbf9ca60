import type { InputRule } from './rules.js';

/** At 60 Hz the window is 17 s, which is as long as the GSE keeps input. */
const WINDOW_TICKS = 1024;
/** This is four times as far as an honest client ever runs ahead of the server. */
export const MAX_AHEAD_TICKS = 120;
/** An honest client sends one packet a tick, and for redundancy a packet may repeat up to 60 earlier inputs. */
const REPEATS_PER_TICK = 64;
const MAX_REPEAT_BURST = REPEATS_PER_TICK * 120;
const NO_TICK = -1;

/**
 * Remembers the ticks that one controller of one player has sent, in order to catch replayed, altered and early input.
 * A token bucket limits how often ticks may be repeated. Lag alone breaks no rule here that counts as evidence.
 */
export class ReplayWindow {
  /** A tick and its hash for each slot. They lie side by side, since a row reads both. */
  private readonly entries = new Int32Array(2 * WINDOW_TICKS).fill(NO_TICK);
  private newestTick = NO_TICK;
  private lastLostTick = NO_TICK;
  private repeatTokens = MAX_REPEAT_BURST;

  constructor(private serverTick: number) {}

  /**
   * Records a row by its tick and the hash of its values. Returns the rule that it breaks, or else whether the GSE
   * still needs it.
   */
  check(tick: number, hash: number, serverTick: number): InputRule | 'needed' | 'redundant' {
    this.refill(serverTick - this.serverTick);
    this.serverTick = serverTick;
    if (tick < 0) return 'forgery';
    if (tick > serverTick + MAX_AHEAD_TICKS) return 'speed';
    if (tick <= this.newestTick - WINDOW_TICKS) return this.takeToken() ? 'stale' : 'flood';
    const { entries } = this;
    const at = 2 * (tick % WINDOW_TICKS);
    if (entries[at] !== tick) {
      entries[at] = tick;
      entries[at + 1] = hash;
      this.newestTick = Math.max(this.newestTick, tick);
      // A new tick earns tokens too, because the packets that an outage held back all arrive at once.
      this.refill(1);
      return 'needed';
    }
    if (entries[at + 1] !== hash) return 'forgery';
    if (!this.takeToken()) return 'flood';
    return tick <= this.lastLostTick ? 'needed' : 'redundant';
  }

  /** The GSE lacked this tick. If it had come, the GSE has lost its buffer, and needs all ticks so far again. */
  noteMissing(tick: number): void {
    if (this.entries[2 * (tick % WINDOW_TICKS)] === tick) this.lastLostTick = this.newestTick;
  }

  private takeToken(): boolean {
    if (this.repeatTokens < 1) return false;
    this.repeatTokens--;
    return true;
  }

  private refill(ticks: number): void {
    this.repeatTokens = Math.min(MAX_REPEAT_BURST, this.repeatTokens + REPEATS_PER_TICK * Math.max(0, ticks));
  }
}
