import type { ColumnSpec } from '../../../game/columns.js';
import { mean } from '../../../statistics.js';
import type { FeatureExtractor } from '../../features/extractor.js';
import type { RowFormat } from '../../history/row-format.js';
import type { SamplePoint } from '../../history/track.js';
import { trueDrifts } from '../../history/truth.js';
import type { NetworkShape } from '../../network/network-shape.js';
import { createBatch, inBatches, mirrorSign, type TrainingBatch } from '../batch.js';
import { DISTANCE_FLOOR } from './motion-task.js';
import { fromLoss, type Task } from './task.js';

/** Of gaps over half a second, through which a server lets the controller go. */
const LONG_GAP_WEIGHT = 0.3;

export function driftingInputs({ columns }: RowFormat): ColumnSpec[] {
  return columns.filter(({ kind, input }) => kind === 'analogue' && !input!.isOneShot);
}

/** GSE-AI's analogue inputs. The loss is how far their running sum drifts, which needs no knowledge of the physics. */
export function driftTask(
  features: FeatureExtractor,
  shape: NetworkShape,
  samplePoints: SamplePoint[],
): Task {
  const { format } = features;
  const knots = format.timing.horizons;
  const specs = driftingInputs(format);
  // Inputs are taken in pairs, as the two axes of a stick are, and the loss of a pair is a distance.
  const sticks = [...specs.keys()]
    .filter((at) => at % 2 === 0)
    .map((at) => (at + 1 < specs.length ? [at, at + 1] : [at]));
  const driftsOf = (samplePoint: SamplePoint): Float64Array[] =>
    specs.map((spec) => trueDrifts(format, samplePoint, spec));
  const usual = samplePoints.map(driftsOf);
  const misses = sticks.flatMap((stick) => {
    const sizesAt = (knot: number): number[] =>
      usual.map((drifts) => Math.hypot(...stick.map((at) => drifts[at]![knot]!)));
    const sizes = knots.map((_, knot) => mean(sizesAt(knot).filter(Number.isFinite)) || 1);
    return stick.map(() => sizes);
  });
  const weights = knots.map((gap) => (gap > knots.at(-1)! / 2 ? LONG_GAP_WEIGHT : 1));

  /** In the order of the outputs, and in their units. */
  function targetsOf({ samplePoints: samples, batch }: TrainingBatch): Float32Array {
    const targets = new Float32Array(samples.length * knots.length * specs.length);
    samples.forEach((samplePoint, sample) =>
      driftsOf(samplePoint).forEach((drifts, column) => {
        const side = mirrorSign(features, batch, sample, specs[column]!.at);
        for (let knot = 0; knot < knots.length; knot++)
          targets[(sample * knots.length + knot) * specs.length + column] =
            (side * drifts[knot]!) / misses[column]![knot]!;
      }),
    );
    return targets;
  }

  const loss = fromLoss((examples, outputs, gradient) => {
    const targets = targetsOf(examples);
    let error = 0;
    for (let start = 0; start < targets.length; start += specs.length) {
      const weight = weights[(start / specs.length) % knots.length]!;
      for (const stick of sticks) {
        let squared = 0;
        for (const at of stick) squared += (outputs[start + at]! - targets[start + at]!) ** 2;
        if (!Number.isFinite(squared)) continue;
        error += weight * Math.sqrt(squared);
        if (!gradient) continue;
        const distance = Math.sqrt(squared + DISTANCE_FLOOR ** 2);
        for (const at of stick)
          gradient[start + at] = (weight * (outputs[start + at]! - targets[start + at]!)) / distance;
      }
    }
    return error;
  });
  return {
    shape,
    ...loss,
    describe(network, heldOut) {
      const sums = specs.map(() => ({ learned: 0, classic: 0, count: 0 }));
      for (const examples of inBatches(heldOut).map((some) => createBatch(features, some))) {
        const outputs = network.run(examples.batch);
        targetsOf(examples).forEach((target, at) => {
          if (!Number.isFinite(target)) return;
          const sum = sums[at % specs.length]!;
          sum.learned += Math.abs(outputs[at]! - target);
          sum.classic += Math.abs(target);
          sum.count++;
        });
      }
      const columns = sums.map(({ learned, classic, count }, at) => ({
        name: specs[at]!.name,
        learnedError: learned / Math.max(1, count),
        classicError: classic / Math.max(1, count),
        misses: misses[at]!,
      }));
      return { drift: { shape, columns } };
    },
  };
}
