import type { Random } from '../../../netcode/random.js';
import { chunks } from '../chunks.js';
import type { FeatureBatch, FeatureExtractor } from '../features/extractor.js';
import type { SamplePoint } from '../history/track.js';
import { writeScenes } from '../scenes.js';

/** Larger batches measured no better. */
export const BATCH_SIZE = 256;

/** A minibatch. All networks share it, so that its features are computed once. */
export interface TrainingBatch {
  samplePoints: SamplePoint[];
  features: FeatureBatch;
  /** A gap length for each sample point, for the networks that predict one gap at a time. */
  gaps: number[];
}

/** Picks a horizon, and then any gap length above the horizon before it. */
function randomGap(horizons: number[], random: Random): number {
  const horizon = Math.floor(random() * horizons.length);
  const lengths = horizons[horizon]! - (horizons[horizon - 1] ?? 0);
  return horizons[horizon]! - Math.floor(random() * lengths);
}

/** Training passes `random`, for augmentation and random gaps. Validation cycles through the horizons. */
export function createBatch(
  extractor: FeatureExtractor,
  samplePoints: SamplePoint[],
  random?: Random,
): TrainingBatch {
  const { format } = extractor;
  const { horizons } = format.timing;
  const gaps = samplePoints.map((_, at) =>
    random ? randomGap(horizons, random) : horizons[at % horizons.length]!,
  );
  return { samplePoints, features: extractor.extract(writeScenes(format, samplePoints), random), gaps };
}

export function inBatches<Item>(items: Item[]): Item[][] {
  return chunks(items, BATCH_SIZE);
}

/** -1 if a sample is mirrored and the column tells left from right, and otherwise 1. */
export function mirrorSign(
  { set }: FeatureExtractor,
  { isMirrored }: FeatureBatch,
  sample: number,
  column: number,
): number {
  return isMirrored[sample] && set.view.mirror!.sided.includes(column) ? -1 : 1;
}
