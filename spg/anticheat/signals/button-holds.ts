import type { Track } from '../../twin/history/track.js';
import { type Block, type EvidenceFilter, forEachStep, requireInput } from '../evidence-filter.js';
import { formatWholePercent, type Observe, type Signal, type SignalSource } from './signal.js';

/** A finger seldom presses and releases a button in less time than this. */
const SHORTEST_HOLD_MS = 20;
/** Two holds are alike if they differ by no more than this, or by nothing where a tick is longer. */
const SAME_HOLD_MS = 1;
/** The weight of one hold, where a whole block weighs 1. */
const HOLD_WEIGHT = 0.5;

// Indexes into SIGNALS.
const TAP = 0;
const HOLD = 1;

// A mouse wheel or a touch screen that stands in for a button gives short and equal holds too, so both are advisory.
const SIGNALS: Signal[] = [
  {
    name: 'tap',
    family: 'hold',
    asks: 'person',
    label: `Share of holds under ${SHORTEST_HOLD_MS} ms`,
    reach: 1,
    minSpread: 0.01,
    isAdvisory: true,
    reasons: {
      high: (value, honestMean) =>
        `released a button within ${SHORTEST_HOLD_MS} ms on ${formatWholePercent(value)} of presses, where honest players do on ${formatWholePercent(honestMean)}`,
    },
  },
  {
    name: 'hold',
    family: 'hold',
    asks: 'person',
    label: 'Share of holds as long as the last',
    reach: 1,
    minSpread: 0.08,
    isAdvisory: true,
    reasons: {
      high: (value, honestMean) =>
        `held a button exactly as long as the time before on ${formatWholePercent(value)} of presses, where honest players do on ${formatWholePercent(honestMean)}`,
    },
  },
];

/** A button was down from the row `press` up to, but not including, the row `release`. */
interface Hold {
  press: number;
  release: number;
}

/**
 * Looks for presses that a program made: holds that are too short for a finger, or too alike. An autoclicker that
 * presses no more often than a person, and at uneven times, shows in no rate and no loop.
 */
export class ButtonHolds implements SignalSource {
  readonly signals: Signal[];
  /** The columns of the buttons. */
  private readonly buttons: number[];
  private readonly tickMs: number;

  constructor(private readonly filter: EvidenceFilter) {
    const { columns, layout } = filter.format;
    this.buttons = columns.filter(({ input }) => input?.isDigital).map(({ at }) => at);
    this.signals = this.buttons.length > 0 ? SIGNALS : [];
    this.tickMs = 1000 / layout.tickRate;
  }

  measure(block: Block, observe: Observe): void {
    const { track } = block;
    const lengthMs = ({ press, release }: Hold): number =>
      (track.ticks[release]! - track.ticks[press]!) * this.tickMs;
    forEachStep(requireInput(block), (row, run) => {
      // A lost row could hide a press or a release, so only the unbroken run that ends here is read.
      const first = row - run + 1;
      for (const button of this.buttons) {
        if (!this.isRelease(track, row, button)) continue;
        const hold = this.lastHold(track, button, first, row);
        observe(TAP, Number(hold !== undefined && lengthMs(hold) < SHORTEST_HOLD_MS), HOLD_WEIGHT);
        const earlier = hold && this.lastHold(track, button, first, hold.press);
        if (earlier)
          observe(HOLD, Number(Math.abs(lengthMs(hold) - lengthMs(earlier)) <= SAME_HOLD_MS), HOLD_WEIGHT);
      }
    });
  }

  /** The latest hold that lies wholly within the rows from `first` to `last`. */
  private lastHold(track: Track, button: number, first: number, last: number): Hold | undefined {
    let release = last;
    while (release > first && !this.isRelease(track, release, button)) release--;
    let press = release - 1;
    while (press > first && !(this.changeAt(track, press, button) > 0)) press--;
    return press > first ? { press, release } : undefined;
  }

  private isRelease(track: Track, row: number, button: number): boolean {
    return this.changeAt(track, row, button) < 0;
  }

  private changeAt({ cells }: Track, row: number, button: number): number {
    const { width } = this.filter.format;
    return cells[row * width + button]! - cells[(row - 1) * width + button]!;
  }
}
