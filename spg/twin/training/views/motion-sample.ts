import { type FeatureBatch, FeatureExtractor } from '../../features/extractor.js';
import type { FeatureView, ReferenceFrame } from '../../features/view.js';
import type { RowFormat } from '../../history/row-format.js';
import type { SamplePoint } from '../../history/track.js';
import { writeScenes } from '../../scenes.js';

/** A velocity needs only a few rows and lags. */
const VELOCITY_HISTORY = { rows: 8, lags: 4 };

export interface MotionSample {
  samplePoint: SamplePoint;
  velocity: Float64Array;
}

/** Each sample point's velocity in a frame, with the view and the features that transform other vectors into it. */
export function sampleMotion(
  format: RowFormat,
  frame: ReferenceFrame,
  samplePoints: SamplePoint[],
): { view: FeatureView; features: FeatureBatch; samples: MotionSample[] } {
  const axisCount = format.axes.length;
  const lags = format.timing.lags.slice(0, VELOCITY_HISTORY.lags);
  const view = { frame, mirror: null, places: [], lags, hasOthers: false };
  const scenes = writeScenes(format, samplePoints, { windowRows: VELOCITY_HISTORY.rows });
  const features = new FeatureExtractor(format, { view, numbers: [], tables: [] }).extract(scenes);
  const samples = samplePoints.map((samplePoint, at) => ({
    samplePoint,
    velocity: features.velocity.subarray(at * axisCount, (at + 1) * axisCount),
  }));
  return { view, features, samples };
}
