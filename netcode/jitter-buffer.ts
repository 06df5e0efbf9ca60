import { DelayEstimator } from './delay-estimator.js';
import { Slew } from './slew.js';

export interface JitterOptions {
  /** The time between two states. */
  intervalMs: number;
  /** The share of the time for which the next state should already have arrived. The default is 0.95. */
  share?: number;
  /** The most delay that the buffer adds to that of the fastest state. The default is 250. */
  maxDelayMs?: number;
}

/** The two states to interpolate between. */
export interface Playout<State> {
  /** The time that is shown, on the sender's clock. */
  timeMs: number;
  from: State;
  to: State;
  /** How far the time is from `from` to `to`. Past 1, the buffer has run dry, and the caller holds or extrapolates. */
  share: number;
}

interface Arrival<State> {
  sentMs: number;
  state: State;
  nowMs: number;
  /** `nowMs` minus `sentMs`, which includes the difference between the two clocks. */
  transitMs: number;
  /** Whether it arrived after a long silence, or in the burst that ends one. No delay would have covered that wait. */
  endsStall: boolean;
}

const SLEW = { rate: 0.1, jumpMs: 500 };
/** The usual slew rate follows a fall in transit of up to this much soon enough. */
const GRADUAL_FALL_MS = 30;
const MAX_STATES = 1024;
/** A state is an outlier if its transit is further from the floor than this, and than twice the maximum delay. */
const OUTLIER_MS = 500;
/** This many outliers in a row that agree with each other, over this long, mean that a clock has jumped. */
const JUMP = { arrivals: 3, ms: 100 };

/**
 * An adaptive jitter buffer, which holds states just long enough to interpolate between them. The delay follows the
 * link's jitter and loss, by playing up to 10% faster or slower. The two clocks need not agree, and the buffer starts
 * afresh when either jumps.
 */
export class JitterBuffer<State> {
  /** The states to play, in order of the sender's time. */
  private states: Arrival<State>[] = [];
  /** The buffer restarts from one of these two lists after a jump. Both are in order of arrival. */
  private recent: Arrival<State>[] = [];
  private outliers: Arrival<State>[] = [];
  private last: Arrival<State> | undefined;
  private delay: DelayEstimator;
  private isCatchingUp = false;
  private shownMs = -Infinity;
  private readonly slew = new Slew(SLEW.rate, SLEW.jumpMs);

  constructor(private readonly options: JitterOptions) {
    this.delay = this.newEstimator();
  }

  /** The delay that the buffer adds to that of the fastest state. */
  get delayMs(): number {
    const { delay } = this;
    return delay.floorMs === undefined ? 0 : delay.targetMs - delay.floorMs;
  }

  /**
   * Adds a state that was sent at `sentMs` on the sender's clock. States may arrive in any order, and a second one for
   * the same time replaces the first. A state whose times are not finite is dropped.
   */
  push(sentMs: number, state: State, nowMs: number): void {
    const transitMs = nowMs - sentMs;
    if (!Number.isFinite(transitMs)) return;
    const arrival = { sentMs, state, nowMs, transitMs, endsStall: this.endsStall(nowMs) };
    this.last = arrival;
    const { floorMs = transitMs, limitMs } = this.delay;
    if (Math.abs(transitMs - floorMs) > Math.max(OUTLIER_MS, 2 * limitMs)) {
      // A state that is very late is still better than an older one.
      if (transitMs > floorMs && sentMs > this.states.at(-1)!.sentMs) this.store(arrival);
      return this.addOutlier(arrival);
    }
    this.outliers = [];
    this.accept(arrival);
    if (this.delay.hasShifted) this.restartFrom(this.recent);
    else if (this.delay.followFall() > GRADUAL_FALL_MS) this.isCatchingUp = true;
  }

  /** What to show now. It is undefined before the first state. */
  sample(nowMs: number): Playout<State> | undefined {
    const { states, delay } = this;
    if (states.length === 0) return undefined;
    const atMs = Number.isFinite(nowMs) ? nowMs : this.last!.nowMs;
    const behindMs = this.slew.towards(delay.targetMs, atMs, this.isCatchingUp ? 0 : Infinity);
    this.isCatchingUp = behindMs !== delay.targetMs && (this.isCatchingUp || delay.isOutOfRange(behindMs));
    const timeMs = atMs - behindMs;
    this.shownMs = timeMs;
    const reached = states.findLastIndex(({ sentMs }) => sentMs <= timeMs);
    const at = Math.max(0, Math.min(states.length - 2, reached));
    const from = states[at]!;
    const to = states[at + 1] ?? from;
    const share = to === from ? 1 : Math.max(0, (timeMs - from.sentMs) / (to.sentMs - from.sentMs));
    return { timeMs, from: from.state, to: to.state, share };
  }

  private newEstimator(): DelayEstimator {
    const { intervalMs, share = 0.95, maxDelayMs = 250 } = this.options;
    return new DelayEstimator(intervalMs, share, Math.max(maxDelayMs, intervalMs));
  }

  private endsStall(nowMs: number): boolean {
    const { last, delay, options } = this;
    if (!last) return false;
    const silenceMs = nowMs - last.nowMs;
    return (
      silenceMs > delay.limitMs + options.intervalMs || (last.endsStall && silenceMs < options.intervalMs / 2)
    );
  }

  private accept(arrival: Arrival<State>): void {
    const { delay } = this;
    const { sentMs, transitMs, endsStall } = arrival;
    const aheadMs = sentMs - (this.states.at(-1)?.sentMs ?? sentMs - this.options.intervalMs);
    delay.addTransit(transitMs);
    if (aheadMs > 0 && !endsStall) delay.addWait(transitMs, aheadMs);
    this.recent = [...this.recent, arrival].slice(-delay.shiftArrivals);
    this.store(arrival);
  }

  /** Old states are dropped here and not in `sample`, so that one bad timestamp given to `sample` loses none. */
  private store(arrival: Arrival<State>): void {
    const states = [...this.states.filter(({ sentMs }) => sentMs !== arrival.sentMs), arrival].sort(
      (a, b) => a.sentMs - b.sentMs,
    );
    const playedMs = Math.min(this.shownMs, arrival.sentMs - this.delay.limitMs - SLEW.jumpMs);
    const played = states.findLastIndex(({ sentMs }) => sentMs <= playedMs);
    this.states = states.slice(Math.max(0, played, states.length - MAX_STATES));
  }

  private addOutlier(arrival: Arrival<State>): void {
    const agrees = ({ sentMs, nowMs, transitMs }: Arrival<State>): boolean =>
      sentMs !== arrival.sentMs &&
      nowMs <= arrival.nowMs &&
      Math.abs(transitMs - arrival.transitMs) <= OUTLIER_MS / 2;
    const outliers = [...this.outliers.filter(agrees), arrival].slice(-MAX_STATES);
    this.outliers = outliers;
    if (outliers.length >= JUMP.arrivals && arrival.nowMs - outliers[0]!.nowMs >= JUMP.ms)
      this.restartFrom(outliers);
  }

  private restartFrom(arrivals: Arrival<State>[]): void {
    this.states = [];
    this.recent = [];
    this.outliers = [];
    this.delay = this.newEstimator();
    this.isCatchingUp = true;
    for (const arrival of arrivals) this.accept(arrival);
  }
}
