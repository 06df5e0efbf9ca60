import * as tf from '@tensorflow/tfjs-core';

/** As a share of the inputs' mean square. It bounds how far a direction that is seldom seen is magnified. */
const DAMPING = 0.3;
/** Of the covariance, each time that a batch is added to it. */
const KEPT = 0.8;
const STEPS_BETWEEN_LOOKS = 8;
/** The inputs change ever more slowly, so the inverse is renewed whenever the steps have grown by this factor, or by this many. */
const RENEWAL = { growth: 1.25, mostSteps: 256 };
/** An inversion takes time by the cube of the size, so more inputs than this are whitened in blocks. */
const MAX_BLOCK = 320;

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

/** The inverse of the covariance of some of a layer's inputs. */
class Block {
  private readonly covariance: Float64Array;
  private readonly inverse: Float32Array;
  private steps = 0;
  private renewAt = 0;

  constructor(readonly size: number) {
    this.covariance = new Float64Array(size * size);
    this.inverse = new Float32Array(size * size);
  }

  gradient(inputs: tf.Tensor2D, atOutputs: tf.Tensor2D): tf.Tensor2D {
    const step = this.steps++;
    if (step % STEPS_BETWEEN_LOOKS === 0) {
      this.observe(inputs);
      if (step >= this.renewAt) {
        this.refresh();
        this.renewAt = Math.min(step * RENEWAL.growth, step + RENEWAL.mostSteps);
      }
    }
    return tf.matMul(tf.tensor2d(this.inverse, [this.size, this.size]), tf.matMul(inputs, atOutputs, true));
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

/**
 * Inputs such as velocities at several lags are nearly alike, and what counts is how they differ. A gradient that is
 * divided by their covariance learns those differences as fast as the rest. Without it, Melee's error
 * is 1% to 2% higher at equal time.
 */
export class Whitener {
  private readonly blocks: Block[];

  constructor(inputs: number) {
    const count = Math.ceil(inputs / MAX_BLOCK);
    const edge = (at: number): number => Math.round((inputs * at) / count);
    this.blocks = Array.from({ length: count }, (_, at) => new Block(edge(at + 1) - edge(at)));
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
