import { quantile } from './quantile.js';

const WINDOW = 120;
/** A change in transit that lasts so long, and for so many states, is a jump of a clock or a new route. */
const SHIFT = { ms: 300, arrivals: 5, toleranceMs: 10 };
/** Transits have fallen when so many lie under the floor, by over `marginMs`, that jitter has only this chance of it. */
const FALL = { chance: 1e-4, marginMs: 1, slowShare: 0.9 };

/** The chance that `count` of the `recent` transits lie under the floor of the `earlier` ones, if nothing has changed. */
function chanceOfFall(count: number, recent: number, earlier: number): number {
  let chance = count + 1;
  for (let at = 0; at < count; at++) chance *= (recent - at) / (recent + earlier - at);
  return chance;
}

/** The lowest transit. Among enough of them it is the second lowest, so that one stray timestamp cannot set it. */
function floorOf(transits: number[]): number {
  return transits.toSorted((a, b) => a - b)[transits.length >= SHIFT.arrivals ? 1 : 0]!;
}

/**
 * Works out how far behind the local clock a jitter buffer should play. A transit is the local time of a state's
 * arrival less the sender's time of it, so it includes the difference between the two clocks.
 */
export class DelayEstimator {
  /** The transit of the quickest states. Undefined before the first. */
  floorMs: number | undefined;
  /** How many arrivals `hasShifted` goes by. */
  readonly shiftArrivals: number;

  private transits: number[] = [];
  /** For each arrival of news, how old the newest state had become. */
  private ages: number[] = [];
  private wantedMs = -Infinity;

  constructor(
    private readonly intervalMs: number,
    private readonly share: number,
    /** The most that the target lies over the floor. */
    readonly limitMs: number,
  ) {
    this.shiftArrivals = Math.min(WINDOW / 2, Math.max(SHIFT.arrivals, Math.ceil(SHIFT.ms / intervalMs)));
  }

  /** There must have been an arrival. */
  get targetMs(): number {
    return this.floorMs! + Math.max(this.intervalMs, Math.min(this.limitMs, this.wantedMs - this.floorMs!));
  }

  /** Whether the last transits lie together, and well away from the floor of those before them. */
  get hasShifted(): boolean {
    const earlier = this.transits.slice(0, -this.shiftArrivals);
    if (earlier.length === 0) return false;
    const recent = this.transits.slice(-this.shiftArrivals);
    const [least, most, floor] = [Math.min(...recent), Math.max(...recent), floorOf(earlier)];
    return Math.max(least - floor, floor - most) > 2 * (most - least) + SHIFT.toleranceMs;
  }

  /** Whether playing so far behind is more than jitter can have called for, or too little to have a next state. */
  isOutOfRange(behindMs: number): boolean {
    const heldMs = behindMs - this.floorMs!;
    return heldMs < this.intervalMs - SHIFT.toleranceMs || heldMs > this.limitMs + SHIFT.toleranceMs;
  }

  addTransit(transitMs: number): void {
    this.transits = [...this.transits, transitMs].slice(-WINDOW);
    this.floorMs = floorOf(this.transits);
  }

  /**
   * A rise in transit soon shows in the longest waits, but a fall would not until they were forgotten. So this lowers
   * what was measured before a fall, which keeps what is known of the jitter. It gives the size of the fall, or 0.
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
    this.wantedMs -= fallMs;
    return fallMs;
  }

  /** A state was the newest by `aheadMs`. A gap of several states was waited for several times as long. */
  addWait(transitMs: number, aheadMs: number): void {
    const { intervalMs } = this;
    const skipped = Math.min(WINDOW / 8, Math.max(1, Math.round(aheadMs / intervalMs)));
    const ages = Array.from({ length: skipped }, (_, at) => transitMs + (at + 1) * intervalMs);
    this.ages = [...this.ages, ...ages].slice(-WINDOW);
    this.wantedMs = quantile(this.ages, this.share)!;
  }
}
