// Checks the manifest in an exported file. No hash protects it, as one does in a model folder, and its sizes decide how
// much memory is taken.
import { type NetworkShape, weightOffsets } from '../layers/network-shape.js';
import { MANIFEST_VERSION, type TwinManifest } from '../model-files/manifest.js';
import { MAX_WINDOW_ROWS, OnnxFileError } from './signature.js';
import { MANIFEST_KEY } from './weight-names.js';

/** For one network. A file holds only the embeddings that were used, so its size does not bound this. */
const MAX_WEIGHTS = 2 ** 26;

const isWithin = (value: number, min: number, max: number): boolean =>
  Number.isInteger(value) && value >= min && value <= max;

function isSoundNetwork(network: { shape?: NetworkShape } | null | undefined): boolean {
  const shape = network?.shape;
  if (!Array.isArray(shape?.widths) || shape.widths.length < 2) return false;
  return (
    [...shape.widths, shape.vectorSize].every((size) => isWithin(size, 1, MAX_WEIGHTS)) &&
    isWithin(shape.vectors, 0, MAX_WEIGHTS) &&
    weightOffsets(shape).length <= MAX_WEIGHTS
  );
}

export function checkManifest(manifest: TwinManifest): void {
  const { version, windowRows, layout, outline, features, tuning, motion, drift, columns } = manifest;
  if (version > MANIFEST_VERSION)
    throw new OnnxFileError(
      `holds a model of version ${version}, and this release reads ${MANIFEST_VERSION}. Upgrade aif.`,
    );
  const isSoundByKey = {
    version: version === MANIFEST_VERSION,
    windowRows: isWithin(windowRows, 1, MAX_WINDOW_ROWS),
    layout,
    outline,
    features,
    tuning,
    motion: motion === null || isSoundNetwork(motion),
    drift: drift === null || isSoundNetwork(drift),
    columns: Array.isArray(columns) && columns.every(isSoundNetwork),
  };
  for (const [key, isSound] of Object.entries(isSoundByKey))
    if (!isSound)
      throw new OnnxFileError(
        `"${key}" in its metadata "${MANIFEST_KEY}" is missing or has been changed. Export the model again.`,
      );
}
