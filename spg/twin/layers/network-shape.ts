/** The sizes of a multilayer perceptron with an embedding table. A model stores them under these keys. */
export interface NetworkShape {
  /** How many embedding vectors the network has. It ignores a token whose vector would lie past them. */
  vectors: number;
  vectorSize: number;
  /** The width of each layer, from the inputs (the embedding bags, then the numeric features) to the outputs. */
  widths: number[];
  /** Set if the network predicts one gap at a time. Its inputs then end with the gap length, as a share of this. */
  longestGap?: number;
}

/** A gap length takes two inputs: its square root and its logarithm. */
export const GAP_INPUTS = 2;

/** Where each layer's kernel and bias start in a network's one array of weights. The embeddings come last. */
export function weightOffsets({ widths, vectors, vectorSize }: NetworkShape): {
  layers: { kernel: number; bias: number; inputs: number; outputs: number }[];
  embeddingsOffset: number;
  length: number;
} {
  let length = 0;
  const layers = widths.slice(1).map((outputs, at) => {
    const inputs = widths[at]!;
    const kernel = length;
    length += (inputs + 1) * outputs;
    return { kernel, bias: length - outputs, inputs, outputs };
  });
  return { layers, embeddingsOffset: length, length: length + vectors * vectorSize };
}
