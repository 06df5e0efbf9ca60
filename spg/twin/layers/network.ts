import * as tf from '@tensorflow/tfjs-core';
import type { FeatureBatch } from '../features/extractor.js';
import { BAG_COUNT, bagOf, embeddingRowOf } from '../features/tokens.js';
import { GAP_INPUTS, type NetworkShape, weightOffsets } from './network-shape.js';

/** Encodes a gap, given as a share of the longest, as two inputs that lie around zero like the other features. */
function writeGap(shareOfLongest: number, inputs: Float32Array, at: number): void {
  const share = Math.min(1, shareOfLongest);
  inputs[at] = 4 * Math.sqrt(share) - 2;
  inputs[at + 1] = Math.log(Math.max(share, 1 / 256)) + 2;
}

/** A multilayer perceptron. Its inputs are a scene's embedding bags and its numeric features. */
export class Network {
  readonly kernels: tf.Tensor2D[] = [];
  private readonly biases: tf.Tensor1D[] = [];
  private readonly embeddings: Float32Array;

  /** The layers' weights are copied into tensors. The embeddings are read from `weights` in place. */
  constructor(
    readonly shape: NetworkShape,
    weights: Float32Array,
  ) {
    const { layers, embeddingsOffset } = weightOffsets(shape);
    for (const { kernel, bias, inputs, outputs } of layers) {
      this.kernels.push(tf.tensor2d(weights.subarray(kernel, bias), [inputs, outputs]));
      this.biases.push(tf.tensor1d(weights.subarray(bias, bias + outputs)));
    }
    this.embeddings = weights.subarray(embeddingsOffset);
  }

  /** The forward pass: every layer's values, from the inputs to the outputs. The caller disposes of them. */
  activations(batch: FeatureBatch, gaps: ArrayLike<number>): tf.Tensor2D[] {
    const inputs = this.inputs(batch, gaps);
    const width = this.shape.widths[0]!;
    const values = [tf.tensor2d(inputs, [inputs.length / width, width])];
    this.kernels.forEach((kernel, at) => {
      const activation = at + 1 < this.kernels.length ? 'relu' : 'linear';
      values.push(
        tf.fused.matMul({ a: values[at]!, b: kernel, bias: this.biases[at], activation }) as tf.Tensor2D,
      );
    });
    return values;
  }

  /** Returns outputs for each of `gaps` if the network takes a gap length, and otherwise for each scene. */
  run(batch: FeatureBatch, gaps: ArrayLike<number> = []): Float32Array {
    if (batch.rows === 0) return new Float32Array(0);
    const values = this.activations(batch, gaps);
    const outputs = values.at(-1)!.dataSync<'float32'>();
    tf.dispose(values);
    return outputs;
  }

  dispose(): void {
    tf.dispose([this.kernels, this.biases]);
  }

  /** The first layer's inputs, as a matrix in row-major order. */
  inputs(batch: FeatureBatch, gaps: ArrayLike<number>): Float32Array {
    const { widths, longestGap } = this.shape;
    const width = widths[0]!;
    const rowsPerScene = longestGap ? gaps.length / batch.rows : 1;
    const inputs = new Float32Array(batch.rows * rowsPerScene * width);
    for (let scene = 0; scene < batch.rows; scene++) {
      const sceneStart = scene * rowsPerScene * width;
      this.writeScene(batch, scene, inputs, sceneStart);
      if (!longestGap) continue;
      for (let row = 0; row < rowsPerScene; row++) {
        const rowStart = sceneStart + row * width;
        if (row > 0) inputs.copyWithin(rowStart, sceneStart, sceneStart + width);
        writeGap(gaps[scene * rowsPerScene + row]! / longestGap, inputs, rowStart + width - GAP_INPUTS);
      }
    }
    return inputs;
  }

  private writeScene(
    { rows, numbers, tokens }: FeatureBatch,
    scene: number,
    inputs: Float32Array,
    start: number,
  ): void {
    const { embeddings } = this;
    const size = this.shape.vectorSize;
    const numberCount = numbers.length / rows;
    const tokenCount = tokens.length / rows;
    inputs.set(numbers.subarray(scene * numberCount, (scene + 1) * numberCount), start + BAG_COUNT * size);
    for (let each = scene * tokenCount; each < (scene + 1) * tokenCount; each++) {
      const token = tokens[each]! | 0;
      const from = embeddingRowOf(token) * size;
      if (token < 0 || from >= embeddings.length) continue;
      const to = start + bagOf(token) * size;
      for (let at = 0; at < size; at++) inputs[to + at]! += embeddings[from + at]!;
    }
  }
}
