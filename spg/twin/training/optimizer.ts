import * as tf from '@tensorflow/tfjs-core';
import type { Random } from '../../../netcode/random.js';
import type { FeatureBatch } from '../features/extractor.js';
import { BAG_COUNT } from '../features/tokens.js';
import { type NetworkShape, weightOffsets } from '../network/network-shape.js';
import { Network } from '../network/network.js';
import type { TrainingBatch } from './batch.js';
import type { Task } from './tasks/task.js';
import { Whitener } from './whitener.js';

const MOMENTUM = 0.9;
const SMOOTHING = 0.99;
const DECAY = 0.05;
/** Against the layers' rate. */
const VECTOR_RATE = 30;

const VECTOR_FLOOR = 0.01;

/** The last layer starts at zero, which every task takes to mean its classic method. */
export function initialWeights(shape: NetworkShape, random: Random): Float32Array {
  const { layers, length } = weightOffsets(shape);
  const weights = new Float32Array(length);
  for (const { kernel, bias, inputs } of layers.slice(0, -1))
    for (let at = kernel; at < bias; at++) weights[at] = (2 * random() - 1) * Math.sqrt(3 / inputs);
  return weights;
}

/**
 * Gradient descent on one network's weights, in place: AdamW on whitened gradients for the layers, and Adagrad for the
 * few token vectors that a batch uses. TensorFlow.js's optimizers would go through every vector at every step.
 *
 * At equal time, TensorFlow.js's own gradients and Adam leave 3% to 6% more error (bench/ablations.ts). Nearly all of
 * that is the whitener's doing. The backward pass is written out since the whitener needs each layer's inputs, and since
 * TensorFlow.js's gradients come only with its Layers package.
 */
export class Optimizer {
  private readonly places: ReturnType<typeof weightOffsets>;
  private readonly means: Float32Array;
  private readonly squares: Float32Array;
  private readonly vectorSquares: Float32Array;
  private readonly whiteners: Whitener[];
  private steps = 0;

  constructor(
    protected readonly shape: NetworkShape,
    protected readonly weights: Float32Array,
  ) {
    this.places = weightOffsets(shape);
    this.whiteners = this.places.layers.map(({ inputs }) => new Whitener(inputs));
    this.means = new Float32Array(this.places.embeddingsOffset);
    this.squares = new Float32Array(this.places.embeddingsOffset);
    this.vectorSquares = new Float32Array(shape.vectors).fill(VECTOR_FLOOR);
  }

  step(task: Task, examples: TrainingBatch, rate: number): void {
    this.steps++;
    tf.tidy(() =>
      this.moveVectors(
        examples.batch,
        this.updateLayers(task, examples, rate).dataSync<'float32'>(),
        rate * VECTOR_RATE,
      ),
    );
  }

  /** Gives the gradient at the bags of token vectors. */
  protected updateLayers(
    task: Task,
    { batch, gaps, samplePoints }: TrainingBatch,
    rate: number,
  ): tf.Tensor2D {
    const network = new Network(this.shape, this.weights);
    const values = network.activations(batch, gaps);
    const outputs = values.at(-1)!;
    const ones = tf.ones([1, batch.rows]);
    let gradient = tf.tensor2d(
      task.gradient({ batch, gaps, samplePoints }, outputs.dataSync<'float32'>()),
      outputs.shape,
    );
    for (let layer = network.kernels.length - 1; layer >= 0; layer--) {
      const { kernel, bias } = this.places.layers[layer]!;
      this.move(
        kernel,
        this.kernelGradient(layer, values[layer]!, gradient).dataSync<'float32'>(),
        rate,
        DECAY,
      );
      this.move(bias, tf.matMul(ones, gradient).dataSync<'float32'>(), rate, 0);
      if (layer > 0)
        gradient = tf.mul(tf.matMul(gradient, network.kernels[layer]!, false, true), tf.step(values[layer]!));
    }
    return tf.matMul(
      gradient,
      tf.slice(network.kernels[0]!, 0, BAG_COUNT * this.shape.vectorSize),
      false,
      true,
    );
  }

  protected kernelGradient(layer: number, inputs: tf.Tensor2D, atOutputs: tf.Tensor2D): tf.Tensor2D {
    return this.whiteners[layer]!.gradient(inputs, atOutputs);
  }

  private move(start: number, gradients: Float32Array, rate: number, decay: number): void {
    const { weights, means, squares, steps } = this;
    const size = (rate * Math.sqrt(1 - SMOOTHING ** steps)) / (1 - MOMENTUM ** steps);
    const kept = 1 - rate * decay;
    for (let each = 0, at = start; each < gradients.length; each++, at++) {
      const gradient = gradients[each]!;
      // The tiny terms keep the sums out of the range in which floats are slow.
      const mean = (means[at] = MOMENTUM * means[at]! + (1 - MOMENTUM) * gradient + 1e-20);
      const square = (squares[at] = SMOOTHING * squares[at]! + (1 - SMOOTHING) * gradient * gradient + 1e-14);
      weights[at] = kept * weights[at]! - (size * mean) / Math.sqrt(square);
    }
  }

  private moveVectors({ rows, tokens }: FeatureBatch, gradients: Float32Array, rate: number): void {
    const { weights, vectorSquares } = this;
    const size = this.shape.vectorSize;
    const tokenCount = tokens.length / rows;
    const squares = new Float32Array(rows * BAG_COUNT);
    for (let bag = 0, at = 0; bag < squares.length; bag++) {
      let sum = 0;
      for (const end = at + size; at < end; at++) sum += gradients[at]! * gradients[at]!;
      squares[bag] = sum / size;
    }
    for (let each = 0; each < tokens.length; each++) {
      const token = tokens[each]! | 0;
      const vector = (token / BAG_COUNT) | 0;
      if (token < 0 || vector >= vectorSquares.length) continue;
      const bag = ((each / tokenCount) | 0) * BAG_COUNT + (token % BAG_COUNT);
      const stride = rate / Math.sqrt((vectorSquares[vector]! += squares[bag]!));

      const to = this.places.embeddingsOffset + vector * size;
      for (let at = 0, from = bag * size; at < size; at++)
        weights[to + at]! -= stride * gradients[from + at]!;
    }
  }
}
