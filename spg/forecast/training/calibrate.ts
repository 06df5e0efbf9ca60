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
import { quantile } from './outline.js';
import { distance, withTruth } from './tune-classic.js';

/** A tie goes to the simpler method. */
const METHODS: MotionMethod[] = [...CLASSIC_METHODS, 'learned'];

/**
 * For each gap length: every method's error on the validation spots, the best method, and the factor with which the
 * network's radius holds nine tenths of that method's misses.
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
    gaps: head.aheads.map(() => ({ method: 'learned' as const, radiusFactor: 1 })),
  };
  const paths = inBatches(spots).flatMap((part) => {
    const batch = features.newBatch(part.length);
    const scenes = part.map((spot, row) => features.write(spot, batch, row));
    const outputs = network.run(batch);
    return scenes.map((scene, row) => motionPath(model, scene, outputs, row * head.outputCount));
  });
  let last: Pick<GapFigures, 'method' | 'radiusFactor'> = { method: 'damped', radiusFactor: 1 };
  return head.aheads.map((ahead) => {
    const cases = withTruth(format, spots, ahead);
    const places = cases.map(({ at }) => paths[at]!(ahead)!);
    const misses = METHODS.map((method) =>
      cases.map(({ spot, truth }, at) =>
        distance(
          method === 'learned' ? places[at]!.position : classicPosition(format, spot, method, tuning, ahead)!,
          truth,
        ),
      ),
    );
    const errors = misses.map((each) => each.reduce((sum, miss) => sum + miss, 0) / Math.max(1, each.length));
    const best = errors.reduce((least, error, at) => (error < errors[least]! ? at : least), 0);
    const radiusFactor = quantile(
      misses[best]!.map((miss, at) => miss / places[at]!.radius!),
      COVERAGE,
    );
    // Where no player stays so long, what held for the gap before goes on.
    if (radiusFactor !== undefined) last = { method: METHODS[best]!, radiusFactor };
    return {
      ahead,
      errors: Object.fromEntries(METHODS.map((method, at) => [method, errors[at]])) as GapFigures['errors'],
      ...last,
    };
  });
}
