// Dead reckoning. Linear and quadratic are `deadReckon` of the netcode library, on rows at least `velocityTicks` apart.
// No method takes a teleport, a death or a silence for motion.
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
/** GSp gives a method as its place in this list. */
export const MOTION_METHODS = [...POSITION_METHODS, 'learned', ...VELOCITY_METHODS] as const;
export type MotionMethod = (typeof MOTION_METHODS)[number];
export type ClassicMethod = Exclude<MotionMethod, 'learned'>;

/** A figure for each classic method that a game has. */
export type ByClassicMethod<Figure> = Record<(typeof POSITION_METHODS)[number], Figure> &
  Partial<Record<(typeof VELOCITY_METHODS)[number], Figure>>;

/** A velocity starts at `gain` times the measured one, and halves in `halfLifeTicks`. */
export interface Damping {
  gain: number;
  halfLifeTicks: number;
}

export interface ClassicTuning {
  linear: { velocityTicks: number };
  quadratic: { velocityTicks: number };
  damped: { velocityTicks: number } & Damping;
  /** The logged velocity, and the damping of its damped form. Null if the game logs none. */
  velocity: ({ sources: VelocitySource[] } & Damping) | null;
}

export const UNTUNED_DAMPING: Damping = { gain: 1, halfLifeTicks: 30 };

/** What runs before any training. */
export const UNTUNED: ClassicTuning = {
  linear: { velocityTicks: 1 },
  quadratic: { velocityTicks: 1 },
  damped: { velocityTicks: 1, ...UNTUNED_DAMPING },
  velocity: null,
};

/** The simplest come first. */
export function classicMethods({ velocity }: ClassicTuning): ClassicMethod[] {
  return [...POSITION_METHODS, ...(velocity ? VELOCITY_METHODS : [])];
}

/** The one with the least error. A tie goes to the simpler. */
export function bestClassic(errors: ByClassicMethod<number>): ClassicMethod {
  return [...POSITION_METHODS, ...VELOCITY_METHODS].reduce((a, b) =>
    (errors[b] ?? Infinity) < errors[a]! ? b : a,
  );
}

/** How far a method moves the player of one scene along an axis, in so many ticks. Tuning tries other dampings. */
export type ClassicMove = (
  method: ClassicMethod,
  scene: number,
  axis: number,
  gap: number,
  dampings?: Pick<ClassicTuning, 'damped' | 'velocity'>,
) => number;

/** How far a velocity of 1 carries in so many ticks, if it halves in `halfLifeTicks`. */
export function dampedDistance(ticks: number, halfLifeTicks: number): number {
  const rate = Math.LN2 / halfLifeTicks;
  return -Math.expm1(-rate * ticks) / rate;
}

/** The ticks since the player last died or came back into play, neither of which is motion. */
function lifetime({ columns, layout }: RowFormat, own: RowWindow): Expression {
  const alive = columns.find(({ name }) => name === layout.alive);
  if (!alive) return constant(Infinity);
  const stateAt = (row: Expression | 0): Expression =>
    alive.kind === 'category' ? own.cell(alive.at, row) : own.cell(alive.at, row).equal(0);
  const hasChanged = (row: Expression): Expression =>
    isKnown(own.cell(alive.at, row)).and(not(stateAt(row).equal(stateAt(0))));
  return own.age(own.find(0, hasChanged).sub(1)).orElse(Infinity);
}

/** The newest row that is `ticks` before `from`, or else the oldest within `reach` with no long gap after it. */
function earlierRow(
  { timing }: RowFormat,
  own: RowWindow,
  column: number,
  from: Expression,
  ticks: number,
  reach: Expression,
): Expression {
  return own.find(from, (row) => {
    const before = own.age(own.knownRow(column, row.add(1)));
    const goesOn = before
      .sub(own.age(row))
      .less(timing.maxGap + 1)
      .and(not(before.greater(reach)));
    const isTooNear = own.age(row).sub(own.age(from)).less(ticks);
    return isKnown(own.cell(column, row)).and(not(isTooNear.and(goesOn)));
  });
}

/** The ticks since the present motion began, as far back as any method looks. */
function motionAge(
  format: RowFormat,
  { linear, quadratic, damped }: ClassicTuning,
  own: RowWindow,
): Expression {
  const life = lifetime(format, own);
  const longest = Math.max(linear.velocityTicks, quadratic.velocityTicks, damped.velocityTicks);
  const oldestRows = format.axes.map((column) => {
    const previous = earlierRow(format, own, column, own.knownRow(column), longest, life);
    return earlierRow(format, own, column, previous, quadratic.velocityTicks, life).orElse(0);
  });
  return min(life, ticksSinceTeleport(format, own, oldestRows.reduce(max)));
}

const TERMS = ['stale', 'linear', 'quadratic', 'acceleration', 'damped', 'logged'] as const;
type Term = (typeof TERMS)[number];

/** Along one axis. `logged` is NaN where the game gives no velocity that can be used. */
function termsOf(
  format: RowFormat,
  tuning: ClassicTuning,
  own: RowWindow,
  reach: Expression,
  column: number,
): Record<Term, Expression> {
  const earlier = (from: Expression, ticks: number): Expression =>
    earlierRow(format, own, column, from, ticks, reach);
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
  const isMotion = reach.greater(stale).and(abs(logged).less(format.profile.teleportSpeed ?? Infinity));
  return {
    stale,
    linear: unlessStale(slope(earlier(latest, tuning.linear.velocityTicks), latest)),
    quadratic: unlessStale(slope(previous, latest)),
    acceleration: unlessStale(slope(previous, latest).sub(velocityBefore).div(own.age(previous).sub(stale))),
    damped: unlessStale(slope(earlier(latest, tuning.damped.velocityTicks), latest)),
    logged: where(isMotion.and(not(isStale)), logged, NaN),
  };
}

function dampedMove(velocity: number, ticks: number, { gain, halfLifeTicks }: Damping): number {
  return velocity * gain * dampedDistance(ticks, halfLifeTicks);
}

export class DeadReckoning {
  private readonly program: CompiledExpressions<Term>;

  constructor(
    private readonly format: RowFormat,
    private readonly tuning: ClassicTuning,
  ) {
    const own = new RowWindow(format, 'own');
    const reach = format.axes.length > 0 ? motionAge(format, tuning, own) : constant(0);
    const axes = format.axes.map((column) => termsOf(format, tuning, own, reach, column));
    const terms = TERMS.map((term) => [term, axes.map((axis) => axis[term])]);
    this.program = compile(format, Object.fromEntries(terms) as Record<Term, Expression[]>);
  }

  /** `scales` multiply each scene's logged velocity, where no training has measured its scale. */
  forScenes(scenes: Scenes, scales?: number[]): ClassicMove {
    const terms = this.program(scenes);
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
