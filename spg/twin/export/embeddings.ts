import { type NetworkShape, weightOffsets } from '../layers/network-shape.js';

export interface Embedding {
  index: number;
  /** A view of the network's weights. */
  values: Float32Array;
  squaredLength: number;
}

export function embeddingsOf({
  shape,
  weights,
}: {
  shape: NetworkShape;
  weights: Float32Array;
}): Embedding[] {
  const { embeddingsOffset } = weightOffsets(shape);
  return Array.from({ length: shape.vectors }, (_, index) => {
    const start = embeddingsOffset + index * shape.vectorSize;
    const values = weights.subarray(start, start + shape.vectorSize);
    return { index, values, squaredLength: values.reduce((sum, value) => sum + value * value, 0) };
  });
}
