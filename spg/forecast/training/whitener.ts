import * as tf from '@tensorflow/tfjs-core';

/** As a share of the inputs' mean square. It bounds how far a direction that is seldom seen is magnified. */
const DAMPING = 0.3;
/** Of the covariance, each time that a batch is added to it. */
const KEPT = 0.8;
const STEPS_BETWEEN_LOOKS = 8;
const STEPS_BETWEEN_INVERSIONS = 64;

/** Inverts a symmetric, positive definite matrix in place, by Gauss-Jordan elimination, which needs no pivoting for one. */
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

/**
 * The inverse of the covariance of a layer's inputs. Inputs such as velocities at several lags are nearly alike, and
 * what counts is how they differ. A gradient multiplied by this learns those differences as fast as the rest.
 */
export class Whitener {
  private readonly covariance: Float64Array;
  private readonly inverse: Float32Array;
  private steps = 0;

  constructor(private readonly size: number) {
    this.covariance = new Float64Array(size * size);
    this.inverse = new Float32Array(size * size);
  }

  /** The whitened gradient of the layer's kernel, given the gradient at its outputs. */
  gradient(inputs: tf.Tensor2D, slopes: tf.Tensor2D): tf.Tensor2D {
    const step = this.steps++;
    if (step % STEPS_BETWEEN_LOOKS === 0) {
      this.observe(inputs);
      // At first the inputs change fast.
      if (step < STEPS_BETWEEN_INVERSIONS || step % STEPS_BETWEEN_INVERSIONS === 0) this.refresh();
    }
    return tf.matMul(tf.tensor2d(this.inverse, [this.size, this.size]), tf.matMul(inputs, slopes, true));
  }

  private observe(inputs: tf.Tensor2D): void {
    const products = tf.matMul(inputs, inputs, true).dataSync();
    for (let at = 0; at < products.length; at++)
      this.covariance[at] = KEPT * this.covariance[at]! + products[at]!;
  }

  private refresh(): void {
    const { size } = this;
    let trace = 0;
    for (let at = 0; at < size; at++) trace += this.covariance[at * (size + 1)]!;
    const damped = this.covariance.map((value) => (value * size) / (trace || 1));
    for (let at = 0; at < size; at++) damped[at * (size + 1)]! += DAMPING;
    this.inverse.set(invert(damped, size));
  }
}
