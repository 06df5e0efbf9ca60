export interface PositionUpdate {
  time: number;
  position: number[];
}

function rateOfChange(from: number[], to: number[], interval: number): number[] {
  if (!(interval > 0)) throw new RangeError('updates must be in order of time, and no two at the same time');
  return to.map((value, axis) => (value - from[axis]!) / interval);
}

/**
 * Extrapolates from the last updates: order 0 holds, 1 keeps the velocity, and 2 the acceleration too.
 * Velocity is the last difference over its interval, and acceleration the change of velocity over that interval.
 * With too few updates for an order, the next lower one is used.
 */
export function deadReckon(updates: PositionUpdate[], time: number, order: 0 | 1 | 2): number[] {
  const [last, previous, earlier] = updates.slice(-(order + 1)).reverse();
  if (!last) throw new RangeError('dead reckoning needs at least one update');
  if (!previous) return [...last.position];
  const interval = last.time - previous.time;
  const velocity = rateOfChange(previous.position, last.position, interval);
  const before = earlier && rateOfChange(earlier.position, previous.position, previous.time - earlier.time);
  const acceleration = before && rateOfChange(before, velocity, interval);
  const ahead = time - last.time;
  return last.position.map(
    (at, axis) => at + (velocity[axis]! + ((acceleration?.[axis] ?? 0) * ahead) / 2) * ahead,
  );
}
