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

/** The errors of some gaps. `meanError` is all zero when no tick was scored. */
export interface GapScore {
  gaps: number;
  scoredTicks: number;
  meanError: MethodErrors;
}

/** The longest gap of each class, in ticks. */
const CLASSES = [3, 6, 12, MAX_PREDICTED_TICKS, Infinity];

interface Sums {
  gaps: number;
  scoredTicks: number;
  errors: MethodErrors;
}

function noSums(): Sums {
  return { gaps: 0, scoredTicks: 0, errors: { twin: 0, repeatLast: 0, deadReckoning: 0, hold: 0 } };
}

function add(into: Sums, { gaps, scoredTicks, errors }: Sums): Sums {
  into.gaps += gaps;
  into.scoredTicks += scoredTicks;
  for (const method of METHODS) into.errors[method] += errors[method];
  return into;
}

function toScore({ gaps, scoredTicks, errors }: Sums): GapScore {
  const means = METHODS.map((method) => [method, errors[method] / Math.max(1, scoredTicks)]);
  return { gaps, scoredTicks, meanError: Object.fromEntries(means) as MethodErrors };
}

/** Where each method has the player, and where the true input has. */
interface Paths {
  truth: Rows;
  twin: Rows;
  repeatLast: Rows;
  start: number[];
  reckoned: number[];
  velocity: number[];
}

interface Gap {
  ticks: number;
  sums: Sums;
  /** Absent while the player is dead. */
  paths?: Paths;
}

export interface GapsState {
  /** By player. */
  open: Map<number, Gap>;
  /** For each class. */
  closed: Sums[];
}

/** Follows each run of missing input, and measures every method against the true input from the gap's start. */
export class GapScorer {
  private readonly counterfactuals: Counterfactuals;

  constructor(
    private readonly layout: Layout,
    game: Game,
    private readonly history: FrameHistory,
    readonly state: GapsState = { open: new Map(), closed: CLASSES.map(noSums) },
  ) {
    this.counterfactuals = new Counterfactuals(layout, game);
  }

  /** `frame` is the tick as first published, and `repeatLast` has a row for each player who was missing in it. */
  add(frame: Frame, truth: Rows, repeatLast: Rows): void {
    const { counterfactuals } = this;
    const { open, closed } = this.state;
    for (const [id, gap] of open) {
      if (rowOf(repeatLast.ids, id) >= 0) continue;
      add(closed[classOf(gap)]!, gap.sums);
      open.delete(id);
    }
    const previous = this.history.at(frame.tick - 1);
    for (const id of repeatLast.ids) {
      const gap = open.get(id) ?? { ticks: 0, sums: { ...noSums(), gaps: 1 } };
      open.set(id, gap);
      if (
        ++gap.ticks > MAX_PREDICTED_TICKS ||
        !previous ||
        !this.isAlive(previous, id) ||
        !this.isAlive(frame, id)
      ) {
        gap.paths = undefined;
        continue;
      }
      const paths = (gap.paths ??= this.startPaths(previous, id));
      paths.truth = counterfactuals.step(paths.truth, previous, frame, truth);
      paths.repeatLast = counterfactuals.step(paths.repeatLast, previous, frame, repeatLast);
      const isFromState = frame.inputs.origins[rowOf(frame.inputs.ids, id)] === Origin.twinState;
      paths.twin = isFromState
        ? counterfactuals.follow(paths.twin, previous, frame)
        : counterfactuals.step(paths.twin, previous, frame, frame.inputs);
      paths.velocity = this.lastRealVelocity(id, frame.tick, gap.ticks) ?? paths.velocity;
      paths.reckoned = paths.reckoned.map((at, axis) => at + paths.velocity[axis]!);
      add(gap.sums, { gaps: 0, scoredTicks: 1, errors: errorsOf(counterfactuals, paths) });
    }
  }

  /** Gaps still open count as if they ended now. */
  scores(): { total: GapScore; byGapLength: (GapScore & { fromTicks: number; toTicks: number | null })[] } {
    const classes = this.state.closed.map((sums) => add(noSums(), sums));
    for (const gap of this.state.open.values()) add(classes[classOf(gap)]!, gap.sums);
    return {
      total: toScore(classes.reduce(add, noSums())),
      byGapLength: classes.map((sums, at) => {
        const toTicks = Number.isFinite(CLASSES[at]) ? CLASSES[at]! : null;
        return { fromTicks: (CLASSES[at - 1] ?? 0) + 1, toTicks, ...toScore(sums) };
      }),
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
   * The velocity at the newest tick that had real input: the gap's start, or later if late input has been rolled
   * in since. The twin and repeat-last profit from late input, so dead reckoning does too. A respawn is no motion.
   */
  private lastRealVelocity(id: number, tick: number, gapTicks: number): number[] | undefined {
    for (let time = tick - 1; time >= tick - gapTicks; time--) {
      const frames = [this.history.at(time - 1), this.history.at(time)];
      if (!frames.every((each) => each && this.isAlive(each, id))) return undefined;
      const { inputs } = frames[1]!;
      if (inputs.origins[rowOf(inputs.ids, id)] !== Origin.real) continue;
      const updates = frames.map((each) => ({ time: each!.tick, position: this.positionIn(each!, id) }));
      return deadReckon(updates, time + 1, 1).map((ahead, axis) => ahead - updates[1]!.position[axis]!);
    }
    return undefined;
  }
}

function classOf({ ticks }: Gap): number {
  return CLASSES.findIndex((longest) => ticks <= longest);
}

function errorsOf(
  counterfactuals: Counterfactuals,
  { truth, twin, repeatLast, reckoned, start }: Paths,
): MethodErrors {
  const target = counterfactuals.positionOf(truth);
  const off = (position: number[]): number => Math.hypot(...position.map((at, axis) => at - target[axis]!));
  return {
    twin: off(counterfactuals.positionOf(twin)),
    repeatLast: off(counterfactuals.positionOf(repeatLast)),
    deadReckoning: off(reckoned),
    hold: off(start),
  };
}
