import * as tf from '@tensorflow/tfjs-core';
import type { Batch } from './features/features.js';
import { BAG_COUNT } from './features/tokens.js';

export interface NetworkShape {
  /** How many token vectors there are. A token past them is left out. */
  vectors: number;
  vectorSize: number;
  /** The width of each layer, from the inputs (the bags, then the numbers) to the outputs. */
  widths: number[];
}

/** Where each layer's kernel and bias are among a network's weights. The token vectors come last. */
export function weightPlaces({ widths, vectors, vectorSize }: NetworkShape): {
  layers: { kernel: number; bias: number; inputs: number; outputs: number }[];
  vectorsAt: number;
  length: number;
} {
  let length = 0;
  const layers = widths.slice(1).map((outputs, at) => {
    const inputs = widths[at]!;
    const kernel = length;
    length += (inputs + 1) * outputs;
    return { kernel, bias: length - outputs, inputs, outputs };
  });
  return { layers, vectorsAt: length, length: length + vectors * vectorSize };
}

/** Dense layers over a batch's numbers and its bags of token vectors. */
export class Network {
  readonly kernels: tf.Tensor2D[] = [];
  private readonly biases: tf.Tensor1D[] = [];
  private readonly vectors: Float32Array;

  /** It copies the layers' weights, and reads the token vectors where they are. */
  constructor(
    readonly shape: NetworkShape,
    weights: Float32Array,
  ) {
    const { layers, vectorsAt } = weightPlaces(shape);
    for (const { kernel, bias, inputs, outputs } of layers) {
      this.kernels.push(tf.tensor2d(weights.subarray(kernel, bias), [inputs, outputs]));
      this.biases.push(tf.tensor1d(weights.subarray(bias, bias + outputs)));
    }
    this.vectors = weights.subarray(vectorsAt);
  }

  /** Every layer's values, from the inputs to the outputs. The caller disposes of them. */
  activations(batch: Batch): tf.Tensor2D[] {
    const values = [tf.tensor2d(this.inputs(batch), [batch.rows, this.shape.widths[0]!])];
    this.kernels.forEach((kernel, at) => {
      const activation = at + 1 < this.kernels.length ? 'relu' : 'linear';
      values.push(
        tf.fused.matMul({ a: values[at]!, b: kernel, bias: this.biases[at], activation }) as tf.Tensor2D,
      );
    });
    return values;
  }

  run(batch: Batch): Float32Array {
    if (batch.rows === 0) return new Float32Array(0);
    const values = this.activations(batch);
    const outputs = values.at(-1)!.dataSync<'float32'>();
    tf.dispose(values);
    return outputs;
  }

  dispose(): void {
    tf.dispose([this.kernels, this.biases]);
  }

  private inputs({ rows, numbers, tokens }: Batch): Float32Array {
    const { vectors } = this;
    const size = this.shape.vectorSize;
    const width = this.shape.widths[0]!;
    const numberCount = numbers.length / rows;
    const tokenCount = tokens.length / rows;
    const inputs = new Float32Array(rows * width);
    for (let row = 0; row < rows; row++) {
      inputs.set(
        numbers.subarray(row * numberCount, (row + 1) * numberCount),
        row * width + BAG_COUNT * size,
      );
      for (let each = row * tokenCount; each < (row + 1) * tokenCount; each++) {
        const token = tokens[each]!;
        const from = ((token / BAG_COUNT) | 0) * size;
        if (token < 0 || from >= vectors.length) continue;
        const to = row * width + (token % BAG_COUNT) * size;
        for (let at = 0; at < size; at++) inputs[to + at]! += vectors[from + at]!;
      }
    }
    return inputs;
  }
}
