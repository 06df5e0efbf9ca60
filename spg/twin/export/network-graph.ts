// The graph of a network in layers/network.ts.
import { BAG_COUNT } from '../features/tokens.js';
import { GAP_INPUTS, type NetworkShape, weightOffsets } from '../layers/network-shape.js';
import type { NetworkName } from '../model-files/manifest.js';
import { embeddingsOf } from './embeddings.js';
import type { SceneGraph } from './scene-graph.js';
import type { Tensor } from './tensor.js';
import { embeddingTensorName, layerTensorName } from './weight-names.js';

export interface StoredNetwork {
  name: NetworkName;
  shape: NetworkShape;
  weights: Float32Array;
}

/** The sum of each bag's embeddings: [players, bags × vector size]. */
function embeddingBags({ graph, tokens, features }: SceneGraph, network: StoredNetwork): Tensor {
  const { vectors, vectorSize } = network.shape;
  const used = embeddingsOf(network).filter(({ squaredLength }) => squaredLength > 0);
  const embeddings = new Float32Array((used.length + 1) * vectorSize);
  // The last entry is for an absent token.
  const rows = new Int32Array(vectors + 1);
  for (const [at, { index, values }] of used.entries()) {
    embeddings.set(values, (at + 1) * vectorSize);
    rows[index] = at + 1;
  }
  const row = graph
    .initializer(embeddingTensorName(network.name, 'embeddingRows'), rows, [rows.length])
    .gather(tokens!.isIndexBelow(vectors).select(tokens!, vectors));
  const selected = graph
    .initializer(embeddingTensorName(network.name, 'embeddings'), embeddings, [used.length + 1, vectorSize])
    .gather(row);
  const isInBag = [...Array(BAG_COUNT).keys()].flatMap((bag) =>
    features.tokens.map((token) => Number(token.bag === bag)),
  );
  const membership = graph.floats(isInBag, [BAG_COUNT, features.tokens.length]);
  return membership.apply('MatMul', [selected]).reshape([-1, BAG_COUNT * vectorSize]);
}

function firstInputs(scene: SceneGraph, network: StoredNetwork): Tensor {
  const { graph, numbers } = scene;
  if (network.shape.vectors > 0) return graph.concat([embeddingBags(scene, network), numbers], 1);
  return graph.node('Pad', [numbers, graph.integers([0, BAG_COUNT * network.shape.vectorSize, 0, 0])]);
}

/** The two inputs that encode a gap length: [players, gaps, 2]. */
function gapTensor({ graph, gaps }: SceneGraph, longestGap: number): Tensor {
  const share = gaps.div(longestGap).min(1).unsqueeze(2);
  return graph.concat(
    [
      share.apply('Sqrt').mul(4).sub(2),
      share
        .max(1 / 256)
        .apply('Log')
        .add(2),
    ],
    2,
  );
}

/** A network's outputs: [players, gaps, outputs] if it takes a gap length, and otherwise [players, outputs]. */
export function networkGraph(scene: SceneGraph, network: StoredNetwork): Tensor {
  const { name, shape, weights } = network;
  let values = firstInputs(scene, network);
  for (const [at, { kernel, bias, outputs }] of weightOffsets(shape).layers.entries()) {
    const matrix = (part: 'kernel' | 'gapKernel', start: number, end: number): Tensor =>
      scene.graph.initializer(layerTensorName(name, at, part), weights.subarray(start, end), [
        (end - start) / outputs,
        outputs,
      ]);
    const gapKernel = at === 0 && shape.longestGap ? bias - GAP_INPUTS * outputs : bias;
    const biases = weights.subarray(bias, bias + outputs);
    values = (at === 0 ? values : values.apply('Relu'))
      .apply('MatMul', [matrix('kernel', kernel, gapKernel)])
      .add(scene.graph.initializer(layerTensorName(name, at, 'bias'), biases, [outputs]));
    if (gapKernel === bias) continue;
    const ofGaps = gapTensor(scene, shape.longestGap!).apply('MatMul', [
      matrix('gapKernel', gapKernel, bias),
    ]);
    values = values.unsqueeze(1).add(ofGaps);
  }
  return values;
}
