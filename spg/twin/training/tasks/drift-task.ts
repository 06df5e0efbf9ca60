import { mean } from '../../../statistics.js';
import { chunks } from '../../chunks.js';
import type { FeatureExtractor } from '../../features/extractor.js';
import { driftInputs } from '../../gse-ai/networks.js';
import type { SamplePoint } from '../../history/track.js';
import { trueDrifts } from '../../history/truth.js';
import type { NetworkShape } from '../../layers/network-shape.js';
import { createBatch, inBatches, mirrorSign, type TrainingBatch } from '../batch.js';
import { DISTANCE_SMOOTHING, fromLoss, meanErrors, type Task, type TrainedParts } from './task.js';

/** The weight of horizons over half a second, by which time a server has released the controller. */
const LONG_GAP_WEIGHT = 0.3;

/**
 * Trains GSE-AI's drift network. The loss is the error of each input's running sum, which needs no model of the
 * physics.
 */
export function driftTask(
  extractor: FeatureExtractor,
  shape: NetworkShape,
  samplePoints: SamplePoint[],
  earlier?: TrainedParts,
): Task {
  const { format } = extractor;
  const { horizons } = format.timing;
  const specs = driftInputs(format);
  // Inputs are taken in pairs, as the two axes of a stick are, and the loss of a pair is a distance.
  const sticks = chunks([...specs.keys()], 2);
  const driftsOf = (samplePoint: SamplePoint): Float64Array[] =>
    specs.map((spec) => trueDrifts(format, samplePoint, spec));
  const sampledDrifts = samplePoints.map(driftsOf);
  const measuredScales = sticks.flatMap((stick) => {
    const sizesAt = (horizon: number): number[] =>
      sampledDrifts.map((drifts) => Math.hypot(...stick.map((at) => drifts[at]![horizon]!)));
    const sizes = horizons.map((_, horizon) => mean(sizesAt(horizon).filter(Number.isFinite)) || 1);
    return stick.map(() => sizes);
  });
  const errorScales = earlier?.drift?.columns.map(({ misses }) => misses) ?? measuredScales;
  const weights = horizons.map((gap) => (gap > horizons.at(-1)! / 2 ? LONG_GAP_WEIGHT : 1));

  /** The true drifts, in the order and the units of the outputs. */
  function computeTargets({ samplePoints: samples, features }: TrainingBatch): Float32Array {
    const targets = new Float32Array(samples.length * horizons.length * specs.length);
    samples.forEach((samplePoint, sample) =>
      driftsOf(samplePoint).forEach((drifts, column) => {
        const side = mirrorSign(extractor, features, sample, specs[column]!.at);
        for (let horizon = 0; horizon < horizons.length; horizon++)
          targets[(sample * horizons.length + horizon) * specs.length + column] =
            (side * drifts[horizon]!) / errorScales[column]![horizon]!;
      }),
    );
    return targets;
  }

  const loss = fromLoss((batch, outputs, gradient) => {
    const targets = computeTargets(batch);
    let error = 0;
    for (let start = 0; start < targets.length; start += specs.length) {
      const weight = weights[(start / specs.length) % horizons.length]!;
      for (const stick of sticks) {
        let squared = 0;
        for (const at of stick) squared += (outputs[start + at]! - targets[start + at]!) ** 2;
        if (!Number.isFinite(squared)) continue;
        error += weight * Math.sqrt(squared);
        if (!gradient) continue;
        const distance = Math.sqrt(squared + DISTANCE_SMOOTHING ** 2);
        for (const at of stick)
          gradient[start + at] = (weight * (outputs[start + at]! - targets[start + at]!)) / distance;
      }
    }
    return error;
  });
  return {
    shape,
    ...loss,
    evaluate(network, heldOut) {
      const totalsByInput = specs.map(() => ({ learned: 0, classic: 0, count: 0 }));
      for (const batch of inBatches(heldOut).map((points) => createBatch(extractor, points))) {
        const outputs = network.run(batch.features);
        computeTargets(batch).forEach((target, at) => {
          if (!Number.isFinite(target)) return;
          const totals = totalsByInput[at % specs.length]!;
          totals.learned += Math.abs(outputs[at]! - target);
          totals.classic += Math.abs(target);
          totals.count++;
        });
      }
      const columns = totalsByInput.map((totals, at) => ({
        ...meanErrors(specs[at]!.name, totals),
        misses: errorScales[at]!,
      }));
      return { drift: { shape, columns } };
    },
  };
}
