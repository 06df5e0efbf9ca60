import type { FeatureBatch } from '../features/extractor.js';
import { BAG_COUNT, bagOf, embeddingRowOf } from '../features/tokens.js';
import { GAP_INPUTS, type NetworkShape } from './network-shape.js';

/** Encodes a gap, given as a share of the longest, as two inputs that lie around zero like the other features. */
export function writeGap(shareOfLongest: number, inputs: Float32Array, at: number): void {
  const share = Math.min(1, shareOfLongest);
  inputs[at] = 4 * Math.sqrt(share) - 2;
  inputs[at + 1] = Math.log(Math.max(share, 1 / 256)) + 2;
}

/** There is a row for each of `gaps` if the network takes a gap length, and otherwise for each scene. */
export function inputRowCount(
  { longestGap }: NetworkShape,
  batch: FeatureBatch,
  gaps: ArrayLike<number>,
): number {
  return longestGap ? gaps.length : batch.rows;
}

/** Adds the embedding that starts at the index `from` of the embeddings to the inputs from the index `to` on. */
export type AddEmbedding = (to: number, from: number) => void;

/** Writes the rows that a network's first layer takes: a scene's embedding bags, its numeric features, and a gap. */
export class NetworkInputs {
  constructor(
    private readonly shape: NetworkShape,
    private readonly inputs: Float32Array,
    /** The floats from one row to the next. */
    private readonly stride: number,
    private readonly addEmbedding: AddEmbedding,
  ) {}

  /** Writes the rows from `first` to before `end`, at the start of the inputs. */
  write(batch: FeatureBatch, gaps: ArrayLike<number>, first: number, end: number): void {
    const { inputs, stride } = this;
    const { widths, longestGap } = this.shape;
    const width = widths[0]!;
    const rowsPerScene = inputRowCount(this.shape, batch, gaps) / batch.rows;
    for (let row = first, start = 0; row < end; row++, start += stride) {
      const isSameScene = row > first && row % rowsPerScene !== 0;
      if (isSameScene) inputs.copyWithin(start, start - stride, start - stride + width);
      else this.writeScene(batch, Math.floor(row / rowsPerScene), start);
      if (longestGap) writeGap(gaps[row]! / longestGap, inputs, start + width - GAP_INPUTS);
    }
  }

  /** Writes a row without its gap, from the index `start` on. */
  writeScene({ rows, numbers, tokens }: FeatureBatch, scene: number, start: number): void {
    const { inputs } = this;
    const { vectors, vectorSize: size } = this.shape;
    const numberCount = numbers.length / rows;
    const tokenCount = tokens.length / rows;
    inputs.fill(0, start, start + BAG_COUNT * size);
    inputs.set(numbers.subarray(scene * numberCount, (scene + 1) * numberCount), start + BAG_COUNT * size);
    for (let each = scene * tokenCount; each < (scene + 1) * tokenCount; each++) {
      const token = tokens[each]! | 0;
      const vector = embeddingRowOf(token);
      if (token >= 0 && vector < vectors) this.addEmbedding(start + bagOf(token) * size, vector * size);
    }
  }
}
