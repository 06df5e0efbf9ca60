/** How far from the current tick an input may lie, either way. At 60 Hz it is over four seconds. */
export const INPUT_HORIZON_TICKS = 255;
const SLOTS = 512;
const EMPTY = -0x8000_0000;

/** Some of a buffer's inputs, a row for each. */
export interface SavedInputs {
  players: Uint32Array;
  ticks: Int32Array;
  values: Float32Array;
}

/** Every player's real inputs around the current tick. Repeats are ignored: the first value for a tick stands. */
export class InputBuffer {
  private readonly ticks: Int32Array;
  private readonly values: Float32Array;

  constructor(
    readonly players: number,
    /** How many values an input has. */
    readonly width: number,
  ) {
    this.ticks = new Int32Array(players * SLOTS).fill(EMPTY);
    this.values = new Float32Array(players * SLOTS * width);
  }

  /** Whether the input was news. One too far from `currentTick`, or for no player of ours, is not kept. */
  put(player: number, tick: number, values: ArrayLike<number>, currentTick: number): boolean {
    if (player >= this.players || tick < 0 || Math.abs(tick - currentTick) > INPUT_HORIZON_TICKS)
      return false;
    if (this.has(player, tick)) return false;
    const slot = slotOf(player, tick);
    this.ticks[slot] = tick;
    this.values.set(values, slot * this.width);
    return true;
  }

  has(player: number, tick: number): boolean {
    return this.ticks[slotOf(player, tick)] === tick;
  }

  /** One value of an input that `has` is true for. */
  value(player: number, tick: number, index: number): number {
    return this.values[slotOf(player, tick) * this.width + index]!;
  }

  /** Fills `into` with one value of each input from `tick` backwards, and NaN where there is none. */
  copyHistory(player: number, tick: number, index: number, into: Float32Array): void {
    const { ticks, values, width } = this;
    for (let back = 0; back < into.length; back++) {
      const slot = slotOf(player, tick - back);
      into[back] = ticks[slot] === tick - back ? values[slot * width + index]! : NaN;
    }
  }

  /** How many ticks before `tick` the player's newest input lies, or undefined if that is over `maxAge`. */
  ageAt(player: number, tick: number, maxAge: number): number | undefined {
    for (let age = 0; age <= maxAge; age++) if (this.has(player, tick - age)) return age;
    return undefined;
  }

  /** A copy of the inputs for `fromTick` and later. */
  snapshot(fromTick: number): SavedInputs {
    const { ticks, width } = this;
    const slots: number[] = [];
    for (let slot = 0; slot < ticks.length; slot++) if (ticks[slot]! >= fromTick) slots.push(slot);
    const saved = {
      players: new Uint32Array(slots.length),
      ticks: new Int32Array(slots.length),
      values: new Float32Array(slots.length * width),
    };
    slots.forEach((slot, row) => {
      saved.players[row] = Math.floor(slot / SLOTS);
      saved.ticks[row] = ticks[slot]!;
      for (let at = 0; at < width; at++) saved.values[row * width + at] = this.values[slot * width + at]!;
    });
    return saved;
  }

  restore({ players, ticks, values }: SavedInputs): void {
    const { width } = this;
    ticks.forEach((tick, row) =>
      this.put(players[row]!, tick, values.subarray(row * width, (row + 1) * width), tick),
    );
  }
}

function slotOf(player: number, tick: number): number {
  return player * SLOTS + (tick & (SLOTS - 1));
}
