import * as tf from '@tensorflow/tfjs-core';

/** This share of the inputs' mean square is added to the diagonal. It bounds how far a rare direction is magnified. */
const DAMPING = 0.3;
/** The covariance is a moving average, which keeps this share each time that a batch is added. */
const COVARIANCE_DECAY = 0.8;
const STEPS_BETWEEN_UPDATES = 8;
/**
 * The inputs change ever more slowly, so the inverse is recomputed when the steps have grown by a factor, or at most by
 * `maxSteps`.
 */
const REINVERSION = { growth: 1.25, maxSteps: 256 };
/** Inversion takes cubic time, so more inputs than this are whitened in separate blocks. */
const MAX_BLOCK = 320;

/**
 * Inverts a matrix in place by Gauss-Jordan elimination. It must be symmetric and positive definite, so that it needs
 * no pivoting.
 */
function invert(matrix: Float64Array, size: number): Float64Array {
  for (let pivot = 0; pivot < size; pivot++) {
    const start = pivot * size;
    const scale = 1 / matrix[start + pivot]!;
    matrix[start + pivot] = 1;
    for (let at = start; at < start + size; at++) matrix[at]! *= scale;
    for (let row = 0; row < size * size; row += size) {
      const factor = matrix[row + pivot]!;
      if (row === start || factor === 0) continue;
      matrix[row + pivot] = 0;
      for (let at = 0; at < size; at++) matrix[row + at]! -= factor * matrix[start + at]!;
    }
  }
  return matrix;
}

/** Whitens one diagonal block of the covariance of a layer's inputs. */
class WhitenerBlock {
  private readonly covariance: Float64Array;
  private readonly inverse: Float32Array;
  private steps = 0;
  private invertAtStep = 0;

  constructor(readonly size: number) {
    this.covariance = new Float64Array(size * size);
    this.inverse = new Float32Array(size * size);
  }

  gradient(inputs: tf.Tensor2D, atOutputs: tf.Tensor2D): tf.Tensor2D {
    const step = this.steps++;
    if (step % STEPS_BETWEEN_UPDATES === 0) {
      this.updateCovariance(inputs);
      if (step >= this.invertAtStep) {
        this.updateInverse();
        this.invertAtStep = Math.min(step * REINVERSION.growth, step + REINVERSION.maxSteps);
      }
    }
    return tf.matMul(tf.tensor2d(this.inverse, [this.size, this.size]), tf.matMul(inputs, atOutputs, true));
  }

  private updateCovariance(inputs: tf.Tensor2D): void {
    const products = tf.matMul(inputs, inputs, true).dataSync();
    for (let at = 0; at < products.length; at++)
      this.covariance[at] = COVARIANCE_DECAY * this.covariance[at]! + products[at]!;
  }

  private updateInverse(): void {
    const { size } = this;
    let trace = 0;
    for (let at = 0; at < size; at++) trace += this.covariance[at * (size + 1)]!;
    const damped = this.covariance.map((value) => (value * size) / (trace || 1));
    for (let at = 0; at < size; at++) damped[at * (size + 1)]! += DAMPING;
    this.inverse.set(invert(damped, size));
  }
}

/**
 * Preconditions a layer's gradient with the inverse covariance of its inputs, as K-FAC does. Inputs such as the
 * velocities at several lags are nearly equal, and only their differences are informative. Whitening learns those
 * differences as fast as the rest. docs/results.md has what it gains.
 */
export class Whitener {
  private readonly blocks: WhitenerBlock[];

  constructor(inputs: number) {
    const count = Math.ceil(inputs / MAX_BLOCK);
    const edge = (at: number): number => Math.round((inputs * at) / count);
    this.blocks = Array.from({ length: count }, (_, at) => new WhitenerBlock(edge(at + 1) - edge(at)));
  }

  /** The whitened gradient of the layer's kernel, given the gradient at its outputs. */
  gradient(inputs: tf.Tensor2D, atOutputs: tf.Tensor2D): tf.Tensor2D {
    const { blocks } = this;
    if (blocks.length === 1) return blocks[0]!.gradient(inputs, atOutputs);
    const sizes = blocks.map(({ size }) => size);
    const parts = tf.split<tf.Tensor2D>(inputs, sizes, 1);
    return tf.concat(blocks.map((block, at) => block.gradient(parts[at]!, atOutputs)));
  }
}
