// Opens a model folder. TensorFlow.js is loaded only for a backend that may need it, since it costs a process time and memory.
import { InputError, openModel, type Resource, type StoredModel } from '../../../aif/sdk/index.js';
import type { AiName } from '../../game/columns.js';
import type { Layout } from '../../game/layout.generated.js';
import type { BackendChoice } from '../layers/backend.js';
import { createPredictors } from '../layers/create-predictors.js';
import { findVersion1 } from '../migrations/version-1.js';
import { fromVersion2 } from '../migrations/version-2.js';
import { NETWORKS_BY_AIM } from '../networks-by-aim.js';
import type { Predictors } from '../predictor.js';
import {
  MANIFEST_FILE,
  MANIFEST_VERSION,
  type TwinManifest,
  weightsFile,
  type WeightsName,
  weightsNames,
} from './manifest.js';
import { checkFit, hasPart, readFloats, readModelPart } from './model-part.js';

export interface TwinModel {
  /** The hash of the model's files. */
  version: string;
  layout: Layout;
  /** What training measured, for the classic methods and for writing scenes. Step models of version 1 have none. */
  measured?: Pick<TwinManifest, 'outline' | 'windowRows' | 'tuning' | 'motion' | 'audit' | 'fingerprints'>;
  /** The manifest and the weights. Step models of version 1 have none. */
  stored?: StoredNetworks;
  /** Reads the weights of these AI AIMs, and builds their predictors. */
  load(
    names: readonly AiName[],
    backend: BackendChoice,
    onBackend?: (name: string) => void,
  ): Promise<Predictors>;
}

export interface ModelOptions {
  /** The game's layout. A model that was trained for another is refused. */
  layout?: Layout;
  /** Whether a game server will use the model. A model of version 1 has separate networks for that. */
  isForServer?: boolean;
}

/** A manifest in the current format, and a reader for each network's weights. */
export interface StoredNetworks {
  manifest: TwinManifest;
  read(name: WeightsName): Promise<Float32Array>;
}

function toTwinModel(version: string, stored: StoredNetworks): TwinModel {
  const { manifest } = stored;
  return {
    version,
    layout: manifest.layout,
    measured: manifest,
    stored,
    async load(names, backend, onBackend) {
      const networks = names.flatMap((name) => NETWORKS_BY_AIM[name].names);
      const weights = await Promise.all(
        weightsNames(manifest, networks).map(async (name) => [name, await stored.read(name)] as const),
      );
      if (backend === 'wasm') {
        onBackend?.(backend);
        return createPredictors(manifest, Object.fromEntries(weights));
      }
      const { selectBackend } = await import('../layers/backend.js');
      const { loadNetworks } = await import('../layers/load-networks.js');
      const selected = await selectBackend(backend);
      onBackend?.(selected.name);
      return loadNetworks(manifest, Object.fromEntries(weights));
    },
  };
}

async function findModel(folder: Resource, stored: StoredModel, options: ModelOptions): Promise<TwinModel> {
  const version1 = await findVersion1(folder, stored, options);
  if (version1) return 'manifest' in version1 ? toTwinModel(stored.hash, version1) : version1;
  if (!hasPart(folder, stored, MANIFEST_FILE))
    throw new InputError(
      `${folder.name}: the model holds no twin, since its game declares nothing to predict. It serves "aif audit" alone.`,
    );
  const read = await readModelPart<TwinManifest>(stored, MANIFEST_FILE, 'aif-twin', MANIFEST_VERSION);
  const manifest = read.version === 2 ? fromVersion2(read) : read;
  return toTwinModel(stored.hash, { manifest, read: (network) => readFloats(stored, weightsFile(network)) });
}

export async function openTwinModel(folder: Resource, options: ModelOptions = {}): Promise<TwinModel> {
  const model = await findModel(folder, await openModel(folder), options);
  if (options.layout) checkFit(folder, model.layout, options.layout);
  return model;
}
