import type { Game } from '../../game/game.js';
import type { Layout } from '../../game/layout.generated.js';
import { isAlive } from '../../game/layout.js';
import { Origin, rowOf } from '../../game/messages/frame.js';
import type { FrameHistory } from '../../game/messages/history.js';
import type { Frame, Rows } from '../../game/messages/wire.generated.js';
import { MAX_PREDICTED_TICKS } from '../../game/timeline.js';
import { Counterfactuals, type Step, type Values, valuesOf } from './counterfactuals.js';
import { LastRealVelocity, type SettledVelocity } from './last-real-velocity.js';

export const METHODS = ['twin', 'repeatLast', 'deadReckoning', 'hold'] as const;
export type MethodErrors = Record<(typeof METHODS)[number], number>;

/** The errors over some gaps. */
export interface GapScore {
  /** How many gaps there were. A gap is a run of ticks in which one player's input was missing. */
  gaps: number;
  /** How many of their ticks were scored. */
  scoredTicks: number;
  /** The mean error of each method. All are 0 if no tick was scored. */
  meanError: MethodErrors;
}

/** The errors of the gaps whose whole length lies in one range. */
export interface GapLengthScore extends GapScore {
  /** The shortest gap in this range, in ticks. */
  fromTicks: number;
  /** The longest gap in this range, or null if it has no limit. */
  toTicks: number | null;
}

/** The longest gap of each bucket, in ticks. */
const BUCKET_LIMITS = [3, 6, 12, MAX_PREDICTED_TICKS, Infinity];

interface ErrorSums {
  gaps: number;
  scoredTicks: number;
  errors: MethodErrors;
}

/** Where the true input would have put a player since a gap's start, and where each method puts them. */
interface Paths {
  truth: Values;
  twin: Values;
  repeatLast: Values;
  /** The position at the gap's start, which is where `hold` leaves the player. */
  start: number[];
  /** The position by dead reckoning, which moves on at `velocity`. */
  reckoned: number[];
  velocity: number[];
}

const SIMULATED_PATHS = ['truth', 'repeatLast', 'twin'] as const;
type SimulatedPath = (typeof SIMULATED_PATHS)[number];

export interface OpenGap {
  ticks: number;
  sums: ErrorSums;
  settled: SettledVelocity;
  /** Absent while the gap is not being scored, as when the player is dead. */
  paths?: Paths;
}

/** A gap that is scored in this tick. */
interface ScoredGap {
  id: number;
  gap: OpenGap;
  paths: Paths;
}

/** What a snapshot stores. */
export interface GapsState {
  /** The gaps that are still going on, by player. */
  open: Map<number, OpenGap>;
  /** The sums of the gaps that have ended, for each bucket of lengths. */
  closed: ErrorSums[];
}

function emptySums(): ErrorSums {
  return { gaps: 0, scoredTicks: 0, errors: { twin: 0, repeatLast: 0, deadReckoning: 0, hold: 0 } };
}

function addSums(into: ErrorSums, { gaps, scoredTicks, errors }: ErrorSums): ErrorSums {
  into.gaps += gaps;
  into.scoredTicks += scoredTicks;
  for (const method of METHODS) into.errors[method] += errors[method];
  return into;
}

function toScore({ gaps, scoredTicks, errors }: ErrorSums): GapScore {
  const means = METHODS.map((method) => [method, errors[method] / Math.max(1, scoredTicks)]);
  return { gaps, scoredTicks, meanError: Object.fromEntries(means) as MethodErrors };
}

function bucketOf({ ticks }: OpenGap): number {
  return BUCKET_LIMITS.findIndex((limit) => ticks <= limit);
}

/**
 * Follows each gap, which is a run of missing input. At each of its ticks, it measures how far every method puts the
 * player from where the true input would have, with all of them starting from the state at the gap's start.
 */
export class GapScorer {
  private readonly counterfactuals: Counterfactuals;
  private readonly lastRealVelocity: LastRealVelocity;

  constructor(
    private readonly layout: Layout,
    game: Game,
    private readonly history: FrameHistory,
    readonly state: GapsState = { open: new Map(), closed: BUCKET_LIMITS.map(emptySums) },
  ) {
    this.counterfactuals = new Counterfactuals(layout, game);
    this.lastRealVelocity = new LastRealVelocity(layout, history);
  }

