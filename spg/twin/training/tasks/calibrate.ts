import { quantile } from '../../../../netcode/quantile.js';
import { mean } from '../../../statistics.js';
import { classicMethods, type ClassicTuning, DeadReckoning } from '../../classic/dead-reckoning.js';
import type { FeatureExtractor } from '../../features/extractor.js';
import type { SamplePoint } from '../../history/track.js';
import { trueMove } from '../../history/truth.js';
import type { GapCalibration } from '../../model/manifest.js';
import type { Network } from '../../network/network.js';
import type { MotionHead } from '../../pe-ai/motion-head.js';
import { writeScenes } from '../../scenes.js';
import { inBatches } from '../batch.js';
import { distanceToTruth } from '../tune-classic.js';

/** The share of the misses that the radius is to hold. */
export const COVERAGE = 0.9;
/** Deals a span's lengths out to the spots in no rhythm that a game could share. */
const UNEVEN_STEP = Math.sqrt(3);
/** More lengths than this between two learned ones are measured together, to save time. */
const MOST_APART = 2;

type Span = Pick<GapCalibration, 'from' | 'ahead'>;

/** Each gap length that was learned, and those between two of them, where the path is only a straight line. */
function spansOf(horizons: number[]): Span[] {
  return horizons.flatMap((ahead, knot) => {
    const from = (horizons[knot - 1] ?? 0) + 1;
    if (ahead - from > MOST_APART)
      return [
        { from, ahead: ahead - 1 },
        { from: ahead, ahead },
      ];
    return Array.from({ length: ahead - from + 1 }, (_, at) => ({ from: from + at, ahead: from + at }));
  });
}

/**
 * For each span of gap lengths: every method's error on the validation spots, the best method, and the factor with
 * which the network's radius holds nine tenths of that method's misses.
 */
export function calibrate(
  features: FeatureExtractor,
  head: MotionHead,
  network: Network,
  tuning: ClassicTuning,
  samplePoints: SamplePoint[],
): GapCalibration[] {
  const { format } = features;
  const reckoning = new DeadReckoning(format, tuning);
  const methods = [...classicMethods(tuning), 'learned' as const];
  const spans = spansOf(head.knots).map((span) => ({
    span,
    radii: [] as number[],
    misses: methods.map((): number[] => []),
  }));
  const [truth, learned] = [new Float64Array(head.axisCount), new Float64Array(head.axisCount)];
  let count = 0;
  for (const some of inBatches(samplePoints)) {
    const scenes = writeScenes(format, some);
    const [batch, classic] = [features.extract(scenes), reckoning.forScenes(scenes)];
    const outputs = network.run(batch);
    for (const [scene, samplePoint] of some.entries()) {
      const share = (count++ * UNEVEN_STEP) % 1;
      for (const { span, radii, misses } of spans) {
        const gap = span.from + Math.floor(share * (span.ahead - span.from + 1));
        if (!trueMove(format, samplePoint, gap, truth)) continue;
        head.move(batch, outputs, scene, gap, learned);
        radii.push(head.radius(outputs, scene, gap));
        methods.forEach((method, at) =>
          misses[at]!.push(
            distanceToTruth(truth, (axis) =>
              method === 'learned' ? learned[axis]! : classic(method, scene, axis, gap),
            ),
          ),
        );
      }
    }
  }
  let last: Pick<GapCalibration, 'method' | 'radiusFactor'> = { method: 'damped', radiusFactor: 1 };
  return spans.map(({ span, radii, misses }) => {
    const errors = misses.map(mean);
    // A tie goes to the simpler method, which comes first.
    const best = errors.indexOf(Math.min(...errors));
    const radiusFactor = quantile(misses[best]?.map((miss, at) => miss / radii[at]!) ?? [], COVERAGE);
    // Where no player stays so long, what held for the gap before goes on.
    if (radiusFactor !== undefined) last = { method: methods[best]!, radiusFactor };
    const byMethod = Object.fromEntries(methods.map((method, at) => [method, errors[at]]));
    return { ...span, errors: byMethod as GapCalibration['errors'], ...last };
  });
}
