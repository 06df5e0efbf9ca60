import { AI_NAMES } from '../../game/columns.js';
import { sharedExtractor } from '../features/shared-extractor.js';
import { type NetworkName, storedShape, type TwinManifest } from '../model-files/manifest.js';
import { NETWORKS_BY_AIM } from '../networks-by-aim.js';
import type { Predictors } from '../predictor.js';
import type { LoadedModel } from './ai-networks.js';
import { Network } from './network.js';

export type Weights = Partial<Record<NetworkName, Float32Array>>;

/** Builds the networks that `weights` holds, on the backend that has been selected, and each AI AIM's predictor. */
export function loadNetworks(manifest: TwinManifest, weights: Weights): Predictors {
  const model: LoadedModel = { manifest, extractor: sharedExtractor(manifest), networks: {} };
  for (const name of Object.keys(weights) as NetworkName[])
    model.networks[name] = new Network(storedShape(manifest, name)!, weights[name]!);

  const byName: Predictors['byName'] = {};
  for (const name of AI_NAMES) byName[name] = NETWORKS_BY_AIM[name].createPredictor(model);
  return { byName, close: () => Object.values(model.networks).forEach((network) => network.dispose()) };
}
