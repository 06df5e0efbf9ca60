export interface NetworkShape {
  /** How many token vectors there are. A token past them is left out. */
  vectors: number;
  vectorSize: number;
  /** The width of each layer, from the inputs (the bags, then the numbers) to the outputs. */
  widths: number[];
  /** Set if the network answers for one gap at a time. Its inputs then end with that gap, as a share of this. */
  longestGap?: number;
}

export const GAP_INPUTS = 2;

/** Where each layer's kernel and bias are among a network's weights. The token vectors come last. */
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
