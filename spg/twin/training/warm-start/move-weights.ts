// New categories shift the rows of the embedding tables and the outputs of the column networks. This moves a trained
// network's weights to their new places, so that it answers as before for every category that it knew.
import type { AiName } from '../../../game/columns.js';
import { EgoScene } from '../../features/ego-scene.js';
import type { FeatureSet } from '../../features/model-features.js';
import { tokenFeatures, UNKNOWN_KEY } from '../../features/tokens.js';
import type { RowFormat } from '../../history/row-format.js';
import { outputCountFor } from '../../layers/column-head.js';
import { learnedColumns } from '../../layers/column-network.js';
import { type NetworkShape, weightOffsets } from '../../layers/network-shape.js';

/** How a network reads a game's rows. */
export interface Encoding {
  format: RowFormat;
  features: FeatureSet;
}

/** For each token by name, the embedding row of each of its values by key. */
function embeddingRows({ format, features }: Encoding): Map<string, Map<string, number>> {
  const tokens = [...tokenFeatures(new EgoScene(format, features.view))];
  let firstRow = 0;
  return new Map(
    features.tables.map(({ name, rows }) => {
      const { size, keyOf } = tokens.find((token) => token.name === name)!;
      const byKey = new Map<string, number>();
      for (let index = 0; index < size; index++) byKey.set(keyOf(index), firstRow + (index % rows));
      firstRow += rows;
      return [name, byKey];
    }),
  );
}

/**
 * Pairs each new embedding row with the earlier one that it starts from. A new category starts as the unknown one,
 * which training taught the networks to handle, and its crosses start at zero.
 */
export function embeddingMoves(from: Encoding, to: Encoding): [to: number, from: number][] {
  const earlier = embeddingRows(from);
  return [...embeddingRows(to)].flatMap(([name, byKey]) =>
    [...byKey].flatMap(([key, row]): [number, number][] => {
      const source = earlier.get(name)?.get(key) ?? earlier.get(name)?.get(UNKNOWN_KEY);
      return source === undefined ? [] : [[row, source]];
    }),
  );
}

/** For each output of a column network, the earlier one that it starts from. A new category takes the rarest one's. */
export function outputSources(from: RowFormat, to: RowFormat, aim: AiName): number[] {
  let offset = 0;
  return learnedColumns(to, aim).flatMap((spec) => {
    const first = offset;
    const earlierCount = outputCountFor(spec, from.profile.vocabularies);
    offset += earlierCount;
    const length = outputCountFor(spec, to.profile.vocabularies);
    return Array.from({ length }, (_, at) => first + Math.min(at, earlierCount - 1));
  });
}

/** The shapes may differ only in their outputs and their number of embeddings. */
export function moveWeights(
  weights: Float32Array,
  [from, to]: [NetworkShape, NetworkShape],
  embeddings: [to: number, from: number][],
  outputs: number[],
): Float32Array {
  const source = weightOffsets(from);
  const target = weightOffsets(to);
  const moved = new Float32Array(target.length);
  const { kernel, inputs, outputs: earlierWidth } = source.layers.at(-1)!;
  moved.set(weights.subarray(0, kernel));
  // The biases follow the kernel, as one more row of it.
  for (let row = 0; row <= inputs; row++)
    outputs.forEach((output, at) => {
      moved[kernel + row * outputs.length + at] = weights[kernel + row * earlierWidth + output]!;
    });

  const size = to.vectorSize;
  const lengths = new Float64Array(to.vectors);
  for (const [toRow, fromRow] of embeddings) {
    if (toRow >= to.vectors || fromRow >= from.vectors) continue;
    const start = source.embeddingsOffset + fromRow * size;
    const vector = weights.subarray(start, start + size);
    // Where values come to share a row, the longest embedding is kept, since that was trained most.
    const length = Math.hypot(...vector);
    if (length <= lengths[toRow]!) continue;
    lengths[toRow] = length;
    moved.set(vector, target.embeddingsOffset + toRow * size);
  }
  return moved;
}
