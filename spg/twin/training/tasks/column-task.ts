import { type AiName, change, type ColumnSpec, isDiscrete, predictionError } from '../../../game/columns.js';
import { extent, inliers, mean, sum } from '../../../statistics.js';
import type { FeatureExtractor } from '../../features/extractor.js';
import type { RowFormat } from '../../history/row-format.js';
import { cellOf, type SamplePoint } from '../../history/track.js';
import { trueValue, truthRow } from '../../history/truth.js';
import { ColumnHead, type ColumnScale } from '../../network/column-head.js';
import type { NetworkShape } from '../../network/network-shape.js';
import { createBatch, inBatches, mirrorSign, type TrainingBatch } from '../batch.js';
import { DISTANCE_FLOOR } from './motion-task.js';
import type { Task } from './task.js';

/** Against telling whether a number changes at all. */
const SIZE_WEIGHT = 2;

/** Those that an AI AIM's network of columns learns. */
export function learnedColumns({ columns }: RowFormat, name: AiName): ColumnSpec[] {
  return columns.filter(
    ({ kind, input, owner }) => owner === name && kind !== 'position' && !input?.isOneShot,
  );
}

function presentAndTrue(
  format: RowFormat,
  samplePoint: SamplePoint,
  gap: number,
  spec: ColumnSpec,
): [number, number] {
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
      predictionError(spec, ...presentAndTrue(format, samplePoint, gap, spec)),
    );
    return mean(inliers(sizes.filter((size) => size > 0))) || 1;
  });
  return { changes, ...extent(values), isWhole: values.every(Number.isInteger) };
}

/** Writes the gradient of the cross-entropy of `count` logits. */
function crossEntropyGradient(
  outputs: Float32Array,
  at: number,
  count: number,
  right: number,
  into: Float32Array,
): void {
  let most = -Infinity;
  let total = 0;
  for (let each = at; each < at + count; each++) most = Math.max(most, outputs[each]!);
  for (let each = at; each < at + count; each++)
    total += into[each] = Math.exp(Math.max(-30, outputs[each]! - most));
  for (let each = at; each < at + count; each++) into[each]! /= total;
  into[at + right]! -= 1;
}

/** An AI AIM's columns other than positions: whether each changes over a gap, and to what. */
export function columnTask(
  features: FeatureExtractor,
  shape: NetworkShape,
  samplePoints: SamplePoint[],
  owner: AiName,
): Task {
  const { format } = features;
  const scales = learnedColumns(format, owner).map((spec) => ({
    spec,
    ...measureColumn(format, spec, samplePoints),
  }));
  const head = new ColumnHead(scales, format.profile.vocabularies, format.timing.horizons);

  /** For each column, the summed misses of the network and of no change. */
  const missesOf = (
    { samplePoints: samples, gaps }: TrainingBatch,
    outputs: Float32Array,
  ): Record<'learned' | 'classic' | 'count', number>[] =>
    head.targets.map((target) => {
      const sums = { learned: 0, classic: 0, count: 0 };
      samples.forEach((samplePoint, sample) => {
        const [present, truth] = presentAndTrue(format, samplePoint, gaps[sample]!, target.spec);
        if (Number.isNaN(present + truth)) return;
        const value = head.value(target, present, gaps[sample]!, outputs, sample * head.outputCount);
        sums.learned += predictionError(target.spec, value, truth);
        sums.classic += predictionError(target.spec, present, truth);
        sums.count++;
      });
      return sums;
    });

  return {
    shape,
    // Each column counts alike, whatever its unit.
    error: (examples, outputs) =>
      sum(missesOf(examples, outputs).map(({ learned, classic }) => learned / (classic || 1))),
    gradient({ samplePoints: samples, gaps, batch }, outputs) {
      const gradient = new Float32Array(outputs.length);
      samples.forEach((samplePoint, sample) => {
        for (const target of head.targets) {
          const { spec, width } = target;
          const [present, truth] = presentAndTrue(format, samplePoint, gaps[sample]!, spec);
          const at = sample * head.outputCount + target.offset;
          if (Number.isNaN(present + truth)) continue;
          if (spec.kind === 'category') {
            const right = truth === present ? 0 : 1 + truth;
            if (right < width) crossEntropyGradient(outputs, at, width, right, gradient);
            continue;
          }
          crossEntropyGradient(outputs, at, 2, Number(truth !== present), gradient);
          if (spec.kind === 'digital') continue;
          const size = mirrorSign(features, batch, sample, spec.at) * change(spec, present, truth);
          const miss = outputs[at + 2]! - size / head.unit(target, gaps[sample]!);
          gradient[at + 2] = (SIZE_WEIGHT * miss) / Math.hypot(miss, DISTANCE_FLOOR);
        }
      });
      return gradient;
    },
    describe(network, heldOut) {
      const batches = inBatches(heldOut).map((some) => {
        const examples = createBatch(features, some);
        return missesOf(examples, network.run(examples.batch, examples.gaps));
      });
      const columns = scales.map(({ spec, ...scale }, column) => {
        const total = (key: 'learned' | 'classic' | 'count'): number =>
          sum(batches.map((each) => each[column]![key]));
        const count = Math.max(1, total('count'));
        return {
          name: spec.name,
          learnedError: total('learned') / count,
          classicError: total('classic') / count,
          ...scale,
        };
      });
      return { columns: [{ owner, shape, columns }] };
    },
  };
}
