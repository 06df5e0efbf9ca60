import * as tf from '@tensorflow/tfjs-core';
import type { Random } from '../../../netcode/random.js';
import type { FeatureBatch } from '../features/extractor.js';
import { BAG_COUNT, bagOf, embeddingRowOf } from '../features/tokens.js';
import { type NetworkShape, weightOffsets } from '../layers/network-shape.js';
import { Network } from '../layers/network.js';
import type { TrainingBatch } from './batch.js';
import type { Objective } from './tasks/task.js';
import { Whitener } from './whitener.js';

/** Adam's decay rates for the mean of the gradient and for the mean of its square. */
const BETA_1 = 0.9;
const BETA_2 = 0.99;
const WEIGHT_DECAY = 0.05;
/** The learning rate of the embeddings, as a multiple of that of the layers. */
const EMBEDDING_RATE_FACTOR = 30;
/** The value at which Adagrad's sums of squares start. */
const INITIAL_ACCUMULATOR = 0.01;

/** LeCun uniform initialisation. The last layer starts at zero, so that training starts from the classic method. */
export function initialWeights(shape: NetworkShape, random: Random): Float32Array {
  const { layers, length } = weightOffsets(shape);
  const weights = new Float32Array(length);
  for (const { kernel, bias, inputs } of layers.slice(0, -1))
    for (let at = kernel; at < bias; at++) weights[at] = (2 * random() - 1) * Math.sqrt(3 / inputs);
  return weights;
}

/** The gradient at a layer's inputs: that at its outputs, times the transpose of its kernel. */
function inputGradient(atOutputs: tf.Tensor2D, kernel: tf.Tensor2D): tf.Tensor2D {
  return tf.matMul(atOutputs, kernel, false, true);
}

/**
 * Updates one network's weights in place: AdamW on whitened gradients for the layers, and sparse Adagrad for the few
 * embeddings that a batch uses. TensorFlow.js's optimizers would go through every embedding at every step.
 *
 * At equal training time, TensorFlow.js's own gradients and Adam leave more error, as bench/ablations.ts measures and
 * docs/results.md shows. The backward pass is written out because the whitener needs each layer's inputs, and because
 * TensorFlow.js's gradients come only with its Layers package.
 */
export class Optimizer {
  private readonly offsets: ReturnType<typeof weightOffsets>;
  private readonly means: Float32Array;
  private readonly squares: Float32Array;
  private readonly embeddingSquares: Float32Array;
  private readonly whiteners: Whitener[];
  private steps = 0;

  constructor(
    protected readonly shape: NetworkShape,
    protected readonly weights: Float32Array,
  ) {
    this.offsets = weightOffsets(shape);
    this.whiteners = this.offsets.layers.map(({ inputs }) => new Whitener(inputs));
    this.means = new Float32Array(this.offsets.embeddingsOffset);
    this.squares = new Float32Array(this.offsets.embeddingsOffset);
    this.embeddingSquares = new Float32Array(shape.vectors).fill(INITIAL_ACCUMULATOR);
  }

  step(task: Objective, batch: TrainingBatch, rate: number): void {
    this.steps++;
    tf.tidy(() => {
      const bagGradients = this.updateLayers(task, batch, rate).dataSync<'float32'>();
      this.updateEmbeddings(batch.features, bagGradients, rate * EMBEDDING_RATE_FACTOR);
    });
  }

  /** Runs backpropagation and updates the layers. Returns the gradient at the embedding bags. */
  protected updateLayers(task: Objective, batch: TrainingBatch, rate: number): tf.Tensor2D {
    const network = new Network(this.shape, this.weights);
    const activations = network.activations(batch.features, batch.gaps);
    const outputs = activations.at(-1)!;
    const ones = tf.ones([1, batch.features.rows]);
    let gradient = tf.tensor2d(task.gradient(batch, outputs.dataSync<'float32'>()), outputs.shape);
    for (let layer = network.kernels.length - 1; layer >= 0; layer--) {
      const { kernel, bias } = this.offsets.layers[layer]!;
      const inputs = activations[layer]!;
      const kernelGradient = this.kernelGradient(layer, inputs, gradient).dataSync<'float32'>();
      const biasGradient = tf.matMul(ones, gradient).dataSync<'float32'>();
      this.adamUpdate(kernel, kernelGradient, rate, WEIGHT_DECAY);
      this.adamUpdate(bias, biasGradient, rate, 0);
      // tf.step is the derivative of ReLU.
      if (layer > 0) gradient = tf.mul(inputGradient(gradient, network.kernels[layer]!), tf.step(inputs));
    }
    const bagKernel = tf.slice(network.kernels[0]!, 0, BAG_COUNT * this.shape.vectorSize);
    return inputGradient(gradient, bagKernel);
  }

  protected kernelGradient(layer: number, inputs: tf.Tensor2D, atOutputs: tf.Tensor2D): tf.Tensor2D {
    return this.whiteners[layer]!.gradient(inputs, atOutputs);
  }

  /** Updates the weights from `start` on, one for each of the gradients. */
  private adamUpdate(start: number, gradients: Float32Array, rate: number, decay: number): void {
    const { weights, means, squares, steps } = this;
    const correctedRate = (rate * Math.sqrt(1 - BETA_2 ** steps)) / (1 - BETA_1 ** steps);
    const decayFactor = 1 - rate * decay;
    for (let index = 0; index < gradients.length; index++) {
      const at = start + index;
      const gradient = gradients[index]!;
      // The tiny terms keep the averages away from denormal floats, which are slow.
      const mean = BETA_1 * means[at]! + (1 - BETA_1) * gradient + 1e-20;
      const square = BETA_2 * squares[at]! + (1 - BETA_2) * gradient * gradient + 1e-14;
      means[at] = mean;
      squares[at] = square;
      weights[at] = decayFactor * weights[at]! - (correctedRate * mean) / Math.sqrt(square);
    }
  }

  /** Every token in a bag gets that bag's gradient. Adagrad keeps one sum of squares for each embedding. */
  private updateEmbeddings({ rows, tokens }: FeatureBatch, bagGradients: Float32Array, rate: number): void {
    const { weights, embeddingSquares } = this;
    const size = this.shape.vectorSize;
    const tokensPerScene = tokens.length / rows;
    const meanSquares = new Float32Array(rows * BAG_COUNT);
    for (let bag = 0; bag < meanSquares.length; bag++) {
      let sum = 0;
      for (let at = bag * size; at < (bag + 1) * size; at++) sum += bagGradients[at]! * bagGradients[at]!;
      meanSquares[bag] = sum / size;
    }
    for (let index = 0; index < tokens.length; index++) {
      const token = tokens[index]! | 0;
      const embedding = embeddingRowOf(token);
      if (token < 0 || embedding >= embeddingSquares.length) continue;
      const scene = (index / tokensPerScene) | 0;
      const bag = scene * BAG_COUNT + bagOf(token);
      const accumulated = embeddingSquares[embedding]! + meanSquares[bag]!;
      embeddingSquares[embedding] = accumulated;
      const stepSize = rate / Math.sqrt(accumulated);
      const from = bag * size;
      const to = this.offsets.embeddingsOffset + embedding * size;
      for (let at = 0; at < size; at++) weights[to + at]! -= stepSize * bagGradients[from + at]!;
    }
  }
}
