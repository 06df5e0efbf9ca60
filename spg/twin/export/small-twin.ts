import { embeddingsOf } from './embeddings.js';
import { type OnnxFile, type TrainedTwin, writeTwin } from './write-twin.js';

export const SMALL_FILE_BYTES = 2_000_000;

/**
 * Writes the motion network alone, in under `maxBytes` if its layers allow that. Embeddings start at zero and grow with
 * their use in training, so the shortest are dropped first.
 */
export function writeSmallTwin(twin: TrainedTwin, maxBytes = SMALL_FILE_BYTES): OnnxFile {
  const manifest = { ...twin.manifest, drift: null, columns: [] };
  const weights = twin.weights.motion!.slice();
  const small = { version: twin.version, manifest, weights: { motion: weights } };
  const whole = writeTwin(small);
  let excessBytes = whole.bytes.length - maxBytes;
  if (excessBytes < 0) return whole;
  const shortestFirst = embeddingsOf({ shape: manifest.motion!.shape, weights })
    .filter(({ squaredLength }) => squaredLength > 0)
    .sort((a, b) => a.squaredLength - b.squaredLength);
  for (const { values } of shortestFirst) {
    if (excessBytes < 0) break;
    values.fill(0);
    excessBytes -= values.byteLength;
  }
  return writeTwin(small);
}
