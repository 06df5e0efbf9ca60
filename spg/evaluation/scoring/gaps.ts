import { deadReckon } from '../../../netcode/dead-reckoning.js';
import type { Game } from '../../game/game.js';
import type { Layout } from '../../game/layout.generated.js';
import { isAlive, positionColumns } from '../../game/layout.js';
import { column, Origin, rowOf } from '../../game/messages/frame.js';
import type { FrameHistory } from '../../game/messages/history.js';
import type { Frame, Rows } from '../../game/messages/wire.generated.js';
import { MAX_PREDICTED_TICKS } from '../../game/timeline.js';
import { Counterfactuals } from './counterfactuals.js';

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
  truth: Rows;
  twin: Rows;
  repeatLast: Rows;
  /** The position at the gap's start, which is where `hold` leaves the player. */
  start: number[];
  /** The position by dead reckoning, which moves on at `velocity`. */
  reckoned: number[];
  velocity: number[];
}

interface OpenGap {
  ticks: number;
  sums: ErrorSums;
  /** Absent while the gap is not being scored, as when the player is dead. */
  paths?: Paths;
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

function originOf({ inputs }: Frame, id: number): number | undefined {
  return inputs.origins[rowOf(inputs.ids, id)];
}

/**
 * Follows each gap, which is a run of missing input. At each of its ticks, it measures how far every method puts the
 * player from where the true input would have, with all of them starting from the state at the gap's start.
 */
export class GapScorer {
  private readonly counterfactuals: Counterfactuals;

  constructor(
    private readonly layout: Layout,
    game: Game,
    private readonly history: FrameHistory,
    readonly state: GapsState = { open: new Map(), closed: BUCKET_LIMITS.map(emptySums) },
  ) {
    this.counterfactuals = new Counterfactuals(layout, game);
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
      const gap = open.get(id) ?? { ticks: 0, sums: { ...emptySums(), gaps: 1 } };
      open.set(id, gap);
      gap.ticks++;
      this.scoreTick(id, gap, frame, truth, repeatLast);
    }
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

  private scoreTick(id: number, gap: OpenGap, frame: Frame, truth: Rows, repeatLast: Rows): void {
    const { counterfactuals } = this;
    const previous = this.history.at(frame.tick - 1);
    const isScored =
      gap.ticks <= MAX_PREDICTED_TICKS && previous && this.isAlive(previous, id) && this.isAlive(frame, id);
    if (!isScored) {
      gap.paths = undefined;
      return;
    }
    const paths = (gap.paths ??= this.startPaths(previous, id));
    paths.truth = counterfactuals.step(paths.truth, previous, frame, truth);
    paths.repeatLast = counterfactuals.step(paths.repeatLast, previous, frame, repeatLast);
    // Where the twin set the player's state directly, there is no input to simulate.
    paths.twin =
      originOf(frame, id) === Origin.twinState
        ? counterfactuals.follow(paths.twin, previous, frame)
        : counterfactuals.step(paths.twin, previous, frame, frame.inputs);
    paths.velocity = this.lastRealVelocity(id, frame.tick, gap.ticks) ?? paths.velocity;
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

  private positionIn(frame: Frame, id: number): number[] {
    return positionColumns(this.layout).map(
      (axis) => column(frame.actors, axis)[rowOf(frame.actors.ids, id)]!,
    );
  }

  private startPaths(from: Frame, id: number): Paths {
    const actor = this.counterfactuals.create(from, id);
    const start = this.positionIn(from, id);
    return {
      truth: actor,
      twin: actor,
      repeatLast: actor,
      start,
      reckoned: start,
      velocity: start.map(() => 0),
    };
  }

  /**
   * The velocity at the newest tick that had real input. That is the gap's start, or a later tick if a rollback has
   * since brought in late input. The twin and repeat-last profit from late input, so dead reckoning does too. Returns
   * undefined across a death, since a respawn is no motion.
   */
  private lastRealVelocity(id: number, tick: number, gapTicks: number): number[] | undefined {
    for (let time = tick - 1; time >= tick - gapTicks; time--) {
      const before = this.history.at(time - 1);
      const after = this.history.at(time);
      if (!before || !after || !this.isAlive(before, id) || !this.isAlive(after, id)) return undefined;
      if (originOf(after, id) !== Origin.real) continue;
      const position = this.positionIn(after, id);
      const updates = [
        { time: before.tick, position: this.positionIn(before, id) },
        { time: after.tick, position },
      ];
      return deadReckon(updates, time + 1, 1).map((next, axis) => next - position[axis]!);
    }
    return undefined;
  }
}
