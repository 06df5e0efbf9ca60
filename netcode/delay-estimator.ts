import { quantile } from './quantile.js';

/** How many transits, and how many waits, are remembered. */
const WINDOW = 120;
/** A change in transit that lasts this long, and for this many arrivals, is a clock jump or a new route. */
const SHIFT = { ms: 300, arrivals: 5, toleranceMs: 10 };
/**
 * The transit has fallen if so many recent ones lie more than `marginMs` below the floor that jitter alone would cause
 * it with less than this `chance`. The `slowShare` quantile must have fallen too.
 */
const FALL = { chance: 1e-4, marginMs: 1, slowShare: 0.9 };

/**
 * The chance that `count` of the `recent` transits lie below the floor of the `earlier` ones, if nothing has changed.
 */
function chanceOfFall(count: number, recent: number, earlier: number): number {
  let chance = count + 1;
  for (let at = 0; at < count; at++) chance *= (recent - at) / (recent + earlier - at);
  return chance;
}

/** The lowest transit. With enough transits it is the second lowest, so that one bad timestamp cannot set it. */
function floorOf(transits: number[]): number {
  return transits.toSorted((a, b) => a - b)[transits.length >= SHIFT.arrivals ? 1 : 0]!;
}

/**
 * Works out how far behind the local clock a jitter buffer should play. A transit is the local time of a state's
 * arrival less the sender's time of it, so it includes the difference between the two clocks.
 */
export class DelayEstimator {
  /** The transit of the fastest states. It is undefined before the first arrival. */
  floorMs: number | undefined;
  /** How many of the latest arrivals count as recent. */
  readonly shiftArrivals: number;

  private transits: number[] = [];
  /**
   * How old the newest state had become each time that a newer one was due. A delay of that much would have covered it.
   */
  private ages: number[] = [];
  /** The `share` quantile of the ages. */
  private neededMs = -Infinity;

  constructor(
    private readonly intervalMs: number,
    private readonly share: number,
    /** How far above the floor the target may lie. */
    readonly limitMs: number,
  ) {
    this.shiftArrivals = Math.min(WINDOW / 2, Math.max(SHIFT.arrivals, Math.ceil(SHIFT.ms / intervalMs)));
  }

  /** How far behind the local clock to play. At least one transit must have been added. */
  get targetMs(): number {
    return this.floorMs! + Math.max(this.intervalMs, Math.min(this.limitMs, this.neededMs - this.floorMs!));
  }

  /** Whether the recent transits are close to each other, and far from the floor of the earlier ones. */
  get hasShifted(): boolean {
    const earlier = this.transits.slice(0, -this.shiftArrivals);
    if (earlier.length === 0) return false;
    const recent = this.transits.slice(-this.shiftArrivals);
    const minMs = Math.min(...recent);
    const maxMs = Math.max(...recent);
    const floorMs = floorOf(earlier);
    const shiftMs = Math.max(minMs - floorMs, floorMs - maxMs);
    return shiftMs > 2 * (maxMs - minMs) + SHIFT.toleranceMs;
  }

  /** Whether playing this far behind is more than any jitter calls for, or too little to have a next state. */
  isOutOfRange(behindMs: number): boolean {
    const heldMs = behindMs - this.floorMs!;
    return heldMs < this.intervalMs - SHIFT.toleranceMs || heldMs > this.limitMs + SHIFT.toleranceMs;
  }

  addTransit(transitMs: number): void {
    this.transits = [...this.transits, transitMs].slice(-WINDOW);
    this.floorMs = floorOf(this.transits);
  }

  /**
   * Detects a fall in transit, and returns its size or 0. A rise soon shows in the longest waits, but a fall would not
   * show until those left the window. So the earlier measurements are lowered by the fall, which keeps their jitter.
   */
  followFall(): number {
    const earlier = this.transits.slice(0, -this.shiftArrivals);
    if (earlier.length === 0) return 0;
    const floorMs = floorOf(earlier);
    const isUnder = (transitMs: number): boolean => transitMs < floorMs - FALL.marginMs;
    const recent = this.transits.slice(-this.shiftArrivals);
    const under = recent.filter(isUnder);
    if (!isUnder(recent[0]!) || chanceOfFall(under.length, recent.length, earlier.length) > FALL.chance)
      return 0;
    const fallMs = floorMs - floorOf(under);
    // A queue that empties only for a moment leaves the slow transits as they were.
    if (quantile(earlier, FALL.slowShare)! - quantile(recent, FALL.slowShare)! < fallMs / 2) return 0;
    this.transits = this.transits.map((transitMs) => (isUnder(transitMs) ? transitMs : transitMs - fallMs));
    this.ages = this.ages.map((ageMs) => ageMs - fallMs);
    this.neededMs -= fallMs;
    return fallMs;
  }

  /**
   * Records the wait for a state that is `aheadMs` newer than any before. A gap of several states counts once for each.
   */
  addWait(transitMs: number, aheadMs: number): void {
    const { intervalMs } = this;
    const intervals = Math.min(WINDOW / 8, Math.max(1, Math.round(aheadMs / intervalMs)));
    const ages = Array.from({ length: intervals }, (_, at) => transitMs + (at + 1) * intervalMs);
    this.ages = [...this.ages, ...ages].slice(-WINDOW);
    this.neededMs = quantile(this.ages, this.share)!;
  }
}
