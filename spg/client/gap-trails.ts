import { deadReckon } from '../../netcode/dead-reckoning.js';
import { distance } from '../../netcode/vectors.js';
import { Origin, rowOf } from '../game/messages/frame.js';
import type { Frame } from '../game/messages/wire.generated.js';
import { MAX_PREDICTED_TICKS } from '../game/timeline.js';
import type { GameContext } from './game-context.js';
import { predictNextFrame, surroundings } from './local-simulation.js';

export type StandInMethod = 'twin' | 'repeatLast';

/** Where each puts the player, through one gap in their input. */
export interface Trail {
  standIn: StandInMethod;
  server: number[][];
  deadReckoning: number[][];
  truth: number[][];
  startTick: number;
  endedAtMs: number;
}

export const STAND_IN_BY_ORIGIN: Record<number, StandInMethod | undefined> = {
  [Origin.twinInput]: 'twin',
  [Origin.twinState]: 'twin',
  [Origin.repeated]: 'repeatLast',
};
const KEPT_INPUTS = 256;
const KEPT_TRAILS = 4;

/** Only a player's own client knows the input that the server missed, so only it can show the truth. */
export class GapTrails {
  trails: Trail[] = [];
  /** Summed over the states that had a stand-in, by which one it was. */
  readonly errors = {
    twin: { ticks: 0, server: 0, deadReckoning: 0 },
    repeatLast: { ticks: 0, server: 0, deadReckoning: 0 },
  };

  private readonly inputs = new Map<number, Float32Array>();
  /** The last state with the player's real input, and the ticks since as the true input plays them. */
  private truth: Frame[] = [];
  private previous: Frame | undefined;

  constructor(private readonly context: GameContext) {}

  addInput(tick: number, values: Float32Array): void {
    this.inputs.set(tick, values);
    if (this.inputs.size > KEPT_INPUTS) this.inputs.delete(this.inputs.keys().next().value!);
  }

  /** Takes each state that is the newest so far. */
  add(frame: Frame, nowMs: number): void {
    const { context, previous } = this;
    const row = rowOf(frame.inputs.ids, context.player);
    const origin = frame.inputs.origins[row]!;
    if (origin === Origin.real) [this.truth, this.previous] = [[frame], this.truth.at(-1)];
    const [standIn, base] = [STAND_IN_BY_ORIGIN[origin], this.truth[0]];
    if (!standIn || !base || frame.tick - base.tick > 2 * MAX_PREDICTED_TICKS) return;
    if (this.truth.length === 1) this.truth = [surroundings(context, base)];
    for (let last = this.truth.at(-1)!; last.tick < frame.tick; this.truth.push(last)) {
      // A client that stalled has no truth to show.
      if (!this.inputs.has(last.tick + 1)) return;
      last = predictNextFrame(context, last, this.inputs.get(last.tick + 1));
    }
    const startTick = Math.max(base.tick, frame.tick - frame.inputs.ages[row]!);
    const start = startTick - base.tick;
    const frames = [this.truth[start - 1] ?? previous, this.truth[start], this.truth.at(-1), frame];
    const [before, from, truth, server] = frames.map((each) => each && context.positionOf(each));
    const span = startTick - (frames[0]?.tick ?? startTick);
    if (!before || !from || !truth || !server || span <= 0 || !context.isPlausibleMove(before, from, span))
      return;
    const updates = [
      { time: startTick - span, position: before },
      { time: startTick, position: from },
    ];
    const deadReckoning = deadReckon(updates, frame.tick, 1);
    const trail = this.trailFrom(base, standIn);
    trail.server.push(server);
    trail.deadReckoning.push(deadReckoning);
    trail.truth.push(truth);
    trail.endedAtMs = nowMs;
    const errors = this.errors[standIn];
    errors.ticks++;
    errors.server += distance(server, truth);
    errors.deadReckoning += distance(deadReckoning, truth);
  }

  private trailFrom({ tick: startTick }: Frame, standIn: StandInMethod): Trail {
    if (this.trails.at(-1)?.startTick !== startTick) {
      const trail = { standIn, server: [], deadReckoning: [], truth: [], startTick, endedAtMs: 0 };
      this.trails = [...this.trails.slice(1 - KEPT_TRAILS), trail];
    }
    return this.trails.at(-1)!;
  }
}
