// Dead reckoning, as `deadReckon` of the netcode library does it, on rows at least `velocityTicks` apart.
// Linear and quadratic are the textbook's. Damped also knows a teleport when it sees one.
import type { Scenes } from '../messages/wire.generated.js';
import { compile, type Program } from './features/compile.js';
import { constant, isKnown, min, not, type Value, where } from './features/expression.js';
import { RowWindow } from './features/window.js';
import type { RowFormat } from './history/row-format.js';

export const CLASSIC_METHODS = ['hold', 'linear', 'quadratic', 'damped'] as const;
export type ClassicMethod = (typeof CLASSIC_METHODS)[number];
/** GSp gives a method as its place in this list. */
export const MOTION_METHODS = [...CLASSIC_METHODS, 'learned'] as const;
export type MotionMethod = (typeof MOTION_METHODS)[number];

export interface ClassicTuning {
  linear: { velocityTicks: number };
  quadratic: { velocityTicks: number };
  /** The velocity starts at `gain` times the measured one, and halves in `halfLifeTicks`. */
  damped: { velocityTicks: number; gain: number; halfLifeTicks: number };
}

/** What runs before any training. */
export const UNTUNED: ClassicTuning = {
  linear: { velocityTicks: 1 },
  quadratic: { velocityTicks: 1 },
  damped: { velocityTicks: 1, gain: 1, halfLifeTicks: 30 },
};

/** How far a method moves the player of one scene along an axis, in so many ticks. Tuning tries other `damping`. */
export type ClassicMove = (
  method: ClassicMethod,
  scene: number,
  axis: number,
  gap: number,
  damping?: ClassicTuning['damped'],
) => number;

/** How far a velocity of 1 carries in so many ticks, if it halves in `halfLifeTicks`. */
export function fadingReach(ticks: number, halfLifeTicks: number): number {
  const rate = Math.LN2 / halfLifeTicks;
  return -Math.expm1(-rate * ticks) / rate;
}

/** The ticks since the player last died or came back into play, neither of which is motion. */
function lifetime({ columns, layout }: RowFormat, own: RowWindow): Value {
  const alive = columns.find(({ name }) => name === layout.alive);
  if (!alive) return constant(Infinity);
  const stateAt = (row: Value | 0): Value =>
    alive.kind === 'category' ? own.cell(alive.at, row) : own.cell(alive.at, row).equal(0);
  const hasChanged = (row: Value): Value =>
    isKnown(own.cell(alive.at, row)).and(not(stateAt(row).equal(stateAt(0))));
  return own.age(own.find(0, hasChanged).sub(1)).orElse(Infinity);
}

type Term = 'stale' | ClassicMethod | 'acceleration';

function termsOf(
  format: RowFormat,
  tuning: ClassicTuning,
  own: RowWindow,
  life: Value,
  column: number,
): Record<Term, Value> {
  const { maxGap } = format.timing;
  /** The newest row that is `ticks` before `from`, or else the oldest within `reach` with no long gap after it. */
  const earlier = (from: Value, ticks: number, reach: Value): Value =>
    own.find(from, (row) => {
      const before = own.age(own.givenRow(column, row.add(1)));
      const goesOn = before
        .sub(own.age(row))
        .less(maxGap + 1)
        .and(not(before.greater(reach)));
      const isTooNear = own.age(row).sub(own.age(from)).less(ticks);
      return isKnown(own.cell(column, row)).and(not(isTooNear.and(goesOn)));
    });
  const slope = (from: Value, to: Value): Value =>
    own
      .cell(column, to)
      .sub(own.cell(column, from))
      .div(own.age(from).sub(own.age(to)));
  const latest = own.givenRow(column);
  const stale = own.age(latest).orElse(0);
  const unlessStale = (value: Value): Value => where(stale.greater(maxGap), 0, value.orElse(0));
  const previous = earlier(latest, tuning.quadratic.velocityTicks, life);
  const velocityBefore = slope(earlier(previous, tuning.quadratic.velocityTicks, life), previous);
  return {
    stale,
    hold: constant(0),
    linear: unlessStale(slope(earlier(latest, tuning.linear.velocityTicks, life), latest)),
    quadratic: unlessStale(slope(previous, latest)),
    acceleration: unlessStale(slope(previous, latest).sub(velocityBefore).div(own.age(previous).sub(stale))),
    damped: unlessStale(slope(earlier(latest, tuning.damped.velocityTicks, min(life, own.run)), latest)),
  };
}

export class DeadReckoning {
  private readonly program: Program<Term>;

  constructor(
    private readonly format: RowFormat,
    private readonly tuning: ClassicTuning,
  ) {
    const own = new RowWindow(format, 'own');
    const life = lifetime(format, own);
    const axes = format.axes.map((column) => termsOf(format, tuning, own, life, column));
    const terms = (['stale', 'acceleration', ...CLASSIC_METHODS] as const).map((term) => [
      term,
      axes.map((axis) => axis[term]),
    ]);
    this.program = compile(format, Object.fromEntries(terms) as Record<Term, Value[]>);
  }

  of(scenes: Scenes): ClassicMove {
    const terms = this.program(scenes);
    return (method, scene, axis, gap, { gain, halfLifeTicks } = this.tuning.damped) => {
      const at = scene * this.format.axes.length + axis;
      const [velocity, ticks] = [terms[method][at]!, gap + terms.stale[at]!];
      if (method === 'damped') return velocity * gain * fadingReach(ticks, halfLifeTicks);
      return (velocity + (method === 'quadratic' ? (terms.acceleration[at]! * ticks) / 2 : 0)) * ticks;
    };
  }
}
