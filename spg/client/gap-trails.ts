import { deadReckon } from '../../netcode/dead-reckoning.js';
import { distance } from '../../netcode/vectors.js';
import { Origin, rowOf } from '../game/messages/frame.js';
import type { Frame } from '../game/messages/wire.generated.js';
import { MAX_PREDICTED_TICKS } from '../game/timeline.js';
import type { GameContext } from './game-context.js';
import { predictNextFrame, surroundings } from './local-simulation.js';

export type StandInMethod = 'twin' | 'repeatLast';

/** The player's path through one gap in their input: on the server, by dead reckoning, and with their true input. */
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
const MAX_INPUTS = 256;
const MAX_TRAILS = 4;

/**
 * Compares the server's stand-in with dead reckoning and with the truth, through each gap in the local player's input.
 * The page shows these trails as "ghosts". Only the player's own client knows the input that the server missed.
 */
export class GapTrails {
  trails: Trail[] = [];
  /** The distances from the truth, summed over the ticks for which each method stood in. */
  readonly errors = {
    twin: { ticks: 0, server: 0, deadReckoning: 0 },
    repeatLast: { ticks: 0, server: 0, deadReckoning: 0 },
  };

  private readonly inputs = new Map<number, Float32Array>();
  /** The last state that had the player's real input, followed by the ticks since as their true input plays them. */
  private truth: Frame[] = [];
  /** The true frame before `truth[0]`. */
  private previous: Frame | undefined;

  constructor(private readonly context: GameContext) {}

  addInput(tick: number, values: Float32Array): void {
    this.inputs.set(tick, values);
    if (this.inputs.size > MAX_INPUTS) this.inputs.delete(this.inputs.keys().next().value!);
  }

  /** Takes each of the server's states that is the newest so far. */
  add(frame: Frame, nowMs: number): void {
    const row = rowOf(frame.inputs.ids, this.context.player);
    const origin = frame.inputs.origins[row]!;
    if (origin === Origin.real) {
      this.previous = this.truth.at(-1);
      this.truth = [frame];
      return;
    }
    const standIn = STAND_IN_BY_ORIGIN[origin];
    const base = this.truth[0];
    if (!standIn || !base || frame.tick - base.tick > 2 * MAX_PREDICTED_TICKS) return;
    const truth = this.truePositionAt(frame.tick);
    const server = this.context.positionOf(frame);
    if (!truth || !server) return;
    const gapStartTick = Math.max(base.tick, frame.tick - frame.inputs.ages[row]!);
    const deadReckoning = this.deadReckonFrom(gapStartTick, frame.tick);
    if (!deadReckoning) return;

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

  /**
   * Simulates the true input up to `tick`, and gives the player's position. That is undefined if the player is dead,
   * or if the client stalled and read no input for one of the ticks.
   */
  private truePositionAt(tick: number): number[] | undefined {
    const { context } = this;
    if (this.truth.length === 1) this.truth = [surroundings(context, this.truth[0]!)];
    let last = this.truth.at(-1)!;
    while (last.tick < tick) {
      const input = this.inputs.get(last.tick + 1);
      if (!input) return undefined;
      last = predictNextFrame(context, last, input);
      this.truth.push(last);
    }
    return context.positionOf(last);
  }

  /** Extrapolates the true velocity at `startTick` to `tick`. It gives undefined if that velocity is unknown. */
  private deadReckonFrom(startTick: number, tick: number): number[] | undefined {
    const { context, truth } = this;
    const index = startTick - truth[0]!.tick;
    const earlierFrame = truth[index - 1] ?? this.previous;
    const startFrame = truth[index];
    if (!earlierFrame || !startFrame) return undefined;
    const earlier = context.positionOf(earlierFrame);
    const start = context.positionOf(startFrame);
    const span = startTick - earlierFrame.tick;
    if (!earlier || !start || span <= 0 || !context.isPlausibleMove(earlier, start, span)) return undefined;
    const updates = [
      { time: earlierFrame.tick, position: earlier },
      { time: startTick, position: start },
    ];
    return deadReckon(updates, tick, 1);
  }

  private trailFrom({ tick: startTick }: Frame, standIn: StandInMethod): Trail {
    if (this.trails.at(-1)?.startTick !== startTick) {
      const trail = { standIn, server: [], deadReckoning: [], truth: [], startTick, endedAtMs: 0 };
      this.trails = [...this.trails.slice(1 - MAX_TRAILS), trail];
    }
    return this.trails.at(-1)!;
  }
}
