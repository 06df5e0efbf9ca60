import { RowFormat } from '../history/row-format.js';
import type { Weights } from '../layers/create-predictors.js';
import { isLearned, type NetworkName, storedShape, type TwinManifest } from '../model-files/manifest.js';
import { columnsGraph } from './columns-graph.js';
import { Graph } from './graph.js';
import { describeModel } from './metadata.js';
import { motionGraph } from './motion-graph.js';
import { networkGraph } from './network-graph.js';
import { SceneGraph } from './scene-graph.js';
import { serialise } from './serialise.js';
import { METADATA_KEY, type OnnxMetadata } from './signature.js';
import type { Tensor } from './tensor.js';
import { vectorise } from './vectorise.js';
import { MANIFEST_KEY } from './weight-names.js';

export interface TrainedTwin {
  version: string;
  manifest: TwinManifest;
  weights: Weights;
}

export interface OnnxFile {
  bytes: Uint8Array;
  metadata: OnnxMetadata;
}

/** Leaves out the networks that no prediction uses, and the fingerprints of the training data. */
function inferenceManifest(manifest: TwinManifest): TwinManifest {
  const { drift } = manifest;
  const drifting = drift?.columns.filter(isLearned).map(({ name }) => name) ?? [];
  return {
    ...manifest,
    drift: drifting.length > 0 ? drift : null,
    columns: manifest.columns.filter(({ columns }) =>
      columns.some((column) => isLearned(column) && !drifting.includes(column.name)),
    ),
    audit: undefined,
    fingerprints: null,
  };
}

/** Writes a twin as one ONNX file, with the signature of signature.ts. */
export function writeTwin({ version, weights, ...twin }: TrainedTwin): OnnxFile {
  const manifest = inferenceManifest(twin.manifest);
  const format = new RowFormat(manifest.layout, manifest.outline);
  const metadata = describeModel(version, format, manifest);
  const graph = new Graph();
  const scene = new SceneGraph(graph, format, manifest, metadata);

  const networks = new Map<NetworkName, Tensor>();
  function outputsOf(name: NetworkName): Tensor {
    if (!networks.has(name))
      networks.set(
        name,
        networkGraph(scene, { name, shape: storedShape(manifest, name)!, weights: weights[name]! }),
      );
    return networks.get(name)!;
  }
  function outputStacked(name: string, values: Tensor[]): void {
    const parts = values.map((value) => value.unsqueeze(2));
    graph.output(name, graph.concat(parts, 2), ['players', 'gaps', values.length]);
  }

  const motion = manifest.motion && motionGraph(scene, manifest, outputsOf('motion'));
  if (motion) {
    outputStacked('position', motion.position);
    graph.output('radius', motion.radius, ['players', 'gaps']);
  }
  outputStacked('columns', columnsGraph(scene, manifest, outputsOf, motion?.position ?? []));
  const entries = { [METADATA_KEY]: JSON.stringify(metadata), [MANIFEST_KEY]: JSON.stringify(manifest) };
  return { bytes: serialise(vectorise(graph), 'twin', entries), metadata };
}
