import * as tf from '@tensorflow/tfjs-core';
import type { LayersModel, SymbolicTensor } from '@tensorflow/tfjs-layers';

interface Dense {
  kernel: tf.Tensor;
  bias: tf.Tensor | undefined;
  activation: string;
}

const FUSED_ACTIVATIONS = ['relu', 'linear'];

/** The dense layers from the network's input to `end`, or undefined if any other lies between. */
function chainTo(end: SymbolicTensor): Dense[] | undefined {
  const { sourceLayer: layer, inputs } = end;
  if (layer.getClassName() === 'InputLayer') return [];
  const { activation } = layer.getConfig() as { activation: string };
  if (layer.getClassName() !== 'Dense' || !FUSED_ACTIVATIONS.includes(activation)) return undefined;
  const [kernel, bias] = layer.getWeights();
  const before = chainTo(inputs[0]!);
  return before && [...before, { kernel: kernel!, bias, activation }];
}

function runChain(chain: Dense[], features: tf.Tensor): tf.Tensor {
  return chain.reduce((a, { kernel, bias, activation }) => {
    const inputs = { a, b: tf.reshape(kernel, [1, ...kernel.shape]), ...(bias && { bias }) };
    return tf
      .engine()
      .runKernel(tf._FusedMatMul, inputs, { transposeA: false, transposeB: false, activation });
  }, features);
}

/**
 * Runs batches of rows, and leaves no tensor behind. At a match's batch sizes the Layers API takes longer than the
 * arithmetic, so a sum of dense chains, which is what we train, calls the same kernels directly.
 */
export function runnerOf(network: LayersModel): (features: Float32Array, rows: number) => Float32Array {
  const { sourceLayer, inputs } = network.outputs[0]!;
  const chains = sourceLayer.getClassName() === 'Add' ? inputs.map(chainTo) : [undefined];
  const isPlain = chains.every((chain) => chain !== undefined);
  const apply = (features: Float32Array, rows: number): tf.Tensor => {
    const width = features.length / rows;
    if (!isPlain) return network.apply(tf.tensor2d(features, [rows, width])) as tf.Tensor;
    const batch = tf.tensor3d(features, [1, rows, width]);
    return chains.map((chain) => runChain(chain, batch)).reduce((sum, each) => tf.add(sum, each));
  };
  return (features, rows) => {
    if (rows === 0) return new Float32Array(0);
    // The values are read outside `tidy`, which would walk through each of them in search of tensors.
    const outputs = tf.tidy(() => apply(features, rows));
    const values = outputs.dataSync<'float32'>();
    outputs.dispose();
    return values;
  };
}
