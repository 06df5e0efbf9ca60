/** At 60 Hz it is over four seconds. */
export const INPUT_HORIZON_TICKS = 255;
const EMPTY = -0x8000_0000;

/** Some of a buffer's inputs, a row for each. */
export interface SavedInputs {
  players: Uint32Array;
  ticks: Int32Array;
  values: Float32Array;
}

/** Every player's real inputs around the current tick. Repeats are ignored: the first value for a tick stands. */
export class InputBuffer {
  /** For each player. It is a power of two. */
  private readonly slots: number;
  private readonly ticks: Int32Array;
  private readonly values: Float32Array;
  private newestTick = -1;

  constructor(
    readonly players: number,
    /** How many values an input has. */
    readonly width: number,
    /** How far from the current tick an input may lie, either way. */
    private readonly horizonTicks = INPUT_HORIZON_TICKS,
  ) {
    this.slots = 1 << (32 - Math.clz32(2 * horizonTicks));
    this.ticks = new Int32Array(players * this.slots).fill(EMPTY);
    this.values = new Float32Array(players * this.slots * width);
  }

  /** Whether the input was news. One too far from `currentTick`, or for no player of ours, is not kept. */
  put(player: number, tick: number, values: ArrayLike<number>, currentTick: number): boolean {
    if (player >= this.players || tick < 0 || Math.abs(tick - currentTick) > this.horizonTicks) return false;
    if (this.has(player, tick)) return false;
    const slot = this.slot(player, tick);
    this.ticks[slot] = tick;
    this.newestTick = Math.max(this.newestTick, tick);
    for (let at = 0; at < values.length; at++) this.values[slot * this.width + at] = values[at]!;
    return true;
  }

  has(player: number, tick: number): boolean {
    return this.ticks[this.slot(player, tick)] === tick;
  }

  /** One value of an input that `has` is true for. */
  value(player: number, tick: number, index: number): number {
    return this.values[this.slot(player, tick) * this.width + index]!;
  }

  /** How many ticks before `tick` the player's newest input lies, or undefined if that is over `maxAge`. */
  ageAt(player: number, tick: number, maxAge: number): number | undefined {
    for (let age = 0; age <= maxAge; age++) if (this.has(player, tick - age)) return age;
    return undefined;
  }

  /** A copy of the inputs for `fromTick` and later. */
  snapshot(fromTick: number): SavedInputs {
    const { ticks, width } = this;
    const kept: number[] = [];
    const span = Math.min(this.slots, this.newestTick - fromTick + 1);
    for (let player = 0; player < this.players; player++) {
      for (let tick = this.newestTick - span + 1; tick <= this.newestTick; tick++)
        if (ticks[this.slot(player, tick)]! >= fromTick) kept.push(this.slot(player, tick));
    }
    const saved = {
      players: new Uint32Array(kept.length),
      ticks: new Int32Array(kept.length),
      values: new Float32Array(kept.length * width),
    };
    kept.forEach((slot, row) => {
      saved.players[row] = Math.floor(slot / this.slots);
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

  private slot(player: number, tick: number): number {
    return player * this.slots + (tick & (this.slots - 1));
  }
}
