import { AI_NAMES } from '../../game/columns.js';
import { auditModels } from '../audit/audit-models.js';
import { sharedExtractor } from '../features/shared-extractor.js';
import {
  auditCopyOf,
  type NetworkName,
  networkNames,
  storedShape,
  type TwinManifest,
  type WeightsName,
} from '../model-files/manifest.js';
import { NETWORKS_BY_AIM } from '../networks-by-aim.js';
import type { Predictors } from '../predictor.js';
import type { ForwardPass, LoadedModel } from './ai-networks.js';
import type { NetworkShape } from './network-shape.js';
import { SimdNetwork } from './simd-network.js';

export type Weights = Partial<Record<WeightsName, Float32Array>>;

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
  const extractor = sharedExtractor(manifest);
  const built: ForwardPass[] = [];
  function build(name: NetworkName, values: Float32Array | undefined): ForwardPass | undefined {
    if (!values) return undefined;
    built.push(new NetworkClass(storedShape(manifest, name)!, values, extractor.numbersAtZero));
    return built.at(-1);
  }

  // Only the copies are kept for later, so that the forecast's weights can be freed.
  const copies = new Map(networkNames(manifest).map((name) => [name, weights[auditCopyOf(name)]]));
  const forAudit = auditModels(manifest, extractor, (name) => build(name, copies.get(name)));
  const model: LoadedModel = { manifest, extractor, networks: {}, forAudit };
  for (const name of networkNames(manifest)) model.networks[name] = build(name, weights[name]);

  const byName: Predictors['byName'] = {};
  for (const name of AI_NAMES) byName[name] = NETWORKS_BY_AIM[name].createPredictor(model);
  return { byName, close: () => built.forEach((network) => network.dispose?.()) };
}
