import type { ModelFiles } from '../../../aif/sdk/tools.js';
import { clamp } from '../../game/layout.js';
import type { Recording } from '../../recordings/recording.js';
import { RowFormat } from '../../twin/history/row-format.js';
import type { Dataset } from '../../twin/training/data/dataset.js';
import { RowSampler } from '../../twin/training/data/row-sampler.js';
import type { InlineTwin } from '../../twin/twin.js';
import { EvidenceFilter } from '../evidence-filter.js';
import {
  DETECTOR_FILE,
  DETECTOR_VERSION,
  type DetectorManifest,
  type LabelLayer,
  type TwinLayer,
} from '../manifest.js';
import { findSwitches, measureCadence } from './cadence.js';
import { trainLabelLayer } from './label-layer.js';
import { trainTwinLayer } from './twin-layer.js';

export interface DetectorOptions {
  /** Undefined for a game that declares nothing to predict. */
  twin: InlineTwin | undefined;
  hasLabels: boolean;
  /** Those that the twin was trained on. How much play the detector reads goes by them, and not by the clock. */
  samples: number;
  seed: number;
  falseAlarmHours: number;
  nowMs: () => number;
  /** It is cut short here, which should not happen. */
  endMs: number;
  signal?: AbortSignal;
  onWarning: (message: string) => void;
}

/** What `aif train` says of a detector. */
export interface DetectorFigures {
  falseAlarmHours: number;
  twin: Pick<TwinLayer, 'minutes' | 'heldOutMinutes'> | null;
  labels: Pick<LabelLayer, 'honest' | 'labelled' | 'auc'> | null;
}

/** How many of the twin's training samples take as long as one of these, with room to spare. */
const EFFORT = { row: 0.38, window: 40 };

/** The rows that the twin's layer reads, and the windows that the classifier learns from. */
function planFor(samples: number): { rows: number; windows: number } {
  return {
    rows: Math.max(Math.min(samples, 150_000), samples / 4),
    windows: clamp(samples / 60, 3000, 30_000),
  };
}

/** About how long `trainDetector` takes after so many samples, in the time of one sample. */
export function detectorCost(samples: number, rowsInAll: number, hasLabels: boolean): number {
  const { rows, windows } = planFor(samples);
  return EFFORT.row * Math.min(rows, rowsInAll) + (hasLabels ? EFFORT.window * windows : 0);
}

/** It has no files and no figures if neither layer could be learned. */
export async function trainDetector(
  source: Pick<Recording, 'name' | 'layout' | 'matches'>,
  dataset: Dataset,
  {
    twin: networks,
    hasLabels,
    samples,
    seed,
    falseAlarmHours,
    nowMs,
    endMs,
    signal,
    onWarning,
  }: DetectorOptions,
): Promise<{ files?: ModelFiles; figures?: DetectorFigures; wasCut: boolean }> {
  const format = new RowFormat(source.layout, dataset.profile);
  const samplePoints = new RowSampler([...dataset.training, ...dataset.validation]).evenSample(20_000);
  const cadence = measureCadence(format, samplePoints);
  const filter = new EvidenceFilter(format, cadence);
  const { rows, windows } = planFor(samples);
  let wasCut = false;
  /** Says whether a share of the time from now on is gone. */
  const timer = (): ((share: number) => boolean) => {
    const startMs = nowMs();
    return (share) => {
      const isOverdue = signal?.aborted === true || nowMs() > startMs + share * (endMs - startMs);
      wasCut ||= isOverdue;
      return isOverdue;
    };
  };

  const common = { falseAlarmHours, seed };
  const twin = networks
    ? await trainTwinLayer(filter, networks, dataset, { ...common, rows, isOverdue: timer() })
    : null;
  const switches = findSwitches(format, samplePoints);
  const labels = hasLabels
    ? await trainLabelLayer(filter, source.matches, { ...common, switches, windows, isOverdue: timer() })
    : null;
  if (hasLabels && !labels)
    onWarning(
      `${source.name}: its labels were not learned. That takes two labelled players and two honest ones.`,
    );
  if (!twin && !labels) return { wasCut };
  const { layout, profile } = format;
  const manifest: DetectorManifest = {
    format: 'aif-detector',
    version: DETECTOR_VERSION,
    layout,
    outline: profile,
    cadence,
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
    wasCut,
  };
}
