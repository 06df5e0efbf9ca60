import * as tf from '@tensorflow/tfjs-core';
import type { TwinManifest } from '../model-files/manifest.js';
import type { Predictors } from '../predictor.js';
import { createPredictors, type Weights } from './create-predictors.js';
import { Network } from './network.js';
import { SimdNetwork } from './simd-network.js';

/** Builds a model's predictors for the backend that has been selected. On wasm, our own kernel is the faster. */
export function loadNetworks(manifest: TwinManifest, weights: Weights): Predictors {
  return createPredictors(manifest, weights, tf.getBackend() === 'tensorflow' ? Network : SimdNetwork);
}
