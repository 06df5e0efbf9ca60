import { quantile } from '../../../netcode/quantile.js';
import type { ColumnSpec } from '../../game/columns.js';
import { clamp } from '../../game/layout.js';
import { type Block, changesAt, type EvidenceFilter, forEachStep } from '../evidence-filter.js';
import { formatWholePercent, type Observe, type Signal, type SignalSource } from './signal.js';

/** If rows are usually fewer ticks apart than this, they follow the game's tick and say nothing of a client's clock. */
const MIN_SPACING = 8;
/** The period is timed over this many steps, since a client whose frames do not divide it alternates long and short ones. */
const STEPS_PER_SPAN = 3;
/** Events add rows and so shorten some spans. The period is therefore taken from the longer spans. */
const SPAN_QUANTILE = 2 / 3;
const MIN_SPANS = 5;
/** The log of a block's period over the usual one is clamped to this, so that a second of lost rows hides little. */
const MAX_LOG_PERIOD = 0.3;

const CLOCK: Signal = {
  name: 'clock',
  family: 'clock',
  asks: 'person',
  label: 'Log of the time between rows, over the usual',
  reach: MAX_LOG_PERIOD,
  minSpread: 0.01,
  // A denser log, or a client that draws more frames, shortens the period too.
  isAdvisory: true,
  reasons: {
    low: (value, honestMean) =>
      `sent rows at least ${formatWholePercent(1 - Math.exp(value - honestMean))} closer together than honest players do, as a slowed game does`,
  },
};

/**
 * Looks for a timewarp. A client samples its player by the wall clock and stamps each row with the game's time, so if
 * it slows the game down, its rows come closer together.
 */
export class ClientClock implements SignalSource {
  readonly signals: Signal[];
  private readonly buttons: ColumnSpec[];

  constructor(private readonly filter: EvidenceFilter) {
    const { columns, profile } = filter.format;
    this.signals = profile.spacing >= MIN_SPACING ? [CLOCK] : [];
    this.buttons = columns.filter(({ input }) => input?.isDigital);
  }

  measure(block: Block, observe: Observe): void {
    if (this.signals.length === 0) return;
    const ticks = this.sampledTicks(block);
    const spans = ticks.slice(STEPS_PER_SPAN).map((tick, at) => tick - ticks[at]!);
    if (spans.length < MIN_SPANS) return;
    const period = quantile(spans, SPAN_QUANTILE)! / STEPS_PER_SPAN;
    const logPeriod = Math.log(period / this.filter.format.profile.spacing);
    observe(0, clamp(logPeriod, -MAX_LOG_PERIOD, MAX_LOG_PERIOD), 1);
  }

  /** The ticks of the rows that the clock gave. A press or a release may get a row of its own, so those are left out. */
  private sampledTicks(block: Block): number[] {
    const { format } = this.filter;
    const { track } = block;
    const ticks: number[] = [];
    forEachStep(block, (row) => {
      if (!this.buttons.some(({ at }) => changesAt(format, track, row, at))) ticks.push(track.ticks[row]!);
    });
    return ticks;
  }
}
