import { distance, isFiniteUpdate, lerp } from './vectors.js';

export interface RewindLimits {
  /** The furthest back that any shot is judged. */
  window: number;
  /** A claim that is further than this from the server's own estimate is not believed. */
  tolerance: number;
}

/**
 * How far back to judge a shooter's shots. That is the lag that they claim if it is near the one that the server
 * measured, and otherwise the measured one. It never exceeds the window.
 */
export function trustedLag(claimed: number, measured: number, { window, tolerance }: RewindLimits): number {
  const lag = Math.abs(claimed - measured) <= tolerance ? claimed : measured;
  return lag > 0 ? Math.min(window, lag) : 0;
}

/** One entry of a target's position history. The position is undefined while the target is dead or out of play. */
export interface Sighting {
  time: number;
  position: number[] | undefined;
}

/**
 * Lag compensation: where a shooter saw a target at `time`, interpolated in the target's history (newest last).
 * It rewinds no further than a death, a move faster than `maxSpeed` or a restart of the clock, and skips entries that
 * are not finite. It returns undefined if the target is out of play now.
 */
export function rewind(history: Sighting[], time: number, maxSpeed = Infinity): number[] | undefined {
  const entries = history.filter((each) =>
    isFiniteUpdate({ time: each.time, position: each.position ?? [] }),
  );
  for (let at = entries.length - 1; at >= 0; at--) {
    const later = entries[at]!;
    if (!later.position || !(later.time > time)) return later.position;
    const earlier = entries[at - 1];
    if (earlier?.position?.length !== later.position.length) return later.position;
    const span = later.time - earlier.time;
    if (span < 0 || distance(earlier.position, later.position) > maxSpeed * span) return later.position;
    if (earlier.time < time) return lerp(earlier.position, later.position, (time - earlier.time) / span);
  }
  return undefined;
}
