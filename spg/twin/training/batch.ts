import type { Random } from '../../../netcode/random.js';
import type { FeatureBatch, FeatureExtractor } from '../features/extractor.js';
import type { SamplePoint } from '../history/track.js';
import { writeScenes } from '../scenes.js';

export const BATCH_SIZE = 256;

/** Some samples, which all networks of one thread share so that features are worked out once. */
export interface TrainingBatch {
  samplePoints: SamplePoint[];
  batch: FeatureBatch;
  /** One for each spot, for the networks that answer for one gap at a time. */
  gaps: number[];
}

/** Training passes `random`, to vary its samples and ask about any gap. Validation goes through the learned ones. */
export function createBatch(
  features: FeatureExtractor,
  samplePoints: SamplePoint[],
  random?: Random,
): TrainingBatch {
  const knots = features.format.timing.horizons;
  const gaps = samplePoints.map((_, at) => {
    const knot = random ? Math.floor(random() * knots.length) : at % knots.length;
    return knots[knot]! - Math.floor((random?.() ?? 0) * (knots[knot]! - (knots[knot - 1] ?? 0)));
  });
  return { samplePoints, batch: features.extract(writeScenes(features.format, samplePoints), random), gaps };
}

export function inBatches<T>(items: T[]): T[][] {
  return Array.from({ length: Math.ceil(items.length / BATCH_SIZE) }, (_, at) =>
    items.slice(at * BATCH_SIZE, (at + 1) * BATCH_SIZE),
  );
}

/** -1 where a sample is seen in the mirror, and the column tells left from right. */
export function mirrorSign(
  { set }: FeatureExtractor,
  { isMirrored }: FeatureBatch,
  sample: number,
  column: number,
): number {
  return isMirrored[sample] && set.view.mirror!.sided.includes(column) ? -1 : 1;
}
