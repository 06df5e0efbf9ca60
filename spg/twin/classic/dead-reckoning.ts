// Dead reckoning, the classic way to predict a position. Linear and quadratic equal the netcode library's `deadReckon`,
// on rows at least `velocityTicks` apart. No method mistakes a teleport, a death or a silence for motion.
import type { Scenes } from '../../game/messages/wire.generated.js';
import { compile, type CompiledExpressions } from '../features/compile.js';
import { abs, constant, type Expression, isKnown, max, min, not, where } from '../features/expression.js';
import { RowWindow } from '../features/window.js';
import type { RowFormat } from '../history/row-format.js';
import { loggedVelocity, type VelocitySource } from './logged-velocity.js';
import { ticksSinceTeleport } from './teleports.js';

const POSITION_METHODS = ['hold', 'linear', 'quadratic', 'damped'] as const;
/** Only a game that logs its velocity has these. */
const VELOCITY_METHODS = ['velocity', 'dampedVelocity'] as const;
/** GSp encodes a method as its index in this list, so the order is part of the wire format. */
export const MOTION_METHODS = [...POSITION_METHODS, 'learned', ...VELOCITY_METHODS] as const;
export type MotionMethod = (typeof MOTION_METHODS)[number];
export type ClassicMethod = Exclude<MotionMethod, 'learned'>;

/** A figure for each classic method that a game has. */
export type ByClassicMethod<Figure> = Record<(typeof POSITION_METHODS)[number], Figure> &
  Partial<Record<(typeof VELOCITY_METHODS)[number], Figure>>;

/** An exponential decay of the velocity. */
export interface Damping {
  /** The velocity starts at this multiple of the measured one. */
  gain: number;
  /** The velocity halves in this many ticks. */
  halfLifeTicks: number;
}

/** The settings of the classic methods, which training tunes for each game. */
export interface ClassicTuning {
  /** Linear dead reckoning measures the velocity over at least `velocityTicks` ticks. */
  linear: { velocityTicks: number };
  /** Quadratic dead reckoning measures each of its two velocities over at least `velocityTicks` ticks. */
  quadratic: { velocityTicks: number };
  /** Damped dead reckoning measures the velocity as linear does, and lets it decay. */
  damped: { velocityTicks: number } & Damping;
  /**
   * The `sources` of the velocity that the game logs, and the `gain` and `halfLifeTicks` of the damped velocity
   * method. Null if the game logs no velocity. If the model knows of none, `aif evaluate` looks for one in the
   * recording and tunes it there.
   */
  velocity: ({ sources: VelocitySource[] } & Damping) | null;
}

export const UNTUNED_DAMPING: Damping = { gain: 1, halfLifeTicks: 30 };

/** The settings for a game that has no model. */
export const UNTUNED: ClassicTuning = {
  linear: { velocityTicks: 1 },
  quadratic: { velocityTicks: 1 },
  damped: { velocityTicks: 1, ...UNTUNED_DAMPING },
  velocity: null,
};

/** The classic methods that a game has, simplest first. */
export function classicMethods({ velocity }: ClassicTuning): ClassicMethod[] {
  return [...POSITION_METHODS, ...(velocity ? VELOCITY_METHODS : [])];
}

/** The method with the least error. A tie goes to the simpler one. */
export function bestClassic(errors: ByClassicMethod<number>): ClassicMethod {
  return [...POSITION_METHODS, ...VELOCITY_METHODS].reduce((a, b) =>
    (errors[b] ?? Infinity) < errors[a]! ? b : a,
  );
}

/** How far a method moves a scene's player along an axis over a gap. Tuning passes `dampings` to try other values. */
export type ClassicMove = (
  method: ClassicMethod,
  scene: number,
  axis: number,
  gap: number,
  dampings?: Pick<ClassicTuning, 'damped' | 'velocity'>,
) => number;

/** The distance that a velocity of 1 covers in `ticks`, if it halves every `halfLifeTicks`. */
export function dampedDistance(ticks: number, halfLifeTicks: number): number {
  const rate = Math.LN2 / halfLifeTicks;
  return -Math.expm1(-rate * ticks) / rate;
}

/** The ticks since the player last died or came back into play, neither of which is motion. */
function ticksSinceRespawn({ columns, layout }: RowFormat, own: RowWindow): Expression {
  const alive = columns.find(({ name }) => name === layout.alive);
  if (!alive) return constant(Infinity);
  const stateAt = (row: Expression | 0): Expression =>
    alive.kind === 'category' ? own.cell(alive.at, row) : own.cell(alive.at, row).equal(0);
  const hasChanged = (row: Expression): Expression =>
    isKnown(own.cell(alive.at, row)).and(not(stateAt(row).equal(stateAt(0))));
  return own.age(own.find(0, hasChanged).sub(1)).orElse(Infinity);
}

/**
 * The row to measure a velocity from: the newest that is at least `ticks` older than `from`. The search stops early at
 * a silence, and at rows that are older than `maxAge`.
 */
function earlierRow(
  { timing }: RowFormat,
  own: RowWindow,
  column: number,
  from: Expression,
  ticks: number,
  maxAge: Expression,
): Expression {
  return own.find(from, (row) => {
    const olderAge = own.age(own.knownRow(column, row.add(1)));
    const canGoFurther = olderAge
      .sub(own.age(row))
      .less(timing.maxGap + 1)
      .and(not(olderAge.greater(maxAge)));
    const isTooNear = own.age(row).sub(own.age(from)).less(ticks);
    return isKnown(own.cell(column, row)).and(not(isTooNear.and(canGoFurther)));
  });
}

