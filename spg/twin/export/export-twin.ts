import { mkdir } from 'node:fs/promises';
import { dirname } from 'node:path';
import { InputError } from '../../../aif/sdk/index.js';
import { describeFileError, openResource, type OutputKind, writeOutput } from '../../../aif/sdk/tools.js';
import type { Weights } from '../layers/create-predictors.js';
import { networkNames } from '../model-files/manifest.js';
import { openTwinModel } from '../model-files/model.js';
import type { OnnxMetadata } from './signature.js';
import { writeSmallTwin } from './small-twin.js';
import { type TrainedTwin, writeTwin } from './write-twin.js';

export interface ExportOptions {
  /** A model folder. */
  model: string;
  /** The ONNX file to write. */
  out: string;
  /** Predicts only the position and the radius, from a file of under 2 MB. */
  small?: boolean;
}

/** What `aif export --json` prints. */
export interface ExportResult {
  /** The file that was written. */
  file: string;
  /** Its size. */
  bytes: number;
  /** What the file's metadata holds under the key `aif`. */
  metadata: OnnxMetadata;
}

/** An ONNX file starts with its field 1, the version of the format. */
const ONNX_FILE: OutputKind = {
  name: 'an ONNX file',
  option: '--out',
  matches: (head) => head.startsWith('\x08'),
};

export async function readModel(folder: string): Promise<TrainedTwin> {
  // Only a game server is given a model that has no stored networks.
  const { version, stored } = await openTwinModel(await openResource(folder));
  const weights: Weights = {};
  for (const network of networkNames(stored!.manifest)) weights[network] = await stored!.read(network);
  return { version, manifest: stored!.manifest, weights };
}

async function save(path: string, bytes: Uint8Array): Promise<void> {
  await mkdir(dirname(path), { recursive: true });
  await writeOutput(path, ONNX_FILE, bytes);
}

/** Writes a model's twin as one ONNX file. An earlier file is replaced only once the new one is complete. */
export async function exportTwin({ model, out, small }: ExportOptions): Promise<ExportResult> {
  if (!/\.onnx$/i.test(out))
    throw new InputError(`${out}: is no name for an ONNX file. Give --out a file that ends in .onnx.`);
  const twin = await readModel(model);
  if (small && !twin.manifest.motion)
    throw new InputError(
      `${model}: its game has no position column, so --small would leave nothing to predict.`,
    );
  const { bytes, metadata } = small ? writeSmallTwin(twin) : writeTwin(twin);
  await save(out, bytes).catch((error: unknown) => {
    if (error instanceof InputError) throw error;
    throw new InputError(`${out}: cannot be written: ${describeFileError(error)}. Give --out another path.`);
  });
  return { file: out, bytes: bytes.length, metadata };
}
