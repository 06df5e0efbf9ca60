// The inputs, outputs and metadata of an ONNX file. `aif export` writes this signature, and `--swap` reads it.
// docs/engines.md describes it for users.
import type { ColumnSpec } from '../../game/columns.js';
import type { Layout } from '../../game/layout.generated.js';

export const METADATA_KEY = 'aif';
/** Raise it when the meaning of a tensor or of a key changes. */
export const METADATA_VERSION = 1;

/** Far more than any model reads. It bounds the memory that a file can ask for. */
export const MAX_WINDOW_ROWS = 1024;

export const INPUT_NAMES = ['rows', 'nearest', 'origin', 'gaps', 'inputs'] as const;
export const OUTPUT_NAMES = ['position', 'radius', 'columns'] as const;
export type InputName = (typeof INPUT_NAMES)[number];
export type OutputName = (typeof OUTPUT_NAMES)[number];

/** What a caller needs in order to fill an ONNX file's inputs, and to read its outputs. */
export interface OnnxMetadata {
  format: 'aif-onnx';
  version: number;
  /** The version of the model that was exported. */
  model: string;
  /** The game's columns, as in recording.json. */
  layout: Layout;
  /** The columns in the order of the tensors. A category's value is its index in `categories`. */
  columns: { name: string; kind: ColumnSpec['kind']; categories?: string[] }[];
  /** The point that the input `origin` is measured from. It is zero unless the map lies far from zero. */
  centre: number[];
  /** How many rows each player has in the input `rows`. */
  windowRows: number;
  /** How many rows each player has in the input `nearest`. */
  nearestRows: number;
  /** A player whose last row is older than this is nobody's nearest. */
  nearestWithinTicks: number;
  /** A row that comes longer than this after the one before starts a new window. */
  maxSilenceTicks: number;
  /** The longest gap that the model was trained on. */
  longestGapTicks: number;
}

/** An ONNX file that cannot be used. The message does not name the file, which the caller adds. */
export class OnnxFileError extends Error {}

/** Reads the JSON under a key of a file's metadata. Undefined if there is no such key. */
export function readEntry(entries: { key: string; value: string }[], key: string): unknown {
  const text = entries.find((entry) => entry.key === key)?.value;
  try {
    return text === undefined ? undefined : JSON.parse(text);
  } catch (cause) {
    throw new OnnxFileError(`its metadata "${key}" is not JSON: ${(cause as Error).message}.`, { cause });
  }
}

/** Takes a model's `metadataProps`. Undefined if the file has none of our metadata. */
export function readMetadata(entries: { key: string; value: string }[]): OnnxMetadata | undefined {
  const metadata = readEntry(entries, METADATA_KEY) as OnnxMetadata | null | undefined;
  if (metadata === undefined) return undefined;
  if (metadata?.format !== 'aif-onnx' || !Number.isInteger(metadata.version))
    throw new OnnxFileError(`its metadata "${METADATA_KEY}" must have "format": "aif-onnx" and a "version".`);
  if (metadata.version <= METADATA_VERSION) return metadata;
  throw new OnnxFileError(
    `its metadata has version ${metadata.version}, and this release reads ${METADATA_VERSION}. Upgrade aif.`,
  );
}
