// An audit with other people's AI AIMs. What is usual for a sign was learned with the model's own, and says nothing of
// a newcomer's misses. So it is measured again, on the play that is being audited.
import type { GSp } from '../../game/messages/wire.generated.js';
import type { Track } from '../../twin/history/track.js';
import type { SwappedTwin } from '../../twin/swapped-twin.js';
import { Detector } from '../detector.js';
import type { Block } from '../evidence-filter.js';
import { SIGNALS_OF_AIM } from '../signals/prediction-residuals.js';
import type { SignalSums } from '../signals/signal.js';
import { fitBaselines, type PlayerSeries } from '../training/baselines.js';

export class SwappedTwinSignals {
  /** The signs that rest on a newcomer's answers. */
  readonly signals: string[];
  private readonly accounts = new Map<Track, PlayerSeries & { tick: number }>();

  constructor(
    private readonly detector: Detector,
    private readonly twin: SwappedTwin,
  ) {
    this.signals = [...new Set(twin.swapped.flatMap((name) => SIGNALS_OF_AIM[name]))];
  }

  async read(blocks: Block[]): Promise<SignalSums[]> {
    const answers: GSp[] = [];
    for (const scenes of this.detector.questions(blocks)) answers.push(await this.twin.predict(scenes));
    return this.detector.measure(blocks, answers);
  }

  /** As `read`, and keeps the readings for `rebased`. */
  async survey(blocks: Block[]): Promise<SignalSums[]> {
    const readings = await this.read(blocks);
    blocks.forEach(({ track, to }, at) => {
      const tick = track.ticks[to - 1]!;
      const account = this.accounts.get(track) ?? { isHeldOut: true, readings: [], seconds: [], tick };
      account.readings.push(readings[at]!);
      account.seconds.push((tick - account.tick) / this.detector.manifest.layout.tickRate);
      this.accounts.set(track, { ...account, tick });
    });
    return readings;
  }

  /** The limits stay the model's, since limits from this play would lie above its cheats too. */
  rebased(): Detector {
    const { version, manifest, twin, signals } = this.detector;
    if (!manifest.twin || !signals) return this.detector;
    const measured = fitBaselines(signals.signals, [...this.accounts.values()], 0.01);
    const norms = Object.entries(manifest.twin.norms).flatMap(([name, norm]) => {
      if (!this.signals.includes(name)) return [[name, norm] as const];
      return measured[name] ? [[name, { ...measured[name], limits: norm.limits }] as const] : [];
    });
    return new Detector(
      version,
      { ...manifest, twin: { ...manifest.twin, norms: Object.fromEntries(norms) } },
      twin,
    );
  }
}
