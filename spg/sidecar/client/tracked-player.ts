import { deadReckon, HISTORY_UPDATES, type PositionUpdate } from '../../../netcode/dead-reckoning.js';
import { quantile } from '../../../netcode/quantile.js';
import type { PlayerId, PlayerPrediction, PlayerRow, Value } from '../protocol.generated.js';

/** What to use in place of a player who has no row at a tick. */
export interface StandIn<Id extends PlayerId = string> {
  player: Id;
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

export interface StandInOptions {
  positions: readonly string[];
  oneShot: readonly string[];
  maxGapTicks: number;
}

/**
 * An interval counts as a silence if it exceeds both of these. They are the sidecar's limits at 60 ticks a
 * second.
 */
const SILENCE = { ticks: 30, usualIntervals: 4 };
/** The median is over few intervals, so it soon adapts when a server begins to send less often. */
const MAX_INTERVALS = 5;

function isSilence(interval: number, earlier: readonly number[]): boolean {
  if (interval <= SILENCE.ticks) return false;
  const median = quantile(earlier, 0.5, 'lower') ?? 1;
  return interval > SILENCE.usualIntervals * median;
}

/** Cells that were empty keep their last value. */
function merge(into: Record<string, Value>, cells: Record<string, Value> = {}): void {
  for (const [name, value] of Object.entries(cells))
    if (value !== null && value !== undefined && !Number.isNaN(value)) into[name] = value;
}

function copy<Cells extends Pick<StandIn, 'inputs' | 'state'>>(cells: Cells): Cells {
  return { ...cells, inputs: { ...cells.inputs }, state: { ...cells.state } };
}

/** What a client knows of one player: their last rows, and the sidecar's predictions from those. */
export class TrackedPlayer<Id extends PlayerId> {
  tick = -Infinity;

  private readonly inputs: Record<string, Value> = {};
  private readonly state: Record<string, Value> = {};
  private readonly updates: PositionUpdate[] = [];
  /** The ticks between the latest updates, silences included. */
  private readonly intervals: number[] = [];
  /** By tick. */
  private readonly predictions = new Map<number, PlayerPrediction>();
  private latest: StandIn<Id> | undefined;

  constructor(
    readonly player: Id,
    private readonly options: StandInOptions,
  ) {}

  addRow({ inputs, state }: PlayerRow, tick: number): void {
    if (!(tick > this.tick)) return;
    this.tick = tick;
    this.latest = undefined;
    this.predictions.clear();
    merge(this.inputs, inputs);
    merge(this.state, state);
    for (const update of this.updateOf({ tick, state })) this.addUpdate(update);
  }

  /**
   * Stores a prediction, unless it was made from an older row than the latest. One that comes too late for
   * its own tick still guides dead reckoning, which needs only the last two.
   */
  addPrediction(prediction: PlayerPrediction, now: number): void {
    if (prediction.gap > 0 && prediction.tick - prediction.gap === this.tick)
      this.predictions.set(prediction.tick, prediction);
    for (const { tick } of this.predictedBefore(now).slice(0, -2)) this.predictions.delete(tick);
  }

  standIn(tick: number): StandIn<Id> {
    const gap = tick - this.tick;
    const { maxGapTicks } = this.options;
    if (gap > maxGapTicks) {
      const last = this.latest ?? this.extrapolate(this.tick + maxGapTicks);
      return { ...copy(last), tick, gap, source: 'hold', method: 'hold', radius: null };
    }
    const prediction = this.predictions.get(tick);
    this.latest = prediction
      ? { ...prediction, player: this.player, source: 'sidecar' }
      : this.extrapolate(tick);
    return copy(this.latest);
  }

  private addUpdate(update: PositionUpdate): void {
    const { updates, intervals } = this;
    if (updates.length > 0) {
      const interval = update.time - updates.at(-1)!.time;
      // The player may have gone anywhere meanwhile, so a step across a silence is no velocity.
      if (isSilence(interval, intervals)) updates.length = 0;
      if (intervals.push(interval) > MAX_INTERVALS) intervals.shift();
    }
    // Dead reckoning needs this many updates to tell a teleport from motion.
    if (updates.push(update) > HISTORY_UPDATES) updates.shift();
  }

  private predictedBefore(tick: number): PlayerPrediction[] {
    return [...this.predictions.values()].filter((each) => each.tick < tick).sort((a, b) => a.tick - b.tick);
  }

  /** The position as a list of one update, or an empty list if a coordinate is missing. */
  private updateOf({ tick, state }: Pick<PlayerRow, 'state'> & { tick: number }): PositionUpdate[] {
    const position = this.options.positions.map((name) => state?.[name]) as number[];
    return position.every(Number.isFinite) ? [{ time: tick, position }] : [];
  }

  /**
   * Dead reckoning. It continues from the sidecar's last predictions, if there are any, so that one late
   * reply causes no jump.
   */
  private extrapolate(tick: number): StandIn<Id> {
    const { positions, oneShot } = this.options;
    const predicted = this.predictedBefore(tick);
    const { inputs, state } = copy(predicted.at(-1) ?? { inputs: this.inputs, state: this.state });
    for (const name of oneShot) inputs[name] = 0;
    const known = { player: this.player, tick, gap: tick - this.tick, radius: null, inputs, state };
    const updates = [...this.updates, ...predicted.flatMap((each) => this.updateOf(each))];
    if (updates.length === 0) return { ...known, source: 'hold', method: null };
    deadReckon(updates, tick, 1).forEach((value, axis) => (state[positions[axis]!] = value));
    return { ...known, source: 'dead-reckoning', method: 'linear' };
  }
}
