import type { GSp } from '../../game/messages/wire.generated.js';
import type { Track } from '../../twin/history/track.js';
import type { SwappedTwin } from '../../twin/swapped-twin.js';
import { Detector } from '../detector.js';
import { type Block, lastTickOf } from '../evidence-filter.js';
import type { Baseline } from '../ewma.js';
import { signalsOfAim } from '../signals/prediction-residuals.js';
import type { SignalSums } from '../signals/signal.js';
import { fitBaselines, type PlayerSeries } from '../training/baselines.js';

/** Fitting a baseline needs a budget of false flags. Any value will do here, since the fitted limits are discarded. */
const UNUSED_BUDGET = 0.01;

/**
 * Measures the signals with a twin that has swapped AI AIMs. The model's baselines were measured with its own AIMs,
 * and say nothing of a replacement's residuals. So they are measured again, on the play that is being audited.
 */
export class SwappedTwinSignals {
  /** The names of the signals that depend on a swapped AIM. */
  readonly affected: string[];
  private readonly collected = new Map<Track, PlayerSeries & { lastTick: number }>();

  constructor(
    private readonly detector: Detector,
    private readonly twin: SwappedTwin,
  ) {
    const { twin: own, manifest } = detector;
    const dependent = own ? twin.swapped.flatMap((name) => signalsOfAim(own, name)) : [];
    this.affected = [...new Set(dependent)].filter((name) => manifest.twin?.norms[name]);
  }

  async measure(blocks: Block[]): Promise<SignalSums[]> {
    const pending = this.detector.signalSet?.begin(blocks);
    if (!pending) return this.detector.measure(blocks);
    const answers: GSp[] = [];
    for (const scenes of pending.queries) answers.push(await this.twin.predict(scenes));
    return pending.finish(answers);
  }

  /** Like `measure`, and also stores the sums for `recalibratedDetector`. */
  async measureAndCollect(blocks: Block[]): Promise<SignalSums[]> {
    const sums = await this.measure(blocks);
    blocks.forEach((block, at) => {
      const tick = lastTickOf(block);
      const series = this.collected.get(block.track) ?? {
        isHeldOut: true,
        sums: [],
        seconds: [],
        lastTick: tick,
      };
      series.sums.push(sums[at]!);
      series.seconds.push((tick - series.lastTick) / this.detector.manifest.layout.tickRate);
      series.lastTick = tick;
      this.collected.set(block.track, series);
    });
    return sums;
  }

  /**
   * A detector whose affected signals have the distribution of the collected play. The limits stay the model's, since
   * limits that were fitted to this play would lie above its cheats too.
   */
  recalibratedDetector(): Detector {
    const { version, manifest, twin, signalSet } = this.detector;
    if (!manifest.twin || !signalSet) return this.detector;
    const measured = fitBaselines(signalSet.signals, [...this.collected.values()], UNUSED_BUDGET);
    const baselines: Record<string, Baseline> = {};
    for (const [name, trained] of Object.entries(manifest.twin.norms)) {
      if (!this.affected.includes(name)) baselines[name] = trained;
      else if (measured[name]) baselines[name] = { ...measured[name], limits: trained.limits };
    }
    return new Detector(version, { ...manifest, twin: { ...manifest.twin, norms: baselines } }, twin);
  }
}
