// The objectives of the audit networks: the one step to the next row, with each sample counted by its weight.
import { quantile } from '../../../../netcode/quantile.js';
import { type FeatureExtractor, transformVector } from '../../features/extractor.js';
import { trueMove } from '../../history/truth.js';
import { type ColumnHead, logitCount, maxLogit, trueClass } from '../../layers/column-head.js';
import type { NetworkShape } from '../../layers/network-shape.js';
import type { MotionHead } from '../../pe-ai/motion-head.js';
import { horizonIndex } from '../../timing.js';
import type { TrainingBatch } from '../batch.js';
import { COVERAGE } from '../tasks/calibrate.js';
import { columnGradient, currentAndTrue } from '../tasks/column-task.js';
import { RADIUS_WEIGHT } from '../tasks/motion-task.js';
import { DISTANCE_SMOOTHING, fromLoss, type Objective } from '../tasks/task.js';
import { distanceToTruth } from '../tune-classic.js';
import type { Step } from './step-sampler.js';

function weightOf({ samplePoints }: TrainingBatch, sample: number): number {
  return (samplePoints[sample] as Step).weight;
}

/** The horizons whose outputs give the path at a gap, each with its share. Horizon -1 is a gap of no ticks. */
function horizonsAround(horizons: number[], gap: number): [horizon: number, share: number][] {
  const horizon = horizonIndex(horizons, gap);
  const from = horizons[horizon - 1] ?? 0;
  const share = (gap - from) / (horizons[horizon]! - from);
  return [
    [horizon - 1, 1 - share],
    [horizon, share],
  ];
}

/** The loss is that of the forecast's motion task, at the gap to the next row. Its error is a distance. */
export function stepMotionObjective(
  { format, set }: FeatureExtractor,
  shape: NetworkShape,
  head: MotionHead,
): Objective {
  const { axisCount, horizons, errorScales } = head;
  const residual = new Float64Array(axisCount);
  const loss = fromLoss((batch, outputs, gradient) => {
    const { samplePoints, features, gaps } = batch;
    let error = 0;
    for (const [sample, gap] of gaps.entries()) {
      if (gap > horizons.at(-1)! || !trueMove(format, samplePoints[sample]!, gap, residual)) continue;
      // A respawn says nothing of physics, and its distance would outweigh a thousand other steps.
      if (Math.hypot(...residual) > gap * (format.profile.teleportSpeed ?? Infinity)) continue;
      transformVector(set.view, features, sample, residual, 'own');
      const around = horizonsAround(horizons, gap);
      for (const [horizon, share] of around)
        for (let axis = 0; axis < axisCount; axis++)
          residual[axis]! -= share * head.moveAtHorizon(features, outputs, sample, horizon, axis);
      const miss = Math.hypot(...residual);
      if (!Number.isFinite(miss)) continue;
      const weight = weightOf(batch, sample);
      error += weight * miss;
      if (!gradient) continue;

      const distance = Math.hypot(miss, DISTANCE_SMOOTHING * errorScales[horizonIndex(horizons, gap)]!);
      const isCovered = head.radius(outputs, sample, gap) > distance;
      for (const [horizon, share] of around.filter(([each]) => each >= 0)) {
        const offsets = head.offsetIndex(sample, horizon);
        let alongVelocity = 0;
        for (let axis = 0; axis < axisCount; axis++) {
          gradient[offsets + axis] = (-weight * share * residual[axis]!) / distance;
          alongVelocity += gradient[offsets + axis]! * features.velocity[sample * axisCount + axis]!;
        }
        gradient[head.gainIndex(sample, horizon)] =
          (alongVelocity * head.ticksPerGain(features, sample, horizon)) / errorScales[horizon]!;
        gradient[head.logRadiusIndex(sample, horizon)] =
          weight * share * RADIUS_WEIGHT * (Number(isCovered) - COVERAGE);
      }
    }
    return error;
  });
  return { shape, ...loss };
}

/** The factor with which the radius covers `COVERAGE` of the misses. The steps must have been drawn evenly. */
export function stepRadiusFactor(
  { format }: FeatureExtractor,
  head: MotionHead,
  answers: { batch: TrainingBatch; outputs: Float32Array }[],
): number {
  const truth = new Float64Array(head.axisCount);
  const move = new Float64Array(head.axisCount);
  const missesInRadii = answers.flatMap(({ batch: { samplePoints, features, gaps }, outputs }) =>
    gaps.flatMap((gap, sample) => {
      if (!trueMove(format, samplePoints[sample]!, gap, truth)) return [];
      head.move(features, outputs, sample, gap, move);
      return distanceToTruth(truth, (axis) => move[axis]!) / head.radius(outputs, sample, gap);
    }),
  );
  return quantile(missesInRadii, COVERAGE) ?? 1;
}

function surprisal(outputs: Float32Array, start: number, count: number, label: number): number {
  const max = maxLogit(outputs, start, count);
  let total = 0;
  for (let at = start; at < start + count; at++) total += Math.exp(outputs[at]! - max);
  return max + Math.log(total) - outputs[start + label]!;
}

/** An audit reads a column network's probabilities and not its best guess, so the error is the surprisal in nats. */
export function stepColumnObjective(
  extractor: FeatureExtractor,
  shape: NetworkShape,
  head: ColumnHead,
): Objective {
  return {
    shape,
    gradient(batch, outputs) {
      const gradient = columnGradient(extractor, head, batch, outputs);
      for (let sample = 0, at = 0; at < gradient.length; sample++) {
        const weight = weightOf(batch, sample);
        for (const end = at + head.outputCount; at < end; at++) gradient[at]! *= weight;
      }
      return gradient;
    },
    error(batch, outputs) {
      let nats = 0;
      for (const [sample, point] of batch.samplePoints.entries()) {
        for (const target of head.targets) {
          const [current, truth] = currentAndTrue(extractor.format, point, batch.gaps[sample]!, target.spec);
          const label = trueClass(target.spec, current, truth);
          if (Number.isNaN(current + truth) || label >= logitCount(target)) continue;
          const start = sample * head.outputCount + target.offset;
          nats += weightOf(batch, sample) * surprisal(outputs, start, logitCount(target), label);
        }
      }
      return nats;
    },
  };
}
