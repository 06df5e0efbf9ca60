import { type AiName, change, type ColumnSpec, isDiscrete, predictionError } from '../../../game/columns.js';
import { extent, inliers, mean, sum } from '../../../statistics.js';
import type { FeatureExtractor } from '../../features/extractor.js';
import type { RowFormat } from '../../history/row-format.js';
import { cellOf, type SamplePoint } from '../../history/track.js';
import { trueValue, truthRow } from '../../history/truth.js';
import {
  ColumnHead,
  type ColumnScale,
  logitCount,
  maxLogit,
  OUTPUT,
  trueClass,
} from '../../layers/column-head.js';
import { learnedColumns } from '../../layers/column-network.js';
import type { NetworkShape } from '../../layers/network-shape.js';
import { findSeries } from '../../scenes.js';
import { createBatch, inBatches, mirrorSign, type TrainingBatch } from '../batch.js';
import { DISTANCE_SMOOTHING, type ErrorTotals, meanErrors, type Task, type TrainedParts } from './task.js';

/** The weight of the loss on the size of a change, against that of the loss on whether there is one. */
const SIZE_WEIGHT = 2;
/** A logit counts as at most this far below the largest. */
const MIN_LOGIT = -30;

export function currentAndTrue(
  format: RowFormat,
  samplePoint: SamplePoint,
  gap: number,
  spec: ColumnSpec,
): [current: number, truth: number] {
  const { track, row } = samplePoint;
  const at = truthRow(format, samplePoint, gap);
  return [
    cellOf(format, samplePoint, spec.at),
    at < 0 ? NaN : trueValue(format, track, at, track.ticks[row]! + gap, spec),
  ];
}

function measureColumn(format: RowFormat, spec: ColumnSpec, samplePoints: SamplePoint[]): ColumnScale {
  const values = inliers(samplePoints.map((samplePoint) => cellOf(format, samplePoint, spec.at)));
  const changes = format.timing.horizons.map((gap) => {
    const sizes = (isDiscrete(spec) ? [] : samplePoints).map((samplePoint) =>
      predictionError(spec, ...currentAndTrue(format, samplePoint, gap, spec)),
    );
    return mean(inliers(sizes.filter((size) => size > 0))) || 1;
  });
  return { changes, ...extent(values), isWhole: values.every(Number.isInteger) };
}

/** An earlier network's outputs are in its own units, and the column's range must hold its play too. */
function keepUnits(measured: ColumnScale, earlier: ColumnScale | undefined): ColumnScale {
  if (!earlier) return measured;
  return {
    changes: earlier.changes,
    min: Math.min(earlier.min, measured.min),
    max: Math.max(earlier.max, measured.max),
    isWhole: earlier.isWhole && measured.isWhole,
  };
}

/** Writes the gradient of the softmax cross-entropy of the `count` logits from `start` on. */
function crossEntropyGradient(
  outputs: Float32Array,
  start: number,
  count: number,
  label: number,
  into: Float32Array,
): void {
  const max = maxLogit(outputs, start, count);
  let total = 0;
  for (let at = start; at < start + count; at++) {
    const weight = Math.exp(Math.max(MIN_LOGIT, outputs[at]! - max));
    into[at] = weight;
    total += weight;
  }
  for (let at = start; at < start + count; at++) into[at]! /= total;
  into[start + label]! -= 1;
}

/**
 * The loss is cross-entropy for whether and to what a column changes, and a smoothed absolute error for the size of a
 * numeric change.
 */
export function columnGradient(
  extractor: FeatureExtractor,
  head: ColumnHead,
  { samplePoints: samples, gaps, features }: TrainingBatch,
  outputs: Float32Array,
): Float32Array {
  const { format } = extractor;
  const gradient = new Float32Array(outputs.length);
  samples.forEach((samplePoint, sample) => {
    for (const target of head.targets) {
      const { spec } = target;
      const [current, truth] = currentAndTrue(format, samplePoint, gaps[sample]!, spec);
      if (Number.isNaN(current + truth)) continue;
      const start = sample * head.outputCount + target.offset;
      const label = trueClass(spec, current, truth);
      const logits = logitCount(target);
      // An unseen category has no logit.
      if (label < logits) crossEntropyGradient(outputs, start, logits, label, gradient);
      if (isDiscrete(spec)) continue;
      const size = mirrorSign(extractor, features, sample, spec.at) * change(spec, current, truth);
      const error = outputs[start + OUTPUT.size]! - size / head.sizeUnit(target, gaps[sample]!);
      gradient[start + OUTPUT.size] = (SIZE_WEIGHT * error) / Math.hypot(error, DISTANCE_SMOOTHING);
    }
  });
  return gradient;
}

/** Trains an AI AIM's column network. */
export function columnTask(
  extractor: FeatureExtractor,
  shape: NetworkShape,
  samplePoints: SamplePoint[],
  owner: AiName,
  earlier?: TrainedParts,
): Task {
  const { format } = extractor;
  const stored = earlier?.columns?.find((network) => network.owner === owner)?.columns ?? [];
  const scales = learnedColumns(format, owner).map((spec) => ({
    spec,
    ...keepUnits(measureColumn(format, spec, samplePoints), findSeries(stored, spec.name)),
  }));
  const head = new ColumnHead(scales, format.profile.vocabularies, format.timing.horizons);

  /** Sums the errors of each column, for the network and for no change. */
  function errorsByColumn(
    { samplePoints: samples, gaps }: TrainingBatch,
    outputs: Float32Array,
  ): ErrorTotals[] {
    return head.targets.map((target) => {
      const totals = { learned: 0, classic: 0, count: 0 };
      samples.forEach((samplePoint, sample) => {
        const [current, truth] = currentAndTrue(format, samplePoint, gaps[sample]!, target.spec);
        if (Number.isNaN(current + truth)) return;
        const predicted = head.value(target, current, gaps[sample]!, outputs, sample * head.outputCount);
        totals.learned += predictionError(target.spec, predicted, truth);
        totals.classic += predictionError(target.spec, current, truth);
        totals.count++;
      });
      return totals;
    });
  }

  return {
    shape,
    // Dividing by the classic method's error makes each column count alike, whatever its unit.
    error: (batch, outputs) =>
      sum(errorsByColumn(batch, outputs).map(({ learned, classic }) => learned / (classic || 1))),
    gradient: (batch, outputs) => columnGradient(extractor, head, batch, outputs),
    evaluate(network, heldOut) {
      const errorsByBatch = inBatches(heldOut).map((points) => {
        const batch = createBatch(extractor, points);
        return errorsByColumn(batch, network.run(batch.features, batch.gaps));
      });
      const columns = scales.map(({ spec, ...scale }, column) => {
        const total = (key: keyof ErrorTotals): number =>
          sum(errorsByBatch.map((errors) => errors[column]![key]));
        const totals = { learned: total('learned'), classic: total('classic'), count: total('count') };
        return { ...meanErrors(spec.name, totals), ...scale };
      });
      return { columns: [{ owner, shape, columns }] };
    },
  };
}