  /** `frame` is the tick as it was first published. `repeatLast` has a row for each player whose input it lacked. */
  add(frame: Frame, truth: Rows, repeatLast: Rows): void {
    const { open, closed } = this.state;
    for (const [id, gap] of open) {
      const isStillMissing = rowOf(repeatLast.ids, id) >= 0;
      if (isStillMissing) continue;
      addSums(closed[bucketOf(gap)]!, gap.sums);
      open.delete(id);
    }
    for (const id of repeatLast.ids) {
      // The first tick that can give a velocity is the one before the gap.
      const gap = open.get(id) ?? {
        ticks: 0,
        sums: { ...emptySums(), gaps: 1 },
        settled: { tick: frame.tick - 2 },
      };
      open.set(id, gap);
      gap.ticks++;
    }
    const previous = open.size > 0 ? this.history.at(frame.tick - 1) : undefined;
    const scored = this.gapsToScore(repeatLast.ids, previous, frame);
    if (!previous) return;
    this.advancePaths(scored, previous, frame, { truth, repeatLast, twin: frame.inputs });
    for (const each of scored) this.scoreTick(each, frame.tick);
  }

  /** Call this after a tick has been added. Later ticks then need no frame from before `confirmedTick - 1`. */
  confirm(confirmedTick: number): void {
    for (const [id, gap] of this.state.open)
      if (gap.ticks < MAX_PREDICTED_TICKS) this.lastRealVelocity.settle(id, gap.settled, confirmedTick);
  }

  /** Gaps that are still open count as if they ended here. */
  scores(): { total: GapScore; byGapLength: GapLengthScore[] } {
    const buckets = this.state.closed.map((sums) => addSums(emptySums(), sums));
    for (const gap of this.state.open.values()) addSums(buckets[bucketOf(gap)]!, gap.sums);
    return {
      total: toScore(buckets.reduce(addSums, emptySums())),
      byGapLength: buckets.map((sums, at) => {
        const toTicks = Number.isFinite(BUCKET_LIMITS[at]) ? BUCKET_LIMITS[at]! : null;
        return { fromTicks: (BUCKET_LIMITS[at - 1] ?? 0) + 1, toTicks, ...toScore(sums) };
      }),
    };
  }

  /** Starts the paths of the gaps that are scored in this tick, and ends those of the others. */
  private gapsToScore(ids: Uint32Array, previous: Frame | undefined, frame: Frame): ScoredGap[] {
    const scored: ScoredGap[] = [];
    for (const id of ids) {
      const gap = this.state.open.get(id)!;
      const isScored =
        gap.ticks <= MAX_PREDICTED_TICKS && previous && this.isAlive(previous, id) && this.isAlive(frame, id);
      if (isScored) scored.push({ id, gap, paths: (gap.paths ??= this.startPaths(previous, id)) });
      else gap.paths = undefined;
    }
    return scored;
  }

  private advancePaths(
    scored: ScoredGap[],
    previous: Frame,
    frame: Frame,
    inputs: Record<SimulatedPath, Rows>,
  ): void {
    const { counterfactuals } = this;
    const steps: (Step & { paths: Paths; name: SimulatedPath })[] = [];
    for (const { id, paths } of scored) {
      // Where the twin set the player's state directly, there is no input to simulate.
      const isStateSet = frame.inputs.origins[rowOf(frame.inputs.ids, id)] === Origin.twinState;
      for (const name of SIMULATED_PATHS) {
        if (name === 'twin' && isStateSet)
          paths.twin = counterfactuals.follow(id, paths.twin, previous, frame);
        else steps.push({ id, state: paths[name], input: valuesOf(inputs[name], id), paths, name });
      }
    }
    const states = counterfactuals.advance(steps, previous, frame);
    steps.forEach(({ paths, name }, at) => (paths[name] = states[at]!));
  }

  private scoreTick({ id, gap, paths }: ScoredGap, tick: number): void {
    paths.velocity = this.lastRealVelocity.before(id, gap.settled, tick) ?? paths.velocity;
    paths.reckoned = paths.reckoned.map((value, axis) => value + paths.velocity[axis]!);
    addSums(gap.sums, { gaps: 0, scoredTicks: 1, errors: this.errorsOf(paths) });
  }

  private errorsOf({ truth, twin, repeatLast, reckoned, start }: Paths): MethodErrors {
    const { counterfactuals } = this;
    const target = counterfactuals.positionOf(truth);
    const errorOf = (position: number[]): number =>
      Math.hypot(...position.map((value, axis) => value - target[axis]!));
    return {
      twin: errorOf(counterfactuals.positionOf(twin)),
      repeatLast: errorOf(counterfactuals.positionOf(repeatLast)),
      deadReckoning: errorOf(reckoned),
      hold: errorOf(start),
    };
  }

  private isAlive(frame: Frame, id: number): boolean {
    return isAlive(this.layout, frame.actors, rowOf(frame.actors.ids, id));
  }

  private startPaths(from: Frame, id: number): Paths {
    const actor = valuesOf(from.actors, id);
    const start = this.counterfactuals.positionOf(actor);
    return {
      truth: actor,
      twin: actor,
      repeatLast: actor,
      start,
      reckoned: start,
      velocity: start.map(() => 0),
    };
  }
}
