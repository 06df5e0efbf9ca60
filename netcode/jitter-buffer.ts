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

const WINDOW = 120;
const SLEW = { rate: 0.1, jumpMs: 500 };
const MAX_STATES = 1024;

/**
 * Holds states just long enough to interpolate between them. The delay adapts to the link's jitter and loss, by
 * playing a tenth faster or slower. The two clocks need not agree.
 */
export class JitterBuffer<State> {
  private states: { sentMs: number; state: State }[] = [];
  /** For each arrival of news, how old the newest state had become. */
  private ages: number[] = [];
  private transits: number[] = [];
  private targetMs = 0;
  private readonly slew = new Slew(SLEW.rate, SLEW.jumpMs);

  constructor(private readonly options: JitterOptions) {}

  /** How long states are held, past the quickest one's delay. */
  get delayMs(): number {
    return this.transits.length > 0 ? this.targetMs - Math.min(...this.transits) : 0;
  }

  /** States may come in any order. A second one for the same time replaces the first. */
  push(sentMs: number, state: State, nowMs: number): void {
    const { intervalMs, share = 0.95, maxDelayMs = 250 } = this.options;
    const newestMs = this.states.at(-1)?.sentMs ?? sentMs - intervalMs;
    this.states = [...this.states.filter((each) => each.sentMs !== sentMs), { sentMs, state }]
      .sort((a, b) => a.sentMs - b.sentMs)
      .slice(-MAX_STATES);
    if (sentMs <= newestMs) return;
    // A gap of several states was waited for several times as long.
    const skipped = Math.min(WINDOW / 8, Math.max(1, Math.round((sentMs - newestMs) / intervalMs)));
    const ages = Array.from({ length: skipped }, (_, at) => nowMs - sentMs + (at + 1) * intervalMs);
    this.ages = [...this.ages, ...ages].slice(-WINDOW);
    this.transits = [...this.transits, nowMs - sentMs].slice(-WINDOW);
    const sorted = this.ages.toSorted((a, b) => a - b);
    const wanted = sorted[Math.min(sorted.length - 1, Math.floor(share * sorted.length))]!;
    this.targetMs = Math.min(wanted, Math.min(...this.transits) + Math.max(maxDelayMs, intervalMs));
  }

  /** What to show now. Undefined before the first state. */
  sample(nowMs: number): Playout<State> | undefined {
    const { states } = this;
    if (states.length === 0) return undefined;
    const timeMs = nowMs - this.slew.towards(this.targetMs, nowMs);
    while (states.length > 2 && states[1]!.sentMs <= timeMs) states.shift();
    const [from, to = from!] = states;
    const share = to === from ? 1 : Math.max(0, (timeMs - from!.sentMs) / (to.sentMs - from!.sentMs));
    return { timeMs, from: from!.state, to: to.state, share };
  }
}
