import { isSteady, sinceLastTeleport, STEADY_UPDATES } from './teleports.js';
import { isFiniteUpdate, type PositionUpdate } from './vectors.js';

export type { PositionUpdate };

/** How many updates are looked at to tell a teleport from motion. A caller need keep no more. */
export const HISTORY_UPDATES = 64;

/** 0 holds the position, 1 keeps the velocity, and 2 the acceleration too. */
export type Order = 0 | 1 | 2;

/** A position at a time, with as many of its derivatives as are known. */
export interface Reckoning extends PositionUpdate {
  velocity?: number[];
  acceleration?: number[];
}

function rateOfChange(from: number[], to: number[], interval: number): number[] {
  return to.map((value, axis) => (value - from[axis]!) / interval);
}

/**
 * The finite updates among the last `count`, back to a restart of their clock or a change in their number of axes.
 * It throws if the updates that this order of dead reckoning needs are not in order of time.
 */
function comparableUpdates(updates: PositionUpdate[], count: number, order: Order): PositionUpdate[] {
  const finite = updates.slice(-count).filter(isFiniteUpdate);
  for (let at = finite.length - 1; at > 0; at--) {
    const earlier = finite[at - 1]!;
    const later = finite[at]!;
    const isInOrder = earlier.time < later.time;
    if (!isInOrder && finite.length - at <= order)
      throw new RangeError('updates must be in order of time, and no two at the same time');
    if (!isInOrder || earlier.position.length !== later.position.length) return finite.slice(at);
  }
  return finite;
}

/** The updates since the last teleport. Steady motion is recognised from the last few alone, which is much cheaper. */
function presentMotion(updates: PositionUpdate[], order: Order): PositionUpdate[] {
  const lastFew = comparableUpdates(updates, STEADY_UPDATES, order);
  if (isSteady(lastFew)) return lastFew;
  return sinceLastTeleport(comparableUpdates(updates, HISTORY_UPDATES, order));
}

/**
 * Estimates the velocity and the acceleration at the last update, by finite differences. Only finite updates since the
 * last teleport count. If there are too few for the order, the next lower order is used.
 */
export function reckoningOf(updates: PositionUpdate[], order: Order): Reckoning {
  const [last = updates.at(-1), previous, earlier] = presentMotion(updates, order)
    .slice(-(order + 1))
    .reverse();
  if (!last) throw new RangeError('dead reckoning needs at least one update');
  const { time, position } = last;
  if (!previous) return { time, position };
  const interval = time - previous.time;
  const velocity = rateOfChange(previous.position, position, interval);
  if (!earlier) return { time, position, velocity };
  const previousVelocity = rateOfChange(earlier.position, previous.position, previous.time - earlier.time);
  return { time, position, velocity, acceleration: rateOfChange(previousVelocity, velocity, interval) };
}

/** The position at `time`, if the velocity and the acceleration stay as they are. */
export function extrapolate(
  { time: from, position, velocity, acceleration }: Reckoning,
  time: number,
): number[] {
  const ahead = time - from;
  return position.map((at, axis) =>
    velocity ? at + (velocity[axis]! + ((acceleration?.[axis] ?? 0) * ahead) / 2) * ahead : at,
  );
}

/** Dead reckoning: extrapolates the latest updates to `time`. It is `extrapolate` applied to `reckoningOf`. */
export function deadReckon(updates: PositionUpdate[], time: number, order: Order): number[] {
  return extrapolate(reckoningOf(updates, order), time);
}
