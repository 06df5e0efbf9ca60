// The names under which an exported file stores a model. The graph computes from these tensors, and the JavaScript
// predictor reads the same ones back, so one file serves both.
import type { NetworkName } from '../model-files/manifest.js';

/** The key of the metadata that holds the model's manifest. */
export const MANIFEST_KEY = 'aif.twin';

/** `gapKernel` is the part of the first layer's kernel that takes the gap length. */
export function layerTensorName(
  network: NetworkName,
  layer: number,
  part: 'kernel' | 'gapKernel' | 'bias',
): string {
  return `${network}.${layer}.${part}`;
}

/**
 * Most embeddings were never used in training, and are zero. `embeddings` holds one row of zeros and then the others,
 * and `embeddingRows` has each token's row in it.
 */
export function embeddingTensorName(network: NetworkName, part: 'embeddings' | 'embeddingRows'): string {
  return `${network}.${part}`;
}
