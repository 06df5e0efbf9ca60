import type { FeatureBatch } from '../features/extractor.js';
import { BAG_COUNT, bagOf, embeddingRowOf } from '../features/tokens.js';
import { GAP_INPUTS, type NetworkShape, weightOffsets } from './network-shape.js';

/** Encodes a gap, given as a share of the longest, as two inputs that lie around zero like the other features. */
function writeGap(shareOfLongest: number, inputs: Float32Array, at: number): void {
  const share = Math.min(1, shareOfLongest);
  inputs[at] = 4 * Math.sqrt(share) - 2;
  inputs[at + 1] = Math.log(Math.max(share, 1 / 256)) + 2;
}

/** Writes the rows that a network's first layer takes: a scene's embedding bags, its numeric features, and a gap. */
export class NetworkInputs {
  private readonly embeddings: Float32Array;

  /** The embeddings are read from `weights` in place. */
  constructor(
    private readonly shape: NetworkShape,
    weights: Float32Array,
  ) {
    this.embeddings = weights.subarray(weightOffsets(shape).embeddingsOffset);
  }

  /** There is a row for each of `gaps` if the network takes a gap length, and otherwise for each scene. */
  rowCount(batch: FeatureBatch, gaps: ArrayLike<number>): number {
    return this.shape.longestGap ? gaps.length : batch.rows;
  }

  /** Writes the rows from `first` to before `end`, `stride` floats apart. */
  write(
    batch: FeatureBatch,
    gaps: ArrayLike<number>,
    [first, end]: [number, number],
    inputs: Float32Array,
    stride: number,
  ): void {
    const { widths, longestGap } = this.shape;
    const width = widths[0]!;
    const rowsPerScene = this.rowCount(batch, gaps) / batch.rows;
    for (let row = first, start = 0; row < end; row++, start += stride) {
      const isSameScene = row > first && row % rowsPerScene !== 0;
      if (isSameScene) inputs.copyWithin(start, start - stride, start - stride + width);
      else this.writeScene(batch, Math.floor(row / rowsPerScene), inputs, start);
      if (longestGap) writeGap(gaps[row]! / longestGap, inputs, start + width - GAP_INPUTS);
    }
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
    inputs.fill(0, start, start + BAG_COUNT * size);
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
