import { mean, quantile } from '../../learning/statistics.js';
import { classicPosition } from '../classic.js';
import type { Features } from '../features/features.js';
import { CLASSIC_METHODS, type ClassicTuning, type MotionMethod } from '../forecast.js';
import type { GapFigures } from '../manifest.js';
import type { MotionHead } from '../motion-head.js';
import { motionPath } from '../motion-path.js';
import type { Network } from '../network.js';
import type { Spot } from '../track.js';
import { inBatches } from './fit.js';
import { COVERAGE } from './motion-task.js';
import { distance, withTruth } from './tune-classic.js';

/** A tie goes to the simpler method. */
const METHODS: MotionMethod[] = [...CLASSIC_METHODS, 'learned'];
/** Deals a span's lengths out to the spots in no rhythm that a game could share. */
const UNEVEN_STEP = Math.sqrt(3);
/** More lengths than this between two learned ones are measured together, to save time. */
const MOST_APART = 2;

type Span = Pick<GapFigures, 'from' | 'ahead'>;

/** Each gap length that was learned, and those between two of them, where the path is only a straight line. */
function spansOf(aheads: number[]): Span[] {
  return aheads.flatMap((ahead, knot) => {
    const from = (aheads[knot - 1] ?? 0) + 1;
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
  features: Features,
  head: MotionHead,
  network: Network,
  tuning: ClassicTuning,
  spots: Spot[],
): GapFigures[] {
  const { format } = features;
  const model = {
    format,
    tuning,
    head,
    gaps: [{ ahead: Infinity, method: 'learned' as const, radiusFactor: 1 }],
  };
  const paths = inBatches(spots).flatMap((part) => {
    const batch = features.newBatch(part.length);
    const scenes = part.map((spot, row) => features.write(spot, batch, row));
    const outputs = network.run(batch);
    return scenes.map((scene, row) => motionPath(model, scene, outputs, row * head.outputCount));
  });
  let last: Pick<GapFigures, 'method' | 'radiusFactor'> = { method: 'damped', radiusFactor: 1 };
  return spansOf(head.aheads).map((span) => {
    const cases = spots.flatMap((spot, at) => {
      const ahead = span.from + Math.floor(((at * UNEVEN_STEP) % 1) * (span.ahead - span.from + 1));
      return withTruth(format, [spot], ahead).map(({ truth }) => ({
        spot,
        truth,
        ahead,
        ...paths[at]!(ahead)!,
      }));
    });
    const misses = METHODS.map((method) =>
      cases.map(({ spot, truth, ahead, position }) =>
        distance(
          method === 'learned' ? position : classicPosition(format, spot, method, tuning, ahead)!,
          truth,
        ),
      ),
    );
    const errors = misses.map(mean);
    const best = errors.reduce((least, error, at) => (error < errors[least]! ? at : least), 0);
    const radiusFactor = quantile(
      misses[best]!.map((miss, at) => miss / cases[at]!.radius!),
      COVERAGE,
    );
    // Where no player stays so long, what held for the gap before goes on.
    if (radiusFactor !== undefined) last = { method: METHODS[best]!, radiusFactor };
    return {
      ...span,
      errors: Object.fromEntries(METHODS.map((method, at) => [method, errors[at]])) as GapFigures['errors'],
      ...last,
    };
  });
}
