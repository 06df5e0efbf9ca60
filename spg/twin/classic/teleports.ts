// Tells a teleport from motion, for the classic methods. It is a simpler form of the netcode library's rule.
import {
  type Expression,
  isKnown,
  not,
  type Operand,
  sqrt,
  sumOfSquares,
  where,
} from '../features/expression.js';
import type { RowWindow } from '../features/window.js';
import type { RowFormat } from '../history/row-format.js';

/** A step is a teleport if it is over so many times as fast as the motion that supports it. */
export const TELEPORT_RATIO = 10;
/** This share of a model's teleport speed is a speed that ordinary play reaches, and needs no support. */
const ORDINARY_SHARE = 1 / 6;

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

/** The steps of a window, each of which ends at a row that gives a position. */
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

  readonly isPlaced = (row: Expression): Expression =>
    this.axes.map((column) => isKnown(this.own.cell(column, row))).reduce((a, b) => a.or(b));

  older(row: Expression): Expression {
    return this.own.find(row.add(1), this.isPlaced);
  }

  /** Whether a row from `from` on meets a condition. The search is made only where it is `needed`. */
  some(needed: Expression, from: Operand, predicate: (row: Expression) => Expression): Expression {
    return isKnown(this.own.find(where(needed, from, NaN), predicate));
  }
}

/**
 * The ticks since the last teleport that came after `oldestRow`, or Infinity. A step is supported by a speed that
 * was kept up over three steps that go the same way, or over two that no much slower motion came before.
 */
export function ticksSinceTeleport(
  { axes, profile }: RowFormat,
  own: RowWindow,
  oldestRow: Expression,
): Expression {
  const steps = new Steps(axes, own);
  const hasFourSteps = isKnown([1, 2, 3, 4].reduce((row) => steps.older(row), own.find(0, steps.isPlaced)));

  const isTeleport = (row: Expression): Expression => {
    const step = steps.into(row);
    const enough = step.speed.div(TELEPORT_RATIO);
    const isSlow = (other: Expression): Expression => {
      const { speed } = steps.into(other);
      return speed.greater(0).and(speed.less(enough));
    };
    const keepsUp = (later: Step, earlier: Step): Expression =>
      goTheSameWay(later, earlier).and(not(later.speed.less(enough).or(earlier.speed.less(enough))));
    const isInDoubt = step.speed.greater(ORDINARY_SHARE * (profile.teleportSpeed ?? 0));
    const wasKeptUp = steps.some(isInDoubt, 0, (last) => {
      const middleRow = steps.older(last);
      const middle = steps.into(middleRow);
      const overTwo = keepsUp(steps.into(last), middle);
      const overThree = keepsUp(middle, steps.into(steps.older(middleRow)));
      return overTwo.and(not(steps.some(overTwo.and(not(overThree)), middleRow, isSlow)));
    });
    const isUnsupported = isInDoubt.and(not(wasKeptUp));
    // In a few rows, a lack of support says nothing unless they show much slower motion.
    const canTell = hasFourSteps.or(steps.some(isUnsupported, 0, isSlow));
    const isTooFast = not(step.speed.less(profile.teleportSpeed ?? Infinity));
    return isTooFast.or(isUnsupported.and(canTell));
  };
  const found = own.find(0, (row) => not(row.less(oldestRow)).or(isTeleport(row)));
  return where(found.less(oldestRow), own.age(found), Infinity);
}
