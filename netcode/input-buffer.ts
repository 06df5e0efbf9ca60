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
  /** The length of each player's ring, which is a power of two. */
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
    return this.ticks[this.slot(player, tick)] === tick;
  }

  /** One value of a stored input. Check with `has` first. */
  value(player: number, tick: number, index: number): number {
    return this.values[this.slot(player, tick) * this.width + index]!;
  }

  /** How many ticks before `tick` the player's newest input lies, or undefined if that is over `maxAge`. */
  ageAt(player: number, tick: number, maxAge: number): number | undefined {
    let minAge = Infinity;
    for (let back = 0; back <= maxAge && back < Math.min(minAge, this.slots); back++) {
      const age = tick - this.ticks[this.slot(player, tick - back)]!;
      if (age >= 0 && age <= maxAge) minAge = Math.min(minAge, age);
    }
    return minAge < Infinity ? minAge : undefined;
  }

  /** A copy of the inputs for `fromTick` and later. */
  snapshot(fromTick: number): SavedInputs {
    const { ticks, width } = this;
    const savedSlots: number[] = [];
    const span = Math.min(this.slots, this.newestTick - fromTick + 1);
    for (let player = 0; player < this.players; player++) {
      for (let tick = this.newestTick - span + 1; tick <= this.newestTick; tick++)
        if (ticks[this.slot(player, tick)]! >= fromTick) savedSlots.push(this.slot(player, tick));
    }
    const saved = {
      players: new Uint32Array(savedSlots.length),
      ticks: new Float64Array(savedSlots.length),
      values: new Float32Array(savedSlots.length * width),
    };
    savedSlots.forEach((slot, row) => {
      saved.players[row] = Math.floor(slot / this.slots);
      saved.ticks[row] = ticks[slot]!;
      for (let at = 0; at < width; at++) saved.values[row * width + at] = this.values[slot * width + at]!;
    });
    return saved;
  }

  restore({ players, ticks, values }: SavedInputs): void {
    const { width } = this;
    ticks.forEach((tick, row) => {
      const input = values.subarray(row * width, (row + 1) * width);
      if (this.isValid(players[row]!, tick, input)) this.store(players[row]!, tick, input, tick);
    });
  }

  private isValid(player: number, tick: number, values: ArrayLike<number>): boolean {
    if (!Number.isInteger(player) || player < 0 || player >= this.players) return false;
    if (!Number.isSafeInteger(tick) || tick < 0 || values.length !== this.width) return false;
    for (let at = 0; at < values.length; at++) if (!Number.isFinite(Math.fround(values[at]!))) return false;
    return true;
  }

  private store(player: number, tick: number, values: ArrayLike<number>, arrivalTick: number): boolean {
    if (this.has(player, tick)) return false;
    const slot = this.slot(player, tick);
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

  private slot(player: number, tick: number): number {
    return player * this.slots + (tick & (this.slots - 1));
  }
}
