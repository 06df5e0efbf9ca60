import { quantile } from '../../../../netcode/quantile.js';
import { mean } from '../../../statistics.js';
import {
  classicMethods,
  type ClassicTuning,
  DeadReckoning,
  type MotionMethod,
} from '../../classic/dead-reckoning.js';
import type { FeatureExtractor } from '../../features/extractor.js';
import type { SamplePoint } from '../../history/track.js';
import { trueMove } from '../../history/truth.js';
import type { Network } from '../../layers/network.js';
import type { GapCalibration } from '../../model-files/manifest.js';
import type { MotionHead } from '../../pe-ai/motion-head.js';
import { writeScenes } from '../../scenes.js';
import { inBatches } from '../batch.js';
import { distanceToTruth } from '../tune-classic.js';

/** The share of the errors that the radius must cover. */
export const COVERAGE = 0.9;
/** Stepping by an irrational number deals a range's gap lengths out to the samples in no rhythm that a game could share. */
const IRRATIONAL_STEP = Math.sqrt(3);
/** If more gap lengths than this lie between two horizons, they are measured as one range, to save time. */
const MAX_SEPARATE_GAPS = 2;

type GapRange = Pick<GapCalibration, 'from' | 'ahead'>;

/** What was measured at one range of gap lengths, with an entry for each sample. */
interface Measurements {
  range: GapRange;
  radii: number[];
  errorsByMethod: number[][];
}

/** Each horizon is a range of its own. The gaps between two are measured apart, since there the path is interpolated. */
function gapRanges(horizons: number[]): GapRange[] {
  return horizons.flatMap((ahead, horizon) => {
    const from = (horizons[horizon - 1] ?? 0) + 1;
    if (ahead - from > MAX_SEPARATE_GAPS)
      return [
        { from, ahead: ahead - 1 },
        { from: ahead, ahead },
      ];
    return Array.from({ length: ahead - from + 1 }, (_, at) => ({ from: from + at, ahead: from + at }));
  });
}

function chooseMethods(methods: MotionMethod[], measurements: Measurements[]): GapCalibration[] {
  let choice: Pick<GapCalibration, 'method' | 'radiusFactor'> = { method: 'damped', radiusFactor: 1 };
  return measurements.map(({ range, radii, errorsByMethod }) => {
    const meanErrors = errorsByMethod.map(mean);
    // A tie goes to the simpler method, which comes first.
    const best = meanErrors.indexOf(Math.min(...meanErrors));
    const errorsInRadii = errorsByMethod[best]?.map((error, at) => error / radii[at]!) ?? [];
    const radiusFactor = quantile(errorsInRadii, COVERAGE);
    // A range has no samples if no player stays that long. It then keeps the choice of the range before.
    if (radiusFactor !== undefined) choice = { method: methods[best]!, radiusFactor };
    const errors = Object.fromEntries(methods.map((method, at) => [method, meanErrors[at]]));
    return { ...range, errors: errors as GapCalibration['errors'], ...choice };
  });
}

/**
 * Measures every method on held-out sample points. For each range of gap lengths, it picks the best method, and the
 * factor with which the network's radius covers `COVERAGE` of that method's errors, as conformal prediction does.
 */
export function calibrate(
  extractor: FeatureExtractor,
  head: MotionHead,
  network: Network,
  tuning: ClassicTuning,
  samplePoints: SamplePoint[],
): GapCalibration[] {
  const { format } = extractor;
  const reckoning = new DeadReckoning(format, tuning);
  const methods: MotionMethod[] = [...classicMethods(tuning), 'learned'];
  const measurements = gapRanges(head.horizons).map((range): Measurements => ({
    range,
    radii: [],
    errorsByMethod: methods.map(() => []),
  }));
  const truth = new Float64Array(head.axisCount);
  const learnedMove = new Float64Array(head.axisCount);
  let sampleCount = 0;
  for (const points of inBatches(samplePoints)) {
    const scenes = writeScenes(format, points);
    const features = extractor.extract(scenes);
    const classicMove = reckoning.forScenes(scenes);
    const outputs = network.run(features);
    for (const [scene, samplePoint] of points.entries()) {
      const shareOfRange = (sampleCount++ * IRRATIONAL_STEP) % 1;
      for (const { range, radii, errorsByMethod } of measurements) {
        const gap = range.from + Math.floor(shareOfRange * (range.ahead - range.from + 1));
        if (!trueMove(format, samplePoint, gap, truth)) continue;
        head.move(features, outputs, scene, gap, learnedMove);
        radii.push(head.radius(outputs, scene, gap));
        methods.forEach((method, at) => {
          const moveOn = (axis: number): number =>
            method === 'learned' ? learnedMove[axis]! : classicMove(method, scene, axis, gap);
          errorsByMethod[at]!.push(distanceToTruth(truth, moveOn));
        });
      }
    }
  }
  return chooseMethods(methods, measurements);
}
