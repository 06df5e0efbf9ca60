import { distance, type PositionUpdate } from './vectors.js';

/** A step is a teleport if it is over so many times as fast as the motion that supports it. */
const TELEPORT_RATIO = 10;
/** With fewer other steps than this, a lack of support says nothing: the player may just have set off. */
const MIN_UNSUPPORTING_STEPS = 3;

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

/** The speed of `other` if it goes the same way as `step`, and otherwise 0. */
function speedAlong(step: Step, other: Step | undefined): number {
  if (!other) return 0;
  const dotProduct = step.change.reduce((sum, value, axis) => sum + value * other.change[axis]!, 0);
  return dotProduct > 0 ? other.speed : 0;
}

/** Whether the two steps between three updates support each other, so that neither is a teleport in any history. */
export function isSteady(updates: PositionUpdate[]): boolean {
  const [first, second] = stepsOf(updates);
  if (!first || !second) return false;
  return (
    first.speed <= TELEPORT_RATIO * speedAlong(first, second) &&
    second.speed <= TELEPORT_RATIO * speedAlong(second, first)
  );
}

/**
 * The updates from the last teleport's arrival on. It needs no scale, since a step is judged by its support. That is
 * the greatest of an adjacent step that goes the same way, the fastest speed that was kept up over any two such
 * steps, and the latest step before it that was no teleport.
 */
export function sinceLastTeleport(updates: PositionUpdate[]): PositionUpdate[] {
  const steps = stepsOf(updates);
  const sustainedSpeed = steps.reduce(
    (fastest, step, at) => Math.max(fastest, Math.min(step.speed, speedAlong(step, steps[at + 1]))),
    0,
  );
  let [start, earlierSpeed] = [0, 0];
  for (const [at, step] of steps.entries()) {
    const adjacentSpeed = Math.max(speedAlong(step, steps[at - 1]), speedAlong(step, steps[at + 1]));
    const support = Math.max(adjacentSpeed, sustainedSpeed, earlierSpeed);
    const canTell = support > 0 || steps.length > MIN_UNSUPPORTING_STEPS;
    if (canTell && step.speed > TELEPORT_RATIO * support) start = at + 1;
    else earlierSpeed = step.speed;
  }
  return updates.slice(start);
}
