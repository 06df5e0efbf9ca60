import { AI_NAMES } from '../../game/columns.js';
import { sharedExtractor } from '../features/shared-extractor.js';
import { type NetworkName, storedShape, type TwinManifest } from '../model-files/manifest.js';
import { NETWORKS_BY_AIM } from '../networks-by-aim.js';
import type { Predictors } from '../predictor.js';
import type { ForwardPass, LoadedModel } from './ai-networks.js';
import type { NetworkShape } from './network-shape.js';
import { SimdNetwork } from './simd-network.js';

export type Weights = Partial<Record<NetworkName, Float32Array>>;

/** Builds the networks that `weights` holds, and each AI AIM's predictor. By default it needs no TensorFlow.js. */
export function createPredictors(
  manifest: TwinManifest,
  weights: Weights,
  NetworkClass: new (
    shape: NetworkShape,
    weights: Float32Array,
    usualNumbers: Float64Array,
  ) => ForwardPass = SimdNetwork,
): Predictors {
  const model: LoadedModel = { manifest, extractor: sharedExtractor(manifest), networks: {} };
  for (const name of Object.keys(weights) as NetworkName[])
    model.networks[name] = new NetworkClass(
      storedShape(manifest, name)!,
      weights[name]!,
      model.extractor.numbersAtZero,
    );

  const byName: Predictors['byName'] = {};
  for (const name of AI_NAMES) byName[name] = NETWORKS_BY_AIM[name].createPredictor(model);
  return { byName, close: () => Object.values(model.networks).forEach((network) => network.dispose?.()) };
}
