import { deadReckon, type PositionUpdate } from '../../../netcode/dead-reckoning.js';
import type { PlayerPrediction, PlayerRow, Value } from '../protocol.generated.js';

/** What to use in place of a player who was not heard at a tick. */
export interface StandIn {
  player: string;
  tick: number;
  /** The ticks since the player's last row. */
  gap: number;
  /** `hold` is for a gap past `maxGapTicks`, and for a player with no position yet. */
  source: 'sidecar' | 'dead-reckoning' | 'hold';
  /** What gave the position, such as `learned`. */
  method: PlayerPrediction['method'];
  /** The true position is within this distance nine times in ten. Only a sidecar with a model gives one. */
  radius: number | null;
  inputs: Record<string, Value>;
  state: Record<string, Value>;
}

export interface Reckoning {
  positions: readonly string[];
  oneShot: readonly string[];
  maxGapTicks: number;
}

/** Cells that were empty keep their last value. */
function merge(into: Record<string, Value>, cells: Record<string, Value> = {}): void {
  for (const [name, value] of Object.entries(cells))
    if (value !== null && value !== undefined && !Number.isNaN(value)) into[name] = value;
}

/** What a client knows of one player: their last rows, and the sidecar's predictions from those. */
export class HeardPlayer {
  tick = -Infinity;

  private readonly inputs: Record<string, Value> = {};
  private readonly state: Record<string, Value> = {};
  private updates: PositionUpdate[] = [];
  /** By tick. */
  private readonly predictions = new Map<number, PlayerPrediction>();
  private latest: StandIn | undefined;

  constructor(
    private readonly player: string,
    private readonly reckoning: Reckoning,
  ) {}

  hear({ inputs, state }: PlayerRow, tick: number): void {
    if (!(tick > this.tick)) return;
    [this.tick, this.latest] = [tick, undefined];
    this.predictions.clear();
    merge(this.inputs, inputs);
    merge(this.state, state);
    const position = this.reckoning.positions.map((name) => state?.[name]) as number[];
    if (position.every(Number.isFinite)) this.updates = [...this.updates.slice(-1), { time: tick, position }];
  }

  /** One that was made before the player's latest row is of no use, and nor is one for a tick before `now`. */
  offer(prediction: PlayerPrediction, now: number): void {
    if (prediction.tick - prediction.gap === this.tick) this.predictions.set(prediction.tick, prediction);
    for (const tick of this.predictions.keys()) if (tick < now) this.predictions.delete(tick);
  }

  standIn(tick: number): StandIn {
    const gap = tick - this.tick;
    const { maxGapTicks } = this.reckoning;
    if (gap > maxGapTicks) {
      const last = this.latest ?? this.reckon(this.tick + maxGapTicks);
      return { ...structuredClone(last), tick, gap, source: 'hold', method: 'hold', radius: null };
    }
    const prediction = this.predictions.get(tick);
    this.latest = prediction ? { ...prediction, source: 'sidecar' } : this.reckon(tick);
    return { ...this.latest, inputs: { ...this.latest.inputs }, state: { ...this.latest.state } };
  }

  private reckon(tick: number): StandIn {
    const { positions, oneShot } = this.reckoning;
    const [inputs, state] = [{ ...this.inputs }, { ...this.state }];
    for (const name of oneShot) inputs[name] = 0;
    const known = { player: this.player, tick, gap: tick - this.tick, radius: null, inputs, state };
    if (this.updates.length === 0) return { ...known, source: 'hold', method: null };
    deadReckon(this.updates, tick, 1).forEach((value, axis) => (state[positions[axis]!] = value));
    return { ...known, source: 'dead-reckoning', method: 'linear' };
  }
}
