import type { ClassicTuning } from '../../classic/dead-reckoning.js';
import { type FeatureExtractor, transformVector } from '../../features/extractor.js';
import type { SamplePoint } from '../../history/track.js';
import { trueMove } from '../../history/truth.js';
import type { NetworkShape } from '../../network/network-shape.js';
import { MotionHead } from '../../pe-ai/motion-head.js';
import { classicErrors } from '../tune-classic.js';
import { calibrate, COVERAGE } from './calibrate.js';
import { fromLoss, type Task } from './task.js';

/** In units of the classic method's mean error. It keeps the gradient of a distance finite at zero. */
export const DISTANCE_FLOOR = 0.02;
const RADIUS_WEIGHT = 0.2;
/** Of gaps over a third of a second, which are mostly chance, and of the shortest, which are mostly rounding. */
const OUTER_WEIGHT = 0.3;

/** PE-AI's positions. The loss is distance and not its square, so a teleport or a hit pulls no harder than any miss. */
export function motionTask(
  features: FeatureExtractor,
  shape: NetworkShape,
  samplePoints: SamplePoint[],
  tuning: ClassicTuning,
): Task {
  const { format, set } = features;
  const knots = format.timing.horizons;
  const misses = classicErrors(format, samplePoints, knots)('damped', tuning).map((error) => error || 1);
  const head = new MotionHead(set.view, format.axes.length, knots, misses);
  const { axisCount, stride, outputCount } = head;
  const weights = knots.map((gap) =>
    gap > knots.at(-1)! / 3 || gap < knots.at(-1)! / 20 ? OUTER_WEIGHT : 1,
  );
  const miss = new Float64Array(axisCount);

  const loss = fromLoss(({ samplePoints: samples, batch }, outputs, gradient) => {
    let error = 0;
    for (let sample = 0; sample < samples.length; sample++) {
      for (let knot = 0; knot < knots.length; knot++) {
        if (!trueMove(format, samples[sample]!, knots[knot]!, miss)) continue;
        transformVector(set.view, batch, sample, miss, 'own');
        let squared = 0;
        for (let axis = 0; axis < axisCount; axis++) {
          miss[axis] = (head.moveAtKnot(batch, outputs, sample, knot, axis) - miss[axis]!) / misses[knot]!;
          squared += miss[axis]! ** 2;
        }
        if (!Number.isFinite(squared)) continue;
        error += weights[knot]! * Math.sqrt(squared);
        if (!gradient) continue;
        const at = sample * outputCount + knot * stride;
        const distance = Math.sqrt(squared + DISTANCE_FLOOR ** 2);
        let alongVelocity = 0;
        for (let axis = 0; axis < axisCount; axis++) {
          gradient[at + axis] = (weights[knot]! * miss[axis]!) / distance;
          alongVelocity += gradient[at + axis]! * batch.velocity[sample * axisCount + axis]!;
        }
        gradient[at + axisCount] = (alongVelocity * head.reach(batch, sample, knot)) / misses[knot]!;
        const isCovered = outputs[at + axisCount + 1]! > Math.log(distance);
        gradient[at + axisCount + 1] = RADIUS_WEIGHT * (Number(isCovered) - COVERAGE);
      }
    }
    return error;
  });
  return {
    shape,
    ...loss,
    describe: (network, heldOut) => ({
      motion: { shape, misses, gaps: calibrate(features, head, network, tuning, heldOut) },
    }),
  };
}
