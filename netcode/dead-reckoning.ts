export interface PositionUpdate {
  time: number;
  position: number[];
}

/** 0 holds the position, 1 keeps the velocity, and 2 the acceleration too. */
export type Order = 0 | 1 | 2;

/** A place at a time, with as many of its derivatives as are known. */
export interface Reckoning extends PositionUpdate {
  velocity?: number[];
  acceleration?: number[];
}

function rateOfChange(from: number[], to: number[], interval: number): number[] {
  if (!(interval > 0)) throw new RangeError('updates must be in order of time, and no two at the same time');
  return to.map((value, axis) => (value - from[axis]!) / interval);
}

/**
 * Velocity is the last difference over its interval, and acceleration the change of velocity over that interval.
 * With too few updates for an order, the next lower one is used.
 */
export function reckoningOf(updates: PositionUpdate[], order: Order): Reckoning {
  const [last, previous, earlier] = updates.slice(-(order + 1)).reverse();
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
