import * as tf from '@tensorflow/tfjs-core';
import type { FeatureBatch } from '../features/extractor.js';
import type { ForwardPass } from './ai-networks.js';
import { inputRowCount, NetworkInputs } from './network-inputs.js';
import { type NetworkShape, weightOffsets } from './network-shape.js';

/** A multilayer perceptron on TensorFlow.js. Its inputs are a scene's embedding bags and its numeric features. */
export class Network implements ForwardPass {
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
    const { shape, embeddings } = this;
    const width = shape.widths[0]!;
    const rows = inputRowCount(shape, batch, gaps);
    const inputs = new Float32Array(rows * width);
    const addEmbedding = (to: number, from: number): void => {
      for (let at = 0; at < shape.vectorSize; at++) inputs[to + at]! += embeddings[from + at]!;
    };
    new NetworkInputs(shape, inputs, width, addEmbedding).write(batch, gaps, 0, rows);
    return inputs;
  }
}
