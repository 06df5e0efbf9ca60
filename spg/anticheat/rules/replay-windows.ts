import type { InputRule } from './rules.js';

/** At 60 Hz the window is 17 s, which is as long as the GSE keeps input. It must be a power of two. */
const WINDOW_TICKS = 1024;
/** This is four times as far as an honest client ever runs ahead of the server. */
export const MAX_AHEAD_TICKS = 120;
/** An honest client sends one packet a tick, and for redundancy a packet may repeat up to 60 earlier inputs. */
const REPEATS_PER_TICK = 64;
const MAX_REPEAT_BURST = REPEATS_PER_TICK * 120;
const NO_TICK = -1;

/**
 * Remembers the ticks that each player has sent from one kind of controller, in order to catch replayed, altered and
 * early input. A token bucket limits how often ticks may be repeated. Lag alone breaks no rule here that counts as
 * evidence.
 */
export class ReplayWindows {
  /**
   * A tick plus 1 and its hash, for each slot and player, so 0 is an empty entry. The entries of one tick lie together,
   * since they are used together.
   */
  private readonly entries: Int32Array;
  private readonly newestTicks: Int32Array;
  /** The GSE needs the ticks up to these again. */
  private readonly lastLostTicks: Int32Array;
  private readonly repeatTokens: Int32Array;
  /** The server's tick when the tokens were last refilled. */
  private readonly refillTicks: Int32Array;

  constructor(private readonly players: number) {
    this.entries = new Int32Array(2 * WINDOW_TICKS * players);
    this.newestTicks = new Int32Array(players).fill(NO_TICK);
    this.lastLostTicks = new Int32Array(players).fill(NO_TICK);
    this.repeatTokens = new Int32Array(players).fill(MAX_REPEAT_BURST);
    this.refillTicks = new Int32Array(players);
  }

  /**
   * Records a row by its tick and the hash of its values. Returns the rule that it breaks, or else whether the GSE
   * still needs it.
   */
  check(player: number, tick: number, hash: number, serverTick: number): InputRule | 'needed' | 'redundant' {
    const { entries, newestTicks, refillTicks } = this;
    if (serverTick > refillTicks[player]!) this.refill(player, serverTick - refillTicks[player]!);
    refillTicks[player] = serverTick;
    if (tick < 0) return 'forgery';
    if (tick > serverTick + MAX_AHEAD_TICKS) return 'speed';
    if (tick <= newestTicks[player]! - WINDOW_TICKS) return this.takeToken(player) ? 'stale' : 'flood';
    const at = this.entryOf(player, tick);
    if (entries[at] !== tick + 1) {
      entries[at] = tick + 1;
      entries[at + 1] = hash;
      newestTicks[player] = Math.max(newestTicks[player]!, tick);
      // A new tick earns tokens too, because the packets that an outage held back all arrive at once.
      this.refill(player, 1);
      return 'needed';
    }
    if (entries[at + 1] !== hash) return 'forgery';
    if (!this.takeToken(player)) return 'flood';
    return tick <= this.lastLostTicks[player]! ? 'needed' : 'redundant';
  }

  /** The GSE lacked this tick. If it had come, the GSE has lost its buffer, and needs all ticks so far again. */
  noteMissing(player: number, tick: number): void {
    if (this.entries[this.entryOf(player, tick)] === tick + 1)
      this.lastLostTicks[player] = this.newestTicks[player]!;
  }

  forget(player: number): void {
    const slots = Math.min(WINDOW_TICKS, this.newestTicks[player]! + 1);
    for (let slot = 0; slot < slots; slot++) this.entries[this.entryOf(player, slot)] = 0;
    this.newestTicks[player] = NO_TICK;
    this.lastLostTicks[player] = NO_TICK;
    this.repeatTokens[player] = MAX_REPEAT_BURST;
  }

  private entryOf(player: number, tick: number): number {
    return 2 * ((tick & (WINDOW_TICKS - 1)) * this.players + player);
  }

  private takeToken(player: number): boolean {
    if (this.repeatTokens[player]! < 1) return false;
    this.repeatTokens[player]!--;
    return true;
  }

  private refill(player: number, ticks: number): void {
    this.repeatTokens[player] = Math.min(
      MAX_REPEAT_BURST,
      this.repeatTokens[player]! + REPEATS_PER_TICK * ticks,
    );
  }
}
