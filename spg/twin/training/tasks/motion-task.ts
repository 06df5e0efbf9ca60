import type { ClassicTuning } from '../../classic/dead-reckoning.js';
import { type FeatureBatch, type FeatureExtractor, transformVector } from '../../features/extractor.js';
import type { SamplePoint } from '../../history/track.js';
import { trueMove } from '../../history/truth.js';
import type { NetworkShape } from '../../layers/network-shape.js';
import { MotionHead } from '../../pe-ai/motion-head.js';
import { classicErrors } from '../tune-classic.js';
import { calibrate, COVERAGE } from './calibrate.js';
import { DISTANCE_SMOOTHING, fromLoss, type Task, type TrainedParts } from './task.js';

/** The weight of the radius's quantile loss, against that of the position's loss. */
export const RADIUS_WEIGHT = 0.2;
/** The weight of horizons over a third of a second, which are mostly chance, and of the shortest, which are mostly rounding. */
const OUTER_HORIZON_WEIGHT = 0.3;

/**
 * Trains PE-AI's motion network. The loss is the distance and not its square, so that a teleport or a hit pulls no
 * harder than any other error. The radius is fitted by quantile regression.
 */
export function motionTask(
  extractor: FeatureExtractor,
  shape: NetworkShape,
  samplePoints: SamplePoint[],
  tuning: ClassicTuning,
  earlier?: TrainedParts,
): Task {
  const { format, set } = extractor;
  const { horizons } = format.timing;
  const axisCount = format.axes.length;
  const errorScales =
    earlier?.motion?.misses ??
    classicErrors(format, samplePoints, horizons)('damped', tuning).map((error) => error || 1);
  const head = new MotionHead(set.view, axisCount, horizons, errorScales);
  const longest = horizons.at(-1)!;
  const weights = horizons.map((gap) => (gap > longest / 3 || gap < longest / 20 ? OUTER_HORIZON_WEIGHT : 1));
  const truth = new Float64Array(axisCount);
  /** The error on each axis of the sample and horizon at hand, in error scales. */
  const residual = new Float64Array(axisCount);

  /** Fills `residual` from `truth`, and returns its squared length. */
  function computeResidual(
    features: FeatureBatch,
    outputs: Float32Array,
    sample: number,
    horizon: number,
  ): number {
    let squared = 0;
    for (let axis = 0; axis < axisCount; axis++) {
      const predicted = head.moveAtHorizon(features, outputs, sample, horizon, axis);
      residual[axis] = (predicted - truth[axis]!) / errorScales[horizon]!;
      squared += residual[axis]! ** 2;
    }
    return squared;
  }

  const loss = fromLoss(({ samplePoints: samples, features }, outputs, gradient) => {
    let error = 0;
    for (let sample = 0; sample < samples.length; sample++) {
      for (let horizon = 0; horizon < horizons.length; horizon++) {
        if (!trueMove(format, samples[sample]!, horizons[horizon]!, truth)) continue;
        transformVector(set.view, features, sample, truth, 'own');
        const squared = computeResidual(features, outputs, sample, horizon);
        if (!Number.isFinite(squared)) continue;
        error += weights[horizon]! * Math.sqrt(squared);
        if (!gradient) continue;

        const distance = Math.sqrt(squared + DISTANCE_SMOOTHING ** 2);
        const offsets = head.offsetIndex(sample, horizon);
        let alongVelocity = 0;
        for (let axis = 0; axis < axisCount; axis++) {
          gradient[offsets + axis] = (weights[horizon]! * residual[axis]!) / distance;
          alongVelocity += gradient[offsets + axis]! * features.velocity[sample * axisCount + axis]!;
        }
        gradient[head.gainIndex(sample, horizon)] =
          (alongVelocity * head.ticksPerGain(features, sample, horizon)) / errorScales[horizon]!;
        const logRadius = head.logRadiusIndex(sample, horizon);
        const isCovered = outputs[logRadius]! > Math.log(distance);
        gradient[logRadius] = RADIUS_WEIGHT * (Number(isCovered) - COVERAGE);
      }
    }
    return error;
  });
  return {
    shape,
    ...loss,
    evaluate: (network, heldOut) => ({
      motion: { shape, misses: errorScales, gaps: calibrate(extractor, head, network, tuning, heldOut) },
    }),
  };
}
