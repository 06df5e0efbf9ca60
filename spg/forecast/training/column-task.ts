import type { Random } from '../../../netcode/random.js';
import { mean } from '../../learning/statistics.js';
import type { ColumnHead, ColumnScale } from '../column-head.js';
import { change, type ColumnSpec, isDiscrete, missOf } from '../columns.js';
import type { Batch, Features } from '../features/features.js';
import { BAG_COUNT } from '../features/tokens.js';

import type { RowFormat } from '../row-format.js';
import { cellOf, type Spot } from '../track.js';
import { trueValue, truthRow } from '../truth.js';
import type { Lesson, Task } from './task.js';

const VECTOR_SIZE = 12;

/** Against telling whether a number changes at all. */
const SIZE_WEIGHT = 2;

function presentAndTrue(
  format: RowFormat,
  spot: Spot,
  ahead: number,
  at: number,
  spec: ColumnSpec,
): [number, number] {
  const { track, row } = spot;
  const truth = at < 0 ? NaN : trueValue(format, track, at, track.ticks[row]! + ahead, spec);
  return [cellOf(format, spot, spec.at), truth];
}

export function measureColumn(format: RowFormat, spec: ColumnSpec, spots: Spot[]): ColumnScale {
  const values = spots.map((spot) => cellOf(format, spot, spec.at)).filter(Number.isFinite);
  const changes = format.timing.aheads.map((ahead) => {
    const sizes = (isDiscrete(spec) ? [] : spots)
      .map((spot) =>
        missOf(spec, ...presentAndTrue(format, spot, ahead, truthRow(format, spot, ahead), spec)),
      )
      .filter((size) => size > 0);
    return mean(sizes) || 1;
  });
  return {
    changes,
    min: values.reduce((least, value) => Math.min(least, value), values[0] ?? 0),
    max: values.reduce((most, value) => Math.max(most, value), values[0] ?? 0),
    isWhole: values.every(Number.isInteger),
  };
}

/** Samples for the networks of columns, which all share them. Each asks about one gap length. */
export interface Questions {
  batch: Batch;
  spots: Spot[];
  aheads: number[];
  truthRows: number[];
}

/** Training passes `random`, and asks about any gap length. Validation goes through the timing's in turn. */
export function askAbout(features: Features, spots: Spot[], random?: Random): Questions {
  const { format } = features;
  const knots = format.timing.aheads;
  const batch = features.newBatch(spots.length);
  const aheads = spots.map((spot, row) => {
    const knot = random ? Math.floor(random() * knots.length) : row % knots.length;
    const ahead = knots[knot]! - Math.floor((random?.() ?? 0) * (knots[knot]! - (knots[knot - 1] ?? 0)));
    features.write(spot, batch, row, false, random);
    features.writeAhead(ahead, batch, row);
    return ahead;
  });
  return { batch, spots, aheads, truthRows: spots.map((spot, row) => truthRow(format, spot, aheads[row]!)) };
}

/** Writes the gradient of the cross-entropy of `count` logits. */
function choiceSlopes(
  outputs: Float32Array,
  at: number,
  count: number,
  right: number,
  slopes: Float32Array,
): void {
  let most = -Infinity;
  let sum = 0;
  for (let each = at; each < at + count; each++) most = Math.max(most, outputs[each]!);
  for (let each = at; each < at + count; each++)
    sum += slopes[each] = Math.exp(Math.max(-30, outputs[each]! - most));
  for (let each = at; each < at + count; each++) slopes[each]! /= sum;
  slopes[at + right]! -= 1;
}

/** For each of a head's columns, the summed misses of a network and of no change. */
export function columnErrors(
  format: RowFormat,
  head: ColumnHead,
  { spots, aheads, truthRows }: Questions,
  outputs: Float32Array,
): { learned: number; classic: number; count: number }[] {
  return head.targets.map((target) => {
    const sums = { learned: 0, classic: 0, count: 0 };
    spots.forEach((spot, row) => {
      const [present, truth] = presentAndTrue(format, spot, aheads[row]!, truthRows[row]!, target.spec);
      if (Number.isNaN(present + truth)) return;
      sums.learned += missOf(
        target.spec,
        head.value(target, present, aheads[row]!, outputs, row * head.outputCount),
        truth,
      );
      sums.classic += missOf(target.spec, present, truth);
      sums.count++;
    });
    return sums;
  });
}

/** The task of GSE-AI, BE-AI or RE-AI, and of PE-AI for its columns that are no positions. */
export function columnTask(features: Features, head: ColumnHead, layers: number[]): Task<Questions> {
  const { format } = features;
  const lesson = (questions: Questions): Lesson => ({
    batch: questions.batch,
    // Each column counts alike, whatever its unit.
    error: (outputs) =>
      columnErrors(format, head, questions, outputs).reduce(
        (sum, { learned, classic }) => sum + learned / (classic || 1),
        0,
      ),
    slopes(outputs) {
      const slopes = new Float32Array(outputs.length);
      questions.spots.forEach((spot, row) => {
        const ahead = questions.aheads[row]!;
        for (const target of head.targets) {
          const { spec, width } = target;
          const [present, truth] = presentAndTrue(format, spot, ahead, questions.truthRows[row]!, spec);
          const at = row * head.outputCount + target.offset;
          if (Number.isNaN(present + truth)) continue;
          if (spec.kind === 'category') {
            const right = truth === present ? 0 : 1 + truth;
            if (right < width) choiceSlopes(outputs, at, width, right, slopes);
            continue;
          }
          choiceSlopes(outputs, at, 2, Number(truth !== present), slopes);
          if (spec.kind === 'digital') continue;
          const miss = outputs[at + 2]! - change(spec, present, truth) / head.unit(target, ahead);
          slopes[at + 2] = (SIZE_WEIGHT * miss) / Math.hypot(miss, 0.02);
        }
      });
      return slopes;
    },
  });
  const widths = [BAG_COUNT * VECTOR_SIZE + features.numberCount, ...layers, head.outputCount];
  return {
    shape: { vectors: features.tokens.plainRows, vectorSize: VECTOR_SIZE, widths },
    rate: 0.005,
    lesson,
  };
}
