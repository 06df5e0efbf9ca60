import type { ModelFiles } from '../../../aif/sdk/tools.js';
import type { ForecastData } from '../../forecast/learned.js';
import { RowFormat } from '../../forecast/row-format.js';
import type { Dataset } from '../../forecast/training/dataset.js';
import type { Lane } from '../../forecast/training/lanes.js';
import { Samples } from '../../forecast/training/samples.js';
import { clamp } from '../../game/layout.js';
import type { Recording } from '../../recordings/match.js';
import { Footing } from '../footing.js';
import {
  DETECTOR_FILE,
  DETECTOR_VERSION,
  type DetectorManifest,
  type LabelLayer,
  type TwinLayer,
} from '../manifest.js';
import { findSwitches, measureCadence } from './cadence.js';
import { learnLabelLayer } from './label-layer.js';

/** What is planned for each second of training. Like the forecast's plan, it leaves room for a slow machine. */
const PLAN = { rows: 2000, windows: 60 };
/** A plan of so many samples stands for a second. */
const SAMPLES_A_SECOND = 2000;
const WINDOWS = { fewest: 3000, most: 30_000 };

export interface DetectorOptions {
  seed: number;
  falseAlarmHours: number;
  budget: { samples: number } | { seconds: number };
  nowMs: () => number;
  signal?: AbortSignal;
  onWarning: (message: string) => void;
}

/** What `aif train` says of a detector. */
export interface DetectorFigures {
  falseAlarmHours: number;
  twin: Pick<TwinLayer, 'minutes' | 'heldOutMinutes'> | null;
  labels: Pick<LabelLayer, 'honest' | 'labelled' | 'auc'> | null;
}

/** A detector's training, whose two layers are learned before and after the forecast's networks. */
export class DetectorTraining {
  wasCut = false;
  private readonly footing: Footing;
  private readonly switches: number[];
  private readonly seconds: number;
  private twin: TwinLayer | null = null;
  private labels: LabelLayer | null = null;

  constructor(
    private readonly source: Pick<Recording, 'name' | 'layout' | 'matches'>,
    private readonly dataset: Dataset,
    private readonly options: DetectorOptions,
  ) {
    const { budget } = options;
    const format = new RowFormat(source.layout, dataset.outline);
    const spots = new Samples([...dataset.training, ...dataset.validation]).spread(20_000);
    this.footing = new Footing(format, measureCadence(format, spots));
    this.switches = findSwitches(format, spots);
    this.seconds = 'seconds' in budget ? budget.seconds : budget.samples / SAMPLES_A_SECOND;
  }

  async learnLabels(endMs: number): Promise<void> {
    const { seed, falseAlarmHours, nowMs, signal, onWarning } = this.options;
    const startMs = nowMs();
    this.labels = await learnLabelLayer(this.footing, this.source.matches, {
      switches: this.switches,
      falseAlarmHours,
      windows: clamp(PLAN.windows * this.seconds, WINDOWS.fewest, WINDOWS.most),
      seed,
      isOverdue: (share) => {
        const isOverdue = signal?.aborted === true || nowMs() > startMs + share * (endMs - startMs);
        this.wasCut ||= isOverdue;
        return isOverdue;
      },
    });
    if (!this.labels)
      onWarning(
        `${this.source.name}: its labels were not learned. That takes two labelled players and two honest ones.`,
      );
  }

  async learnTwin(forecast: ForecastData, lane: Lane, endMs: number): Promise<void> {
    const { seed, falseAlarmHours } = this.options;
    const { dataset, footing, seconds } = this;
    const job = {
      forecast,
      dataset,
      cadence: footing.cadence,
      falseAlarmHours,
      rows: PLAN.rows * seconds,
      seed,
    };
    const { layer, end } = await lane.run('twinLayer', job, { endMs, onProgress: () => {} });
    this.twin = layer;
    this.wasCut ||= end === 'clock';
  }

  /** Undefined if neither layer was learned. */
  result(): { files: ModelFiles; figures: DetectorFigures } | undefined {
    const { twin, labels, footing } = this;
    if (!twin && !labels) return undefined;
    const { falseAlarmHours } = this.options;
    const { layout, outline } = footing.format;
    const manifest: DetectorManifest = {
      format: 'aif-detector',
      version: DETECTOR_VERSION,
      layout,
      outline,
      cadence: footing.cadence,
      falseAlarmHours,
      twin,
      labels,
    };
    return {
      files: { [DETECTOR_FILE]: `${JSON.stringify(manifest)}\n` },
      figures: {
        falseAlarmHours,
        twin: twin && { minutes: twin.minutes, heldOutMinutes: twin.heldOutMinutes },
        labels: labels && { honest: labels.honest, labelled: labels.labelled, auc: labels.auc },
      },
    };
  }
}