/** The ticks since the last teleport, death or respawn, looking only as far back as any method does. */
function motionAge(
  format: RowFormat,
  { linear, quadratic, damped }: ClassicTuning,
  own: RowWindow,
): Expression {
  const lifeTicks = ticksSinceRespawn(format, own);
  const longest = Math.max(linear.velocityTicks, quadratic.velocityTicks, damped.velocityTicks);
  const oldestRows = format.axes.map((column) => {
    const previous = earlierRow(format, own, column, own.knownRow(column), longest, lifeTicks);
    return earlierRow(format, own, column, previous, quadratic.velocityTicks, lifeTicks).orElse(0);
  });
  return min(lifeTicks, ticksSinceTeleport(format, own, oldestRows.reduce(max)));
}

const TERMS = ['stale', 'linear', 'quadratic', 'acceleration', 'damped', 'logged'] as const;
export type Term = (typeof TERMS)[number];

/**
 * What the methods extrapolate from, along one axis. `stale` is the age in ticks of the last known position, and
 * `acceleration` is quadratic's. The rest are each method's velocity, of which `logged` is NaN if it is unusable.
 */
function axisTerms(
  format: RowFormat,
  tuning: ClassicTuning,
  own: RowWindow,
  maxAge: Expression,
  column: number,
): Record<Term, Expression> {
  const earlier = (from: Expression, ticks: number): Expression =>
    earlierRow(format, own, column, from, ticks, maxAge);
  const slope = (from: Expression, to: Expression): Expression =>
    own
      .cell(column, to)
      .sub(own.cell(column, from))
      .div(own.age(from).sub(own.age(to)));
  const latest = own.knownRow(column);
  const stale = own.age(latest).orElse(0);
  const isStale = stale.greater(format.timing.maxGap);
  const unlessStale = (value: Expression): Expression => where(isStale, 0, value.orElse(0));
  const previous = earlier(latest, tuning.quadratic.velocityTicks);
  const velocityBefore = slope(earlier(previous, tuning.quadratic.velocityTicks), previous);

  const source = tuning.velocity?.sources.find(({ axis }) => axis === format.columns[column]!.name);
  const logged = source ? loggedVelocity(format, own, source) : constant(NaN);
  // At a teleport, a logger that takes its velocity from the positions logs the jump.
  const isMotion = maxAge.greater(stale).and(abs(logged).less(format.profile.teleportSpeed ?? Infinity));
  return {
    stale,
    linear: unlessStale(slope(earlier(latest, tuning.linear.velocityTicks), latest)),
    quadratic: unlessStale(slope(previous, latest)),
    acceleration: unlessStale(slope(previous, latest).sub(velocityBefore).div(own.age(previous).sub(stale))),
    damped: unlessStale(slope(earlier(latest, tuning.damped.velocityTicks), latest)),
    logged: where(isMotion.and(not(isStale)), logged, NaN),
  };
}

/** The terms of each axis. */
export function classicTerms(format: RowFormat, tuning: ClassicTuning): Record<Term, Expression>[] {
  const own = new RowWindow(format, 'own');
  const maxAge = format.axes.length > 0 ? motionAge(format, tuning, own) : constant(0);
  return format.axes.map((column) => axisTerms(format, tuning, own, maxAge, column));
}

function dampedMove(velocity: number, ticks: number, { gain, halfLifeTicks }: Damping): number {
  return velocity * gain * dampedDistance(ticks, halfLifeTicks);
}

/** Computes every classic method for a batch of scenes. */
export class DeadReckoning {
  private readonly computeTerms: CompiledExpressions<Term>;

  constructor(
    private readonly format: RowFormat,
    private readonly tuning: ClassicTuning,
  ) {
    const axes = classicTerms(format, tuning);
    const terms = TERMS.map((term) => [term, axes.map((axis) => axis[term])]);
    this.computeTerms = compile(format, Object.fromEntries(terms) as Record<Term, Expression[]>);
  }

  /** With no model, `scales` gives the factor on each scene's logged velocity. */
  forScenes(scenes: Scenes, scales?: number[]): ClassicMove {
    const terms = this.computeTerms(scenes);
    return (method, scene, axis, gap, dampings = this.tuning) => {
      const at = scene * this.format.axes.length + axis;
      const ticks = gap + terms.stale[at]!;
      const logged = terms.logged[at]! * (scales?.[scene] ?? 1);
      switch (method) {
        case 'hold':
          return 0;
        case 'linear':
          return terms.linear[at]! * ticks;
        case 'quadratic':
          return (terms.quadratic[at]! + (terms.acceleration[at]! * ticks) / 2) * ticks;
        case 'damped':
          return dampedMove(terms.damped[at]!, ticks, dampings.damped);
        case 'velocity':
          return (Number.isNaN(logged) ? terms.linear[at]! : logged) * ticks;
        case 'dampedVelocity':
          return Number.isNaN(logged)
            ? dampedMove(terms.damped[at]!, ticks, dampings.damped)
            : dampedMove(logged, ticks, dampings.velocity!);
      }
    };
  }
}
