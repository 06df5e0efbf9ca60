import * as tf from '@tensorflow/tfjs-core';
import type { Layout } from '../game/layout.generated.js';
import { MAX_PREDICTED_TICKS } from '../server/timeline.js';
import { InputFeatures, normalise } from './input-features.js';
import type { Task } from './task.js';

/** Keeps the gradient of a distance finite at zero. */
export const DISTANCE_FLOOR = 1e-4;

function matrix(rows: number, columns: number, cell: (row: number, column: number) => number): Float32Array {
  return Float32Array.from({ length: rows * columns }, (_, at) =>
    cell(Math.floor(at / columns), at % columns),
  );
}

/**
 * GSE-AI's task. Games add input up over time, so what counts is not each tick's miss but how far the running
 * sum of the sticks drifts. That drift is the loss, and it needs no knowledge of the game's physics.
 */
export function inputTask(layout: Layout): Task {
  const features = new InputFeatures(layout);
  const { specs, predicted, featureCount, outputCount } = features;
  const tickOf = (output: number): number => Math.floor(output / predicted.length);
  const isSameInput = (a: number, b: number): boolean => a % predicted.length === b % predicted.length;
  const runningSum = matrix(outputCount, outputCount, (from, to) =>
    Number(from <= to && isSameInput(from, to)),
  );
  const byTick = matrix(outputCount, MAX_PREDICTED_TICKS, (output, tick) => Number(tickOf(output) === tick));
  // Drift grows with the gap. Without these weights, the short gaps that are most common would be neglected.
  const weights = matrix(1, MAX_PREDICTED_TICKS, (_, tick) => 1 / (tick + 1));

  const loss = (outputs: tf.Tensor2D, targets: tf.Tensor2D): tf.Scalar => {
    const drift = tf.matMul(tf.sub(outputs, targets), tf.tensor2d(runningSum, [outputCount, outputCount]));
    const squared = tf.matMul(tf.square(drift), tf.tensor2d(byTick, [outputCount, MAX_PREDICTED_TICKS]));
    return tf.mean(tf.mul(tf.sqrt(tf.add(squared, DISTANCE_FLOOR)), tf.tensor1d(weights)));
  };

  return {
    featureCount,
    hidden: [96, 96],
    outputCount,
    targetCount: outputCount,
    learningRate: 0.002,
    maxEpochs: 10,
    loss,
    error: loss,
    isSample: ({ inputs, isReal, ticks }, tick) =>
      inputs.length > 0 &&
      tick + MAX_PREDICTED_TICKS < ticks &&
      !isReal.subarray(tick, tick + MAX_PREDICTED_TICKS + 1).includes(0),
    fill({ inputs, isReal }, tick, batch, row) {
      const read = (input: number, into: Float32Array): void => {
        const values = inputs[input]!;
        for (let back = 0; back < into.length; back++) {
          into[back] = back <= tick && isReal[tick - back] === 1 ? values[tick - back]! : NaN;
        }
      };
      features.write(read, batch.features, row * featureCount);
      predicted.forEach((input, at) => {
        const [spec, values] = [specs[input]!, inputs[input]!];
        const last = normalise(spec, values[tick]!);
        for (let ahead = 1; ahead <= MAX_PREDICTED_TICKS; ahead++) {
          batch.targets[row * outputCount + features.outputAt(ahead, at)] =
            normalise(spec, values[tick + ahead]!) - last;
        }
      });
    },
  };
}
