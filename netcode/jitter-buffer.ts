import { DelayEstimator } from './delay-estimator.js';
import { Slew } from './slew.js';

export interface JitterOptions {
  /** The time between two states. */
  intervalMs: number;
  /** The share of moments at which the next state should be there; 0.95 by default. */
  share?: number;
  /** The most that states are held, past the quickest one's delay; 250 by default. */
  maxDelayMs?: number;
}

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
  transitMs: number;
  /** It came after a silence, or in the burst that ends one. No delay would have covered that wait. */
  endsStall: boolean;
}

const SLEW = { rate: 0.1, jumpMs: 500 };
/** A fall in transit of up to this is made up soon enough at the usual rate. */
const GRADUAL_FALL_MS = 30;
const MAX_STATES = 1024;
/** A state whose transit is further than this from the usual is an outlier, unless the delay may be longer. */
const OUTLIER_MS = 500;
/** So many outliers in a row that agree, over so long, show that a clock has jumped. */
const JUMP = { arrivals: 3, ms: 100 };

/**
 * Holds states just long enough to interpolate between them. The delay adapts to the link's jitter and loss, by
 * playing a tenth faster or slower. The two clocks need not agree, and it starts afresh when either jumps.
 */
export class JitterBuffer<State> {
  /** In order of the sender's time. */
  private states: Arrival<State>[] = [];
  /** These two are in order of arrival. */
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

  /** How long states are held, past the quickest one's delay. */
  get delayMs(): number {
    const { delay } = this;
    return delay.floorMs === undefined ? 0 : delay.targetMs - delay.floorMs;
  }

  /** States may come in any order. A second one for the same time replaces the first. One with no finite time is dropped. */
  push(sentMs: number, state: State, nowMs: number): void {
    const transitMs = nowMs - sentMs;
    if (!Number.isFinite(transitMs)) return;
    const arrival = (this.last = { sentMs, state, nowMs, transitMs, endsStall: this.endsStall(nowMs) });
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

  /** What to show now. Undefined before the first state. */
  sample(nowMs: number): Playout<State> | undefined {
    const { states, delay } = this;
    if (states.length === 0) return undefined;
    const atMs = Number.isFinite(nowMs) ? nowMs : this.last!.nowMs;
    const behindMs = this.slew.towards(delay.targetMs, atMs, this.isCatchingUp ? 0 : Infinity);
    this.isCatchingUp = behindMs !== delay.targetMs && (this.isCatchingUp || delay.isOutOfRange(behindMs));
    const timeMs = (this.shownMs = atMs - behindMs);
    const reached = states.findLastIndex(({ sentMs }) => sentMs <= timeMs);
    const at = Math.max(0, Math.min(states.length - 2, reached));
    const [from, to] = [states[at]!, states[at + 1] ?? states[at]!];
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

  /** States are forgotten here and not in `sample`, so that one wild time there loses none. */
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
    const outliers = (this.outliers = [...this.outliers.filter(agrees), arrival].slice(-MAX_STATES));
    if (outliers.length >= JUMP.arrivals && arrival.nowMs - outliers[0]!.nowMs >= JUMP.ms)
      this.restartFrom(outliers);
  }

  private restartFrom(arrivals: Arrival<State>[]): void {
    [this.states, this.recent, this.outliers] = [[], [], []];
    this.delay = this.newEstimator();
    this.isCatchingUp = true;
    for (const arrival of arrivals) this.accept(arrival);
  }
}
