import { quantile } from '../../../netcode/quantile.js';

/** The median is over few intervals, so it ignores one skipped step and soon follows a change of pace. */
const MAX_INTERVALS = 5;
/** Every sidecar predicts at least this far. It refuses a request that asks for more than its `maxAhead`. */
const SAFE_AHEAD_TICKS = 120;

/** Chooses the ticks to ask about, so that they are ticks at which the server will step. */
export class Lookahead {
  private lastTick: number | undefined;
  private readonly intervals: number[] = [];

  constructor(private readonly leadTicks: number) {}

  /** `tick` is the match's latest, unwrapped. */
  addStep(tick: number): void {
    const interval = tick - (this.lastTick ?? tick);
    if (interval > 0 && this.intervals.push(interval) > MAX_INTERVALS) this.intervals.shift();
    this.lastTick = tick;
  }

  /** The ticks from this step to the next. */
  get nextStep(): number {
    const interval = quantile(this.intervals, 0.5, 'lower') ?? 1;
    return interval <= SAFE_AHEAD_TICKS ? interval : 1;
  }

  /** The ticks from this step to the first one that is at least `leadTicks` away. */
  get lead(): number {
    const { leadTicks, nextStep } = this;
    const rounded = Math.ceil(leadTicks / nextStep) * nextStep;
    return rounded <= SAFE_AHEAD_TICKS ? rounded : leadTicks;
  }
}
