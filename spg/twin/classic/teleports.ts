// Detects teleports for the classic methods. The rule is that of netcode/teleports.ts, less its support from the one
// step before, plus a model's teleport speed. It is written twice because the netcode library loops over plain arrays
// and depends on nothing, while the twin needs expressions, which a tensor graph can also compute.
// test/twin/classic.test.ts checks that the two agree.
// Without a model, the first step after a long rest looks like a teleport, so the player is held still for that row.
import { MIN_OTHER_STEPS, TELEPORT_RATIO } from '../../../netcode/teleports.js';
import {
  type Expression,
  isKnown,
  leastOverRows,
  not,
  type Operand,
  sqrt,
  sumOfSquares,
  where,
} from '../features/expression.js';
import type { RowWindow } from '../features/window.js';
import type { RowFormat } from '../history/row-format.js';

/** Ordinary play reaches this share of a model's teleport speed, so a slower step is never a teleport. */
export const ORDINARY_SHARE = 1 / 6;

/** The move into a row, in units a tick. It is zero where there is no such row, or none before it. */
interface Step {
  velocity: Expression[];
  speed: Expression;
}

function goTheSameWay(step: Step, other: Step): Expression {
  return step.velocity
    .map((value, axis) => value.mul(other.velocity[axis]!))
    .reduce((sum, product) => sum.add(product))
    .greater(0);
}

/** The steps of a window. Each goes from one row that has a position to the next. */
class Steps {
  constructor(
    private readonly axes: number[],
    private readonly own: RowWindow,
  ) {}

  into(row: Expression): Step {
    const { own } = this;
    const velocity = this.axes.map((column) => {
      const before = own.knownRow(column, row.add(1));
      const move = own.cell(column, row).sub(own.cell(column, before));
      return move.div(own.age(before).sub(own.age(row))).orElse(0);
    });
    return { velocity, speed: sqrt(sumOfSquares(velocity)) };
  }

  readonly hasPosition = (row: Expression): Expression =>
    this.axes.map((column) => isKnown(this.own.cell(column, row))).reduce((a, b) => a.or(b));

  older(row: Expression): Expression {
    return this.own.find(row.add(1), this.hasPosition);
  }

  /** The speed of the slowest step that moves, from `from` on. It is Infinity unless it is `needed`. */
  slowest(needed: Expression, from: Operand): Expression {
    return leastOverRows('own', where(needed, from, NaN), (row) => {
      const { speed } = this.into(row);
      return where(speed.greater(0), speed, NaN);
    });
  }

  /** Whether the steps that end at `last` keep up a speed: over three steps, or over two with no slower motion before. */
  sustainUpTo(last: Expression, speed: Expression): Expression {
    const isSustained = (later: Step, earlier: Step): Expression =>
      goTheSameWay(later, earlier).and(not(later.speed.less(speed).or(earlier.speed.less(speed))));
    const middleRow = this.older(last);
    const middle = this.into(middleRow);
    const overTwo = isSustained(this.into(last), middle);
    const overThree = isSustained(middle, this.into(this.older(middleRow)));
    const onlyOverTwo = overTwo.and(not(overThree));
    const followsSlowerMotion = this.slowest(onlyOverTwo, middleRow).less(speed);
    return overTwo.and(not(followsSlowerMotion));
  }

  /** Whether any row from `from` on satisfies the predicate. The search is skipped unless it is `needed`. */
  some(needed: Expression, from: Operand, predicate: (row: Expression) => Expression): Expression {
    return isKnown(this.own.find(where(needed, from, NaN), predicate));
  }
}

/**
 * The ticks since the last teleport after `oldestRow`, or Infinity if there was none. A fast step is a teleport unless
 * it has support: other steps in the window that sustain a comparable speed in one direction.
 */
export function ticksSinceTeleport(
  { axes, profile }: RowFormat,
  own: RowWindow,
  oldestRow: Expression,
): Expression {
  const steps = new Steps(axes, own);
  let earlierRow = own.find(0, steps.hasPosition);
  for (let count = 0; count <= MIN_OTHER_STEPS; count++) earlierRow = steps.older(earlierRow);
  const hasEnoughSteps = isKnown(earlierRow);

  const isTeleport = (row: Expression): Expression => {
    const step = steps.into(row);
    const supportingSpeed = step.speed.div(TELEPORT_RATIO);
    const needsSupport = step.speed.greater(ORDINARY_SHARE * (profile.teleportSpeed ?? 0));
    const isSupported = steps.some(needsSupport, 0, (last) => steps.sustainUpTo(last, supportingSpeed));
    const isUnsupported = needsSupport.and(not(isSupported));
    // With few steps, a lack of support proves nothing, unless they include much slower motion.
    const isConclusive = hasEnoughSteps.or(steps.slowest(isUnsupported, 0).less(supportingSpeed));
    const isTooFast = not(step.speed.less(profile.teleportSpeed ?? Infinity));
    return isTooFast.or(isUnsupported.and(isConclusive));
  };
  const found = own.find(0, (row) => not(row.less(oldestRow)).or(isTeleport(row)));
  return where(found.less(oldestRow), own.age(found), Infinity);
}
