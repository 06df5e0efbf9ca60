import { distance, type PositionUpdate } from './vectors.js';

/** A step is a teleport if it is over so many times as fast as the motion that supports it. */
const TELEPORT_RATIO = 10;
/** With fewer other steps than this, a lack of support says nothing: the player may just have set off. */
const MIN_UNSUPPORTING_STEPS = 3;
/** So many fast steps in a row that go the same way are motion, whatever came before them. */
const DASH_STEPS = 3;
export const STEADY_UPDATES = DASH_STEPS + 1;

interface Step {
  change: number[];
  speed: number;
}

function stepsOf(updates: PositionUpdate[]): Step[] {
  return updates.slice(1).map(({ time, position }, at) => {
    const from = updates[at]!;
    return {
      change: position.map((value, axis) => value - from.position[axis]!),
      speed: distance(position, from.position) / (time - from.time),
    };
  });
}

function goTheSameWay(step: Step, other: Step): boolean {
  return step.change.reduce((sum, value, axis) => sum + value * other.change[axis]!, 0) > 0;
}

/** The speed that was kept up over the `count` steps that end at `last`, or 0 unless each goes the way of the next. */
function speedKeptUp(steps: Step[], last: number, count: number): number {
  if (last + 1 < count) return 0;
  const run = steps.slice(last + 1 - count, last + 1);
  const isOneWay = run.slice(1).every((step, at) => goTheSameWay(step, run[at]!));
  return isOneWay ? Math.min(...run.map(({ speed }) => speed)) : 0;
}

/** Whether the steps between `STEADY_UPDATES` updates support each other, so that none is a teleport in any history. */
export function isSteady(updates: PositionUpdate[]): boolean {
  const steps = stepsOf(updates);
  const keptUp = speedKeptUp(steps, steps.length - 1, DASH_STEPS);
  return steps.length === DASH_STEPS && steps.every(({ speed }) => speed <= TELEPORT_RATIO * keptUp);
}

/**
 * The updates from the last teleport's arrival on. It needs no scale, since a step is judged by its support: the
 * latest step before it that was no teleport, or a speed that was kept up over three steps. Two steps are enough
 * where no much slower motion came before them. After such motion, they may be two teleports.
 */
export function sinceLastTeleport(updates: PositionUpdate[]): PositionUpdate[] {
  const steps = stepsOf(updates);
  const overThree = Math.max(...steps.map((_, at) => speedKeptUp(steps, at, DASH_STEPS)));
  const overTwo = steps.map((_, at) => speedKeptUp(steps, at, 2));
  let [start, earlierSpeed] = [0, 0];
  for (const [at, step] of steps.entries()) {
    const enough = step.speed / TELEPORT_RATIO;
    const firstSlow = steps.findIndex(({ speed }) => speed > 0 && speed < enough);
    const beforeSlow = firstSlow < 0 ? overTwo : overTwo.slice(0, firstSlow);
    const canTell = firstSlow >= 0 || steps.length > MIN_UNSUPPORTING_STEPS;
    if (canTell && Math.max(earlierSpeed, overThree, ...beforeSlow) < enough) start = at + 1;
    else earlierSpeed = step.speed;
  }
  return updates.slice(start);
}
