import * as tf from '@tensorflow/tfjs-core';
import {
  initializers,
  input,
  layers,
  type LayersModel,
  loadLayersModel,
  model,
  type SymbolicTensor,
} from '@tensorflow/tfjs-layers';
import type { StoredModel } from '../../aif/sdk/index.js';
import type { ModelFiles } from '../../aif/sdk/tools.js';

export interface NetworkShape {
  featureCount: number;
  hidden: number[];
  outputCount: number;
}

/**
 * Dense layers beside a linear path. Both end in zeros, so an untrained network outputs nothing, and every task
 * takes that to mean its classic method.
 */
export function createNetwork(
  { featureCount, hidden, outputCount }: NetworkShape,
  seed: number,
): LayersModel {
  const features = input({ shape: [featureCount], name: 'features' });
  let deep = features;
  hidden.forEach((units, at) => {
    const kernelInitializer = initializers.heUniform({ seed: seed * 16 + at + 1 });
    deep = layers
      .dense({ name: `hidden${at}`, units, activation: 'relu', kernelInitializer })
      .apply(deep) as SymbolicTensor;
  });
  const end = (name: string, from: SymbolicTensor, useBias: boolean): SymbolicTensor =>
    layers
      .dense({ name, units: outputCount, useBias, kernelInitializer: 'zeros' })
      .apply(from) as SymbolicTensor;
  const outputs = layers
    .add({ name: 'sum' })
    .apply([end('deep', deep, true), end('linear', features, false)]);
  return model({ name: 'twin', inputs: features, outputs: outputs as SymbolicTensor });
}

/** The network in TensorFlow.js's own Layers format, as NAME.json and NAME.bin, which any backend loads. */
export async function networkFiles(name: string, network: LayersModel): Promise<ModelFiles> {
  const files: ModelFiles = {};
  await network.save(
    tf.io.withSaveHandler((artifacts) => {
      const { modelTopology, format, weightSpecs: weights, weightData } = artifacts;
      const weightsManifest = [{ paths: [`${name}.bin`], weights }];
      files[`${name}.json`] = JSON.stringify({ format, modelTopology, weightsManifest });
      files[`${name}.bin`] = new Uint8Array(tf.io.CompositeArrayBuffer.join(weightData));
      return Promise.resolve({ modelArtifactsInfo: tf.io.getModelArtifactsInfoForJSON(artifacts) });
    }),
  );
  return files;
}

/** Loads through Storage, since `file://` needs tfjs-node and a worker has no path to the model anyway. */
export async function loadNetwork(stored: StoredModel, name: string): Promise<LayersModel> {
  const json = JSON.parse(Buffer.from(await stored.read(`${name}.json`)).toString()) as tf.io.ModelJSON;
  const weightData = Uint8Array.from(await stored.read(`${name}.bin`)).buffer;
  const weightSpecs = tf.io.getWeightSpecs(json.weightsManifest);
  return loadLayersModel(tf.io.fromMemory({ modelTopology: json.modelTopology, weightSpecs, weightData }));
}
