import { type ModelFiles, printable } from '../../../aif/sdk/tools.js';
import { clamp } from '../../game/layout.js';
import type { Recording } from '../../recordings/recording.js';
import { RowFormat } from '../../twin/history/row-format.js';
import type { Dataset } from '../../twin/training/data/dataset.js';
import { RowSampler } from '../../twin/training/data/row-sampler.js';
import type { InlineTwin } from '../../twin/twin.js';
import { counted } from '../../wording.js';
import { budgetOf, type FalseAlarmBudget } from '../budget.js';
import { EvidenceFilter } from '../evidence-filter.js';
import {
  DETECTOR_FILE,
  DETECTOR_VERSION,
  type DetectorManifest,
  type LabelLayer,
  type TwinLayer,
} from '../manifest.js';
import { measureCadence } from './cadence.js';
import { chooseFeatures } from './feature-settings.js';
import { trainLabelLayer } from './label-layer.js';
import { type Outlier, trainTwinLayer, type TwinLayerOptions } from './twin-layer.js';

export interface DetectorOptions extends Pick<TwinLayerOptions, 'keyColumns'> {
  /** Undefined for a game that declares nothing to predict. */
  twin: InlineTwin | undefined;
  hasLabels: boolean;
  /** Whether a moderator has reviewed the play. Like a label, that declares all the unlabelled players honest. */
  isReviewed?: boolean;
  /** How many samples the twin was trained on. This, and not the clock, decides how much play the detector reads. */
  samples: number;
  seed: number;
  falseAlarmHours: number;
  nowMs: () => number;
  /** The deadline at which training is cut short. The caller plans with `detectorCost`, so this is seldom reached. */
  endMs: number;
  signal?: AbortSignal;
  onWarning: (message: string) => void;
}

/** What `aif train` reports of the cheat detector. */
export interface DetectorFigures extends FalseAlarmBudget {
  /** The layer that learns from honest play. Null if there was too little of it, or the game has nothing to predict. */
  twin: Pick<TwinLayer, 'minutes' | 'heldOutMinutes'> | null;
  /** The classifier of labelled cheats. Null unless the recording has two labelled players and two honest ones. */
  labels: Pick<LabelLayer, 'honest' | 'labelled' | 'auc'> | null;
}

/** The time that one row or one window takes, in training samples of the twin, with room to spare. */
const COST_IN_SAMPLES = { row: 0.4, window: 80 };
const CADENCE_SAMPLE_POINTS = 20_000;
const MAX_NAMED_OUTLIERS = 20;

/** How many rows the twin layer reads, and how many windows the classifier is trained on. */
function planFor(samples: number): { rows: number; windows: number } {
  return {
    rows: Math.max(Math.min(samples, 150_000), samples / 4),
    windows: clamp(samples / 60, 3000, 30_000),
  };
}

/** About how long `trainDetector` takes after a twin of `samples` samples, in units of the time of one sample. */
export function detectorCost(samples: number, totalRows: number, hasLabels: boolean): number {
  const { rows, windows } = planFor(samples);
  return COST_IN_SAMPLES.row * Math.min(rows, totalRows) + (hasLabels ? COST_IN_SAMPLES.window * windows : 0);
}

function describeOutliers(outliers: Outlier[], { matchNames }: Dataset): string {
  const named = outliers
    .slice(0, MAX_NAMED_OUTLIERS)
    .map(
      ({ track, match, signal }) =>
        `match "${printable(matchNames.get(match)!)}", player "${printable(track.player)}" (${signal})`,
    );
  if (outliers.length > named.length) named.push(`and ${outliers.length - named.length} more`);
  return (
    `the detector's limits leave out ${counted(outliers.length, 'player')} who may be cheating, as far out of line with the rest: ` +
    `${named.join('; ')}. Review them, and train again with --verdicts.`
  );
}

/** Trains both learned layers. The result has no files and no figures if neither could be trained. */
export async function trainDetector(
  source: Pick<Recording, 'name' | 'layout' | 'matches'>,
  dataset: Dataset,
  options: DetectorOptions,
): Promise<{ files?: ModelFiles; figures?: DetectorFigures; wasCut: boolean }> {
  const {
    twin,
    hasLabels,
    isReviewed,
    keyColumns,
    samples,
    seed,
    falseAlarmHours,
    nowMs,
    endMs,
    signal: abortSignal,
    onWarning,
  } = options;
  const format = new RowFormat(source.layout, dataset.profile);
  const samplePoints = new RowSampler([...dataset.training, ...dataset.validation]).evenSample(
    CADENCE_SAMPLE_POINTS,
  );
  const cadence = measureCadence(format, samplePoints);
  const filter = new EvidenceFilter(format, cadence);
  const { rows, windows } = planFor(samples);
  let wasCut = false;
  /** Returns a function that says whether a share of the time from here to the deadline has passed. */
  const startTimer = (): ((share: number) => boolean) => {
    const startMs = nowMs();
    return (share) => {
      const isOverdue = abortSignal?.aborted === true || nowMs() > startMs + share * (endMs - startMs);
      wasCut ||= isOverdue;
      return isOverdue;
    };
  };

  const mayHoldCheats = !hasLabels && !isReviewed;
  const layerOptions = { falseAlarmHours, seed, rows, keyColumns, mayHoldCheats, isOverdue: startTimer() };
  const trained = twin && (await trainTwinLayer(filter, twin, dataset, layerOptions));
  const twinLayer = trained?.layer ?? null;
  if (trained?.outliers.length) onWarning(`${source.name}: ${describeOutliers(trained.outliers, dataset)}`);
  const labels = hasLabels
    ? await trainLabelLayer(filter, source.matches, {
        falseAlarmHours,
        seed,
        features: chooseFeatures(filter, samplePoints),
        windows,
        isOverdue: startTimer(),
      })
    : null;
  if (hasLabels && !labels)
    onWarning(
      `${source.name}: its labels were not learned. That takes two labelled players and two honest ones.`,
    );
  if (!twinLayer && !labels) return { wasCut };
  const manifest: DetectorManifest = {
    format: 'aif-detector',
    version: DETECTOR_VERSION,
    layout: format.layout,
    outline: format.profile,
    cadence,
    falseAlarmHours,
    twin: twinLayer,
    labels,
  };
  return {
    files: { [DETECTOR_FILE]: `${JSON.stringify(manifest)}\n` },
    figures: {
      ...budgetOf(manifest),
      twin: twinLayer && { minutes: twinLayer.minutes, heldOutMinutes: twinLayer.heldOutMinutes },
      labels: labels && { honest: labels.honest, labelled: labels.labelled, auc: labels.auc },
    },
    wasCut,
  };
}
