// Tells a teleport from motion, for the classic methods. It is a simpler form of the netcode library's rule.
import {
  findRow,
  isKnown,
  max,
  min,
  not,
  sqrt,
  sumOfSquares,
  type Value,
  where,
} from './features/expression.js';
import type { RowWindow } from './features/window.js';
import type { RowFormat } from './history/row-format.js';

/** A step is a teleport if it is over so many times as fast as the motion that supports it. */
export const TELEPORT_RATIO = 10;
/** This share of a model's teleport speed is a speed that ordinary play reaches, and needs no support. */
const ORDINARY_SHARE = 1 / 6;

/** The move into a row, in units a tick. It is zero where there is no such row, or none before it. */
interface Step {
  velocity: Value[];
  speed: Value;
}

function goTheSameWay(step: Step, other: Step): Value {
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

  into(row: Value): Step {
    const { own } = this;
    const velocity = this.axes.map((column) => {
      const before = own.givenRow(column, row.add(1));
      const move = own.cell(column, row).sub(own.cell(column, before));
      return move.div(own.age(before).sub(own.age(row))).orElse(0);
    });
    return { velocity, speed: sqrt(sumOfSquares(velocity)) };
  }

  readonly isPlaced = (row: Value): Value =>
    this.axes.map((column) => isKnown(this.own.cell(column, row))).reduce((a, b) => a.or(b));

  older(row: Value): Value {
    return this.own.find(row.add(1), this.isPlaced);
  }

  newer(row: Value): Value {
    return findRow('own', row.sub(1), -1, this.isPlaced);
  }

  /** Whether a row of the window meets a condition. The search is made only where it is `needed`. */
  some(needed: Value, meets: (row: Value) => Value): Value {
    return isKnown(this.own.find(where(needed, 0, NaN), meets));
  }
}

/**
 * The ticks since the last teleport that came after `oldestRow`, or Infinity. A step is supported by an adjacent one
 * that goes the same way, or by a speed that was kept up over any two such steps.
 */
export function ticksSinceTeleport({ axes, outline }: RowFormat, own: RowWindow, oldestRow: Value): Value {
  const steps = new Steps(axes, own);
  const hasFourSteps = isKnown([1, 2, 3, 4].reduce((row) => steps.older(row), own.find(0, steps.isPlaced)));

  const isTeleport = (row: Value): Value => {
    const step = steps.into(row);
    const enough = step.speed.div(TELEPORT_RATIO);
    const supportOf = (other: Step): Value => where(goTheSameWay(step, other), other.speed, 0);
    const adjacent = max(supportOf(steps.into(steps.older(row))), supportOf(steps.into(steps.newer(row))));
    const isInDoubt = adjacent
      .less(enough)
      .and(step.speed.greater(ORDINARY_SHARE * (outline.teleportSpeed ?? 0)));
    const wasKeptUp = steps.some(isInDoubt, (other) => {
      const [later, earlier] = [steps.into(other), steps.into(steps.older(other))];
      return goTheSameWay(later, earlier).and(not(min(later.speed, earlier.speed).less(enough)));
    });
    // In a few rows, a lack of support says nothing unless they show much slower motion.
    const canTell = hasFourSteps.or(
      steps.some(isInDoubt, (other) => {
        const { speed } = steps.into(other);
        return speed.greater(0).and(speed.less(enough));
      }),
    );
    const isTooFast = not(step.speed.less(outline.teleportSpeed ?? Infinity));
    return isTooFast.or(isInDoubt.and(canTell).and(not(wasKeptUp)));
  };
  const found = own.find(0, (row) => not(row.less(oldestRow)).or(isTeleport(row)));
  return where(found.less(oldestRow), own.age(found), Infinity);
}
