import { isSteady, sinceLastTeleport, STEADY_UPDATES } from './teleports.js';
import { isFiniteUpdate, type PositionUpdate } from './vectors.js';

export type { PositionUpdate };

/** How many updates are looked at to tell a teleport from motion. A caller need keep no more. */
export const HISTORY_UPDATES = 64;

/** 0 holds the position, 1 keeps the velocity, and 2 the acceleration too. */
export type Order = 0 | 1 | 2;

/** A place at a time, with as many of its derivatives as are known. */
export interface Reckoning extends PositionUpdate {
  velocity?: number[];
  acceleration?: number[];
}

function rateOfChange(from: number[], to: number[], interval: number): number[] {
  return to.map((value, axis) => (value - from[axis]!) / interval);
}

/**
 * The finite ones of the last `count` updates, back to a restart of their clock or a change in their axes.
 * Those that the order needs must be in order of time.
 */
function comparableUpdates(updates: PositionUpdate[], count: number, order: Order): PositionUpdate[] {
  const finite = updates.slice(-count).filter(isFiniteUpdate);
  for (let at = finite.length - 1; at > 0; at--) {
    const [earlier, later] = [finite[at - 1]!, finite[at]!];
    const isInOrder = earlier.time < later.time;
    if (!isInOrder && finite.length - at <= order)
      throw new RangeError('updates must be in order of time, and no two at the same time');
    if (!isInOrder || earlier.position.length !== later.position.length) return finite.slice(at);
  }
  return finite;
}

/** The updates that show the present motion. Ordinary motion is told from the last few alone. */
function presentMotion(updates: PositionUpdate[], order: Order): PositionUpdate[] {
  const lastFew = comparableUpdates(updates, STEADY_UPDATES, order);
  if (isSteady(lastFew)) return lastFew;
  return sinceLastTeleport(comparableUpdates(updates, HISTORY_UPDATES, order));
}

/**
 * Velocity is the last difference over its interval, and acceleration the change of velocity over that interval.
 * Only finite updates since the last teleport count. With too few for an order, the next lower one is used.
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
  const before = rateOfChange(earlier.position, previous.position, previous.time - earlier.time);
  return { time, position, velocity, acceleration: rateOfChange(before, velocity, interval) };
}

export function extrapolate(
  { time: from, position, velocity, acceleration }: Reckoning,
  time: number,
): number[] {
  const ahead = time - from;
  return position.map((at, axis) =>
    velocity ? at + (velocity[axis]! + ((acceleration?.[axis] ?? 0) * ahead) / 2) * ahead : at,
  );
}

/** Extrapolates from the last updates, by `reckoningOf` them. */
export function deadReckon(updates: PositionUpdate[], time: number, order: Order): number[] {
  return extrapolate(reckoningOf(updates, order), time);
}
