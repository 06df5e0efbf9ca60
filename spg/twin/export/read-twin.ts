import { fromBinary } from '@bufbuild/protobuf';
import { type ModelProto, ModelProtoSchema } from 'onnx-buf';
import type { Weights } from '../layers/create-predictors.js';
import { GAP_INPUTS, type NetworkShape, weightOffsets } from '../layers/network-shape.js';
import { type NetworkName, networkNames, storedShape, type TwinManifest } from '../model-files/manifest.js';
import { checkManifest } from './check-manifest.js';
import { OnnxFileError, type OnnxMetadata, readEntry, readMetadata } from './signature.js';
import { embeddingTensorName, layerTensorName, MANIFEST_KEY } from './weight-names.js';

export interface ExportedTwin {
  metadata: OnnxMetadata;
  manifest: TwinManifest;
  weights: Weights;
}

const VALUE_BYTES = 4;

export function parseOnnx(bytes: Uint8Array): ModelProto {
  try {
    const model = fromBinary(ModelProtoSchema, bytes);
    if (model.graph) return model;
  } catch (cause) {
    throw new OnnxFileError('is not an ONNX file, or is cut short.', { cause });
  }
  throw new OnnxFileError('is not an ONNX file, or is cut short.');
}

function readWeights(model: ModelProto, network: NetworkName, shape: NetworkShape): Float32Array {
  /** A tensor's bytes are copied, since their place in the file is not aligned. */
  const bytesOf = (name: string, length: number): ArrayBuffer => {
    const data = model.graph!.initializer.find((tensor) => tensor.name === name)?.rawData;
    if (data?.length === length * VALUE_BYTES) return new Uint8Array(data).buffer;
    throw new OnnxFileError(`its tensor "${name}" is missing or has been changed. Export the model again.`);
  };
  const { layers, embeddingsOffset, length } = weightOffsets(shape);
  const weights = new Float32Array(length);
  for (const [at, { kernel, bias, outputs }] of layers.entries()) {
    const gapKernel = at === 0 && shape.longestGap ? bias - GAP_INPUTS * outputs : bias;
    const parts = [
      ['kernel', kernel, gapKernel],
      ['gapKernel', gapKernel, bias],
      ['bias', bias, bias + outputs],
    ] as const;
    for (const [part, start, end] of parts)
      if (end > start)
        weights.set(new Float32Array(bytesOf(layerTensorName(network, at, part), end - start)), start);
  }
  const { vectors, vectorSize } = shape;
  if (vectors === 0) return weights;
  const rows = new Int32Array(bytesOf(embeddingTensorName(network, 'embeddingRows'), vectors + 1));
  const rowCount = 1 + rows.reduce((last, row) => Math.max(last, row), 0);
  const embeddings = new Float32Array(
    bytesOf(embeddingTensorName(network, 'embeddings'), rowCount * vectorSize),
  );
  for (const [vector, row] of rows.subarray(0, vectors).entries())
    if (row > 0)
      weights.set(
        embeddings.subarray(row * vectorSize, (row + 1) * vectorSize),
        embeddingsOffset + vector * vectorSize,
      );
  return weights;
}

/** Reads back the model in a file that `aif export` wrote. */
export function readTwin(bytes: Uint8Array): ExportedTwin {
  const model = parseOnnx(bytes);
  const metadata = readMetadata(model.metadataProps);
  const manifest = readEntry(model.metadataProps, MANIFEST_KEY) as TwinManifest | undefined;
  if (!metadata || manifest?.format !== 'aif-twin')
    throw new OnnxFileError('was not written by "aif export", so it needs an ONNX runtime.');
  checkManifest(manifest);
  const weights: Weights = {};
  for (const network of networkNames(manifest))
    weights[network] = readWeights(model, network, storedShape(manifest, network)!);
  return { metadata, manifest, weights };
}
