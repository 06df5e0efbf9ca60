// Reads what an ONNX file declares, without running it.
import { fromBinary } from '@bufbuild/protobuf';
import {
  type GraphProto,
  type ModelProto,
  ModelProtoSchema,
  TensorProto_DataLocation,
  TensorProto_DataType,
  type ValueInfoProto,
} from 'onnx-buf';
import { InputError } from '../../../aif/sdk/index.js';
import { readSwapMetadata, type SwapMetadata } from './metadata.js';

export interface DeclaredTensor {
  name: string;
  /** As NumPy names it, such as float32. */
  type: string;
  /** A number is a fixed size, and a name a dynamic one. Undefined if the file does not say. */
  shape: (number | string)[] | undefined;
}

export interface OnnxFile {
  /** The path as the user gave it. */
  name: string;
  inputs: DeclaredTensor[];
  outputs: DeclaredTensor[];
  metadata: SwapMetadata | undefined;
}

/** Exporters write a model's fields in order, and this is the tag of the first, `ir_version`. */
const FIRST_BYTE = 0x08;
const TYPE_NAMES: Record<string, string> = { FLOAT: 'float32', DOUBLE: 'float64' };

function decode(name: string, bytes: Uint8Array): ModelProto & { graph: GraphProto } {
  let cause: unknown;
  try {
    const model = fromBinary(ModelProtoSchema, bytes);
    if (model.graph && model.opsetImport.length > 0) return { ...model, graph: model.graph };
  } catch (error) {
    cause = error;
  }
  const problem =
    bytes[0] === FIRST_BYTE
      ? `is truncated or damaged, at ${bytes.length} bytes. Copy or export it again.`
      : 'is not an ONNX file. Write one with an exporter, such as torch.onnx.export.';
  throw new InputError(`${name}: ${problem}`, { cause });
}

function declaredTensor({ name, type }: ValueInfoProto): DeclaredTensor {
  if (type?.value.case !== 'tensorType') return { name, type: 'not a tensor', shape: undefined };
  const { elemType, shape } = type.value.value;
  const typeName = TensorProto_DataType[elemType] ?? `of type ${elemType}`;
  return {
    name,
    type: TYPE_NAMES[typeName] ?? typeName.toLowerCase(),
    shape: shape?.dim.map(({ value: size }) => {
      if (size.case === 'dimParam') return size.value;
      // Some exporters write -1 for a dynamic size.
      return size.case === 'dimValue' && size.value >= 0n ? Number(size.value) : '?';
    }),
  };
}

function refuseExternalData(name: string, { initializer, node }: GraphProto): void {
  const constants = node.flatMap(({ attribute }) => attribute.flatMap(({ t }) => t ?? []));
  const external = [...initializer, ...constants].find(
    ({ dataLocation }) => dataLocation === TensorProto_DataLocation.EXTERNAL,
  );
  if (!external) return;
  const location = external.externalData.find(({ key }) => key === 'location')?.value;
  throw new InputError(
    `${name}: keeps the tensor "${external.name}" as external data, in ${location ?? 'another file'}, and a swap takes one file. ` +
      'Export it with external_data=False, or join the files with onnx.save(onnx.load(path), path).',
  );
}

export function readOnnxFile(name: string, bytes: Uint8Array): OnnxFile {
  const { graph, metadataProps } = decode(name, bytes);
  refuseExternalData(name, graph);
  // Some exporters also list the weights as inputs.
  const weights = new Set(graph.initializer.map((tensor) => tensor.name));
  return {
    name,
    inputs: graph.input.filter((input) => !weights.has(input.name)).map(declaredTensor),
    outputs: graph.output.map(declaredTensor),
    metadata: readSwapMetadata(name, metadataProps),
  };
}
