import { HighWaterMark } from './high-water-mark.js';

/** This is over four seconds at 60 Hz. */
const INPUT_HORIZON_TICKS = 255;
const EMPTY = NaN;
/** The clock has restarted when two of its ticks in a row lie further back than a rollback goes. */
const RESTART = { confirmations: 2, toleranceTicks: 32 };

/** Some of a buffer's inputs, a row for each. */
export interface SavedInputs {
  players: Uint32Array;
  ticks: Int32Array | Float64Array;
  values: Float32Array;
}

/**
 * A ring buffer of every player's real inputs around the current tick. The first input for a tick wins over repeats.
 */
export class InputBuffer {
  /** How many ticks the ring holds, which is a power of two. */
  private readonly slots: number;
  private readonly ticks: Float64Array;
  /** The current tick when each input came. */
  private readonly arrivalTicks: Float64Array;
  private readonly values: Float32Array;
  private readonly clock = new HighWaterMark(RESTART.confirmations, RESTART.toleranceTicks);
  private currentTick = -Infinity;
  private newestTick = -1;

  constructor(
    readonly players: number,
    /** How many values an input has. */
    readonly width: number,
    /** How far from the current tick an input may lie, either way. */
    private readonly horizonTicks = INPUT_HORIZON_TICKS,
  ) {
    // This is the smallest power of two that holds the current tick and the horizon on both sides of it.
    this.slots = 1 << (32 - Math.clz32(2 * horizonTicks));
    this.ticks = new Float64Array(players * this.slots).fill(EMPTY);
    this.arrivalTicks = new Float64Array(players * this.slots);
    this.values = new Float32Array(players * this.slots * width);
  }

  /**
   * Stores an input, and returns whether it was new. It is refused if its tick is too far from `currentTick`, if there
   * is no such player, or if it is not `width` finite values.
   */
  put(player: number, tick: number, values: ArrayLike<number>, currentTick: number): boolean {
    if (!(Math.abs(tick - currentTick) <= this.horizonTicks) || !this.isValid(player, tick, values))
      return false;
    if (currentTick !== this.currentTick && this.clock.offer(currentTick)) this.forgetAfter(currentTick);
    this.currentTick = currentTick;
    return this.store(player, tick, values, currentTick);
  }

  has(player: number, tick: number): boolean {
    return this.isPlayer(player) && this.ticks[this.slot(player, tick)] === tick;
  }

  /** One value of a stored input. Check with `has` first. */
  value(player: number, tick: number, index: number): number {
    return this.values[this.slot(player, tick) * this.width + index]!;
  }

  /** How many ticks before `tick` the player's newest input lies, or undefined if that is over `maxAge`. */
  ageAt(player: number, tick: number, maxAge: number): number | undefined {
    if (!this.isPlayer(player)) return undefined;
    let minAge = Infinity;
    for (let back = 0; back <= maxAge && back < Math.min(minAge, this.slots); back++) {
      const age = tick - this.ticks[this.slot(player, tick - back)]!;
      if (age >= 0 && age <= maxAge) minAge = Math.min(minAge, age);
    }
    return minAge < Infinity ? minAge : undefined;
  }

  /** A copy of the inputs for `fromTick` and later, and of each player's newest in the `olderTicks` before it. */
  snapshot(fromTick: number, olderTicks = 0): SavedInputs {
    const { ticks, values, width, players, newestTick } = this;
    const firstTick = Math.max(fromTick, newestTick - this.slots + 1);
    const maxRows = (Math.max(0, Math.floor(newestTick - firstTick) + 1) + 1) * players;
    const saved = {
      players: new Uint32Array(maxRows),
      ticks: new Float64Array(maxRows),
      values: new Float32Array(maxRows * width),
    };
    let rows = 0;
    const save = (player: number, slot: number): void => {
      saved.players[rows] = player;
      saved.ticks[rows] = ticks[slot]!;
      for (let at = 0; at < width; at++) saved.values[rows * width + at] = values[slot * width + at]!;
      rows++;
    };
    for (let player = 0; player < players && olderTicks > 0; player++) {
      const age = this.ageAt(player, fromTick - 1, olderTicks - 1);
      if (age !== undefined) save(player, this.slot(player, fromTick - 1 - age));
    }
    for (let tick = Math.ceil(firstTick); tick <= newestTick; tick++)
      for (let player = 0, slot = this.slot(0, tick); player < players; player++, slot++)
        if (ticks[slot]! >= fromTick) save(player, slot);
    return {
      players: saved.players.subarray(0, rows),
      ticks: saved.ticks.subarray(0, rows),
      values: saved.values.subarray(0, rows * width),
    };
  }

  restore({ players, ticks, values }: SavedInputs): void {
    const { width } = this;
    ticks.forEach((tick, row) => {
      const input = values.subarray(row * width, (row + 1) * width);
      if (this.isValid(players[row]!, tick, input)) this.store(players[row]!, tick, input, tick);
    });
  }

  private isPlayer(player: number): boolean {
    return Number.isInteger(player) && player >= 0 && player < this.players;
  }

  private isValid(player: number, tick: number, values: ArrayLike<number>): boolean {
    if (!this.isPlayer(player)) return false;
    if (!Number.isSafeInteger(tick) || tick < 0 || values.length !== this.width) return false;
    for (let at = 0; at < values.length; at++) if (!Number.isFinite(Math.fround(values[at]!))) return false;
    return true;
  }

  private store(player: number, tick: number, values: ArrayLike<number>, arrivalTick: number): boolean {
    const slot = this.slot(player, tick);
    if (this.ticks[slot] === tick) return false;
    this.ticks[slot] = tick;
    this.arrivalTicks[slot] = arrivalTick;
    this.newestTick = Math.max(this.newestTick, tick);
    for (let at = 0; at < values.length; at++) this.values[slot * this.width + at] = values[at]!;
    return true;
  }

  /** Inputs that arrived before the clock went back would otherwise block the new inputs for the same ticks. */
  private forgetAfter(currentTick: number): void {
    const { ticks, arrivalTicks } = this;
    this.newestTick = -1;
    for (let slot = 0; slot < ticks.length; slot++) {
      if (arrivalTicks[slot]! >= currentTick) ticks[slot] = EMPTY;
      else if (ticks[slot]! > this.newestTick) this.newestTick = ticks[slot]!;
    }
  }

  /** The inputs of one tick lie together, since they are written and read together. */
  private slot(player: number, tick: number): number {
    return (tick & (this.slots - 1)) * this.players + player;
  }
}
