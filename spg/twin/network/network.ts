import * as tf from '@tensorflow/tfjs-core';
import type { FeatureBatch } from '../features/extractor.js';
import { BAG_COUNT } from '../features/tokens.js';
import { GAP_INPUTS, type NetworkShape, weightOffsets } from './network-shape.js';

/** Dense layers over a batch's bags of token vectors and its numbers. */
export class Network {
  readonly kernels: tf.Tensor2D[] = [];
  private readonly biases: tf.Tensor1D[] = [];
  private readonly vectors: Float32Array;

  /** It copies the layers' weights, and reads the token vectors where they are. */
  constructor(
    readonly shape: NetworkShape,
    weights: Float32Array,
  ) {
    const { layers, embeddingsOffset: vectorsAt } = weightOffsets(shape);
    for (const { kernel, bias, inputs, outputs } of layers) {
      this.kernels.push(tf.tensor2d(weights.subarray(kernel, bias), [inputs, outputs]));
      this.biases.push(tf.tensor1d(weights.subarray(bias, bias + outputs)));
    }
    this.vectors = weights.subarray(vectorsAt);
  }

  /** Every layer's values, from the inputs to the outputs. The caller disposes of them. */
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

  /** A network that takes a gap gives outputs for each of `gaps`, and any other for each scene. */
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

  /** The first layer's inputs, row after row. */
  inputs(batch: FeatureBatch, gaps: ArrayLike<number>): Float32Array {
    const { widths, longestGap } = this.shape;
    const width = widths[0]!;
    const rowsEach = longestGap ? gaps.length / batch.rows : 1;
    const inputs = new Float32Array(batch.rows * rowsEach * width);
    for (let scene = 0; scene < batch.rows; scene++) {
      const first = scene * rowsEach * width;
      this.writeScene(batch, scene, inputs, first);
      for (let each = 0; longestGap && each < rowsEach; each++) {
        const start = first + each * width;
        if (each > 0) inputs.copyWithin(start, first, first + width);
        const share = Math.min(1, gaps[scene * rowsEach + each]! / longestGap);
        inputs[start + width - GAP_INPUTS] = 4 * Math.sqrt(share) - 2;
        inputs[start + width - GAP_INPUTS + 1] = Math.log(Math.max(share, 1 / 256)) + 2;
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
    const { vectors } = this;
    const size = this.shape.vectorSize;
    const [numberCount, tokenCount] = [numbers.length / rows, tokens.length / rows];
    inputs.set(numbers.subarray(scene * numberCount, (scene + 1) * numberCount), start + BAG_COUNT * size);
    for (let each = scene * tokenCount; each < (scene + 1) * tokenCount; each++) {
      const token = tokens[each]! | 0;
      const from = ((token / BAG_COUNT) | 0) * size;
      if (token < 0 || from >= vectors.length) continue;
      const to = start + (token % BAG_COUNT) * size;
      for (let at = 0; at < size; at++) inputs[to + at]! += vectors[from + at]!;
    }
  }
}
