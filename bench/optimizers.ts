// The baselines that the ablations compare the twin's optimizer with.
import * as tf from '@tensorflow/tfjs-core';
// This import registers the gradients of the core's operations.
import '@tensorflow/tfjs-layers';
import { BAG_COUNT } from '../spg/twin/features/tokens.js';
import { weightOffsets } from '../spg/twin/layers/network-shape.js';
import { Network } from '../spg/twin/layers/network.js';
import type { TrainingBatch } from '../spg/twin/training/batch.js';
import { Optimizer } from '../spg/twin/training/optimizer.js';
import type { Task } from '../spg/twin/training/tasks/task.js';

/** Our gradients and Adam, with no whitener. */
export class Unwhitened extends Optimizer {
  protected override kernelGradient(
    _layer: number,
    inputs: tf.Tensor2D,
    atOutputs: tf.Tensor2D,
  ): tf.Tensor2D {
    return tf.matMul(inputs, atOutputs, true);
  }
}

class ScheduledAdam extends tf.AdamOptimizer {
  set rate(rate: number) {
    this.learningRate = rate;
  }
}

/**
 * Trains the layers with TensorFlow.js's own gradients and Adam. The token vectors still use ours, which favours
 * this baseline.
 */
export class TfjsAdam extends Optimizer {
  private readonly adam = new ScheduledAdam(0, 0.9, 0.99);
  private readonly network = new Network(this.shape, this.weights);
  private readonly layers = weightOffsets(this.shape).layers.map(({ kernel, bias, inputs, outputs }) => ({
    at: kernel,
    kernel: tf.variable(tf.tensor2d(this.weights.slice(kernel, bias), [inputs, outputs])),
    bias: tf.variable(tf.tensor1d(this.weights.slice(bias, bias + outputs))),
  }));

  protected override updateLayers(task: Task, examples: TrainingBatch, rate: number): tf.Tensor2D {
    const { layers, shape } = this;
    const variables = layers.flatMap(({ kernel, bias }) => [kernel, bias]);
    const inputs = tf.tensor2d(this.network.inputs(examples.features, examples.gaps), [
      examples.features.rows,
      shape.widths[0]!,
    ]);
    // The task gives the gradient at the outputs. The sum of the outputs weighted by it has that same gradient.
    const loss = (): tf.Scalar => {
      const outputs = layers.reduce<tf.Tensor>(
        (a, { kernel, bias }, at) =>
          tf.fused.matMul({ a, b: kernel, bias, activation: at + 1 < layers.length ? 'relu' : 'linear' }),
        inputs,
      );
      return tf.sum(
        tf.mul(outputs, tf.tensor(task.gradient(examples, outputs.dataSync<'float32'>()), outputs.shape)),
      );
    };
    const [atInputs, ...gradients] = tf.grads(loss)([inputs, ...variables]);
    this.adam.rate = rate;
    this.adam.applyGradients(variables.map(({ name }, at) => ({ name, tensor: gradients[at]! })));
    for (const { at, kernel, bias } of layers) {
      this.weights.set(kernel.dataSync<'float32'>(), at);
      this.weights.set(bias.dataSync<'float32'>(), at + kernel.size);
    }
    return tf.slice(atInputs as tf.Tensor2D, [0, 0], [-1, BAG_COUNT * shape.vectorSize]);
  }
}
