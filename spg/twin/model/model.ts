// Opens a model folder. TensorFlow.js is loaded only with the weights, since it costs a process time and memory.
import { InputError, openModel, type Resource, type StoredModel } from '../../../aif/sdk/index.js';
import type { AiName } from '../../game/columns.js';
import type { Layout } from '../../game/layout.generated.js';
import { findVersion1 } from '../migrations/version-1.js';
import { fromVersion2 } from '../migrations/version-2.js';
import type { BackendChoice } from '../network/backend.js';
import type { Predictors } from '../predictor.js';
import {
  MANIFEST_FILE,
  MANIFEST_VERSION,
  type NetworkName,
  type TwinManifest,
  weightsFile,
} from './manifest.js';
import { checkFit, hasPart, readFloats, readModelPart } from './model-part.js';

export interface TwinModel {
  version: string;
  layout: Layout;
  /** What training measured, which the classic methods and the scenes go by. */
  measured?: Pick<TwinManifest, 'outline' | 'windowRows' | 'tuning' | 'motion' | 'fingerprints'>;
  load(
    names: readonly AiName[],
    backend: BackendChoice,
    onBackend?: (name: string) => void,
  ): Promise<Predictors>;
}

export interface ModelOptions {
  /** The game's. A model that was trained for another is refused. */
  layout?: Layout;
  /** Whether it is to stand in for a game server's missing input, tick by tick. */
  isForServer?: boolean;
}

/** A manifest of the present version, and the way to its weights. */
export interface StoredNetworks {
  manifest: TwinManifest;
  read(network: NetworkName): Promise<Float32Array>;
}

function modelOf(version: string, stored: StoredNetworks): TwinModel {
  const { manifest } = stored;
  const { layout, motion, drift, columns } = manifest;
  return {
    version,
    layout,
    measured: manifest,
    async load(names, backend, onBackend) {
      const networks = [
        ...(motion && names.includes('pe-ai') ? (['motion'] as const) : []),
        ...(drift && names.includes('gse-ai') ? (['drift'] as const) : []),
        ...columns.map(({ owner }) => owner).filter((owner) => names.includes(owner)),
      ];
      const weights = await Promise.all(
        networks.map(async (name) => [name, await stored.read(name)] as const),
      );
      const { selectBackend } = await import('../network/backend.js');
      const { loadNetworks } = await import('../network/load-networks.js');
      const selected = await selectBackend(backend);
      onBackend?.(selected.name);
      return loadNetworks(manifest, Object.fromEntries(weights));
    },
  };
}

async function findModel(folder: Resource, stored: StoredModel, options: ModelOptions): Promise<TwinModel> {
  const earlier = await findVersion1(folder, stored, options);
  if (earlier) return 'manifest' in earlier ? modelOf(stored.hash, earlier) : earlier;
  if (!hasPart(folder, stored, MANIFEST_FILE))
    throw new InputError(
      `${folder.name}: the model holds no twin, since its game declares nothing to predict. It serves "aif audit" alone.`,
    );
  const read = await readModelPart<TwinManifest>(stored, MANIFEST_FILE, 'aif-twin', MANIFEST_VERSION);
  const manifest = read.version === 2 ? fromVersion2(read) : read;
  return modelOf(stored.hash, { manifest, read: (network) => readFloats(stored, weightsFile(network)) });
}

export async function openTwinModel(folder: Resource, options: ModelOptions = {}): Promise<TwinModel> {
  const model = await findModel(folder, await openModel(folder), options);
  if (options.layout) checkFit(folder, model.layout, options.layout);
  return model;
}
