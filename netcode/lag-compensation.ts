import { lerp, distance, isFiniteUpdate } from './vectors.js';

export interface RewindLimits {
  /** The furthest that anyone is rewound. */
  window: number;
  /** A claim that is further than this from the server's own estimate is not believed. */
  tolerance: number;
}

/** How far back to judge a shooter: what they claim, if it is near what the server measured, and never past the window. */
export function trustedLag(claimed: number, measured: number, { window, tolerance }: RewindLimits): number {
  const lag = Math.abs(claimed - measured) <= tolerance ? claimed : measured;
  return lag > 0 ? Math.min(window, lag) : 0;
}

/** Where a target was. The position is undefined while they are out of play. */
export interface Sighting {
  time: number;
  position: number[] | undefined;
}

/**
 * Where a shooter saw a target at `time`, given the target's history up to now, with the newest last. It goes no
 * further back than a death, or a move faster than `maxSpeed`. Undefined if the target is out of play now.
 * A sighting that is not finite is passed over, and it stops at a restart of the clock.
 */
export function rewind(history: Sighting[], time: number, maxSpeed = Infinity): number[] | undefined {
  const sightings = history.filter((each) =>
    isFiniteUpdate({ time: each.time, position: each.position ?? [] }),
  );
  for (let at = sightings.length - 1; at >= 0; at--) {
    const [later, earlier] = [sightings[at]!, sightings[at - 1]];
    if (!later.position || !(later.time > time) || earlier?.position?.length !== later.position.length)
      return later.position;
    const span = later.time - earlier.time;
    if (span < 0 || distance(earlier.position, later.position) > maxSpeed * span) return later.position;
    if (earlier.time < time) return lerp(earlier.position, later.position, (time - earlier.time) / span);
  }
  return undefined;
}
