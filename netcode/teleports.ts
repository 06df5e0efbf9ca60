// Finds teleports in a history of positions, so that dead reckoning does not take one for a velocity.
import { distance, type PositionUpdate } from './vectors.js';

/** A step is a teleport if it is more than this many times as fast as the player is known to move. */
export const TELEPORT_RATIO = 10;
/**
 * With fewer other steps than this, a step after standing still proves nothing, since the player may just have set off.
 */
export const MIN_OTHER_STEPS = 3;
/** This many fast steps in a row that go the same way are real motion, whatever came before them. */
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

/** The lowest speed among the `count` steps that end at `last`. It is 0 if any of them turns back on the one before. */
function sustainedSpeed(steps: Step[], last: number, count: number): number {
  if (last + 1 < count) return 0;
  const run = steps.slice(last + 1 - count, last + 1);
  const isOneWay = run.slice(1).every((step, at) => goTheSameWay(step, run[at]!));
  return isOneWay ? Math.min(...run.map(({ speed }) => speed)) : 0;
}

/** Whether `STEADY_UPDATES` updates show such even motion that none is a teleport, whatever came before them. */
export function isSteady(updates: PositionUpdate[]): boolean {
  const steps = stepsOf(updates);
  const sustained = sustainedSpeed(steps, steps.length - 1, DASH_STEPS);
  return steps.length === DASH_STEPS && steps.every(({ speed }) => speed <= TELEPORT_RATIO * sustained);
}

/**
 * The updates from the end of the last teleport on. It needs no scale, because each step is compared with speeds that
 * the player is known to reach:
 * - that of the latest earlier step which was no teleport;
 * - any speed sustained over three steps;
 * - any speed sustained over two steps before the first much slower step. After it, the two may both be teleports.
 */
export function sinceLastTeleport(updates: PositionUpdate[]): PositionUpdate[] {
  const steps = stepsOf(updates);
  const threeStepSpeed = Math.max(...steps.map((_, at) => sustainedSpeed(steps, at, DASH_STEPS)));
  const twoStepSpeeds = steps.map((_, at) => sustainedSpeed(steps, at, 2));
  let start = 0;
  let lastOrdinarySpeed = 0;
  for (const [at, step] of steps.entries()) {
    const requiredSpeed = step.speed / TELEPORT_RATIO;
    const firstSlow = steps.findIndex(({ speed }) => speed > 0 && speed < requiredSpeed);
    const trustedTwoStepSpeeds = firstSlow < 0 ? twoStepSpeeds : twoStepSpeeds.slice(0, firstSlow);
    const knownSpeed = Math.max(lastOrdinarySpeed, threeStepSpeed, ...trustedTwoStepSpeeds);
    const hasEvidence = firstSlow >= 0 || steps.length > MIN_OTHER_STEPS;
    if (hasEvidence && knownSpeed < requiredSpeed) start = at + 1;
    else lastOrdinarySpeed = step.speed;
  }
  return updates.slice(start);
}
