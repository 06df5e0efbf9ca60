import { create, type MessageInitShape, toBinary } from '@bufbuild/protobuf';
import {
  type AttributeProtoSchema,
  AttributeProto_AttributeType as AttributeType,
  TensorProto_DataType as DataType,
  ModelProtoSchema,
  type TensorProtoSchema,
  type ValueInfoProtoSchema,
} from 'onnx-buf';
import type { Attributes, Graph, Initializer, Shape } from './graph.js';
import type { Tensor } from './tensor.js';

const OPSET = 13;
/** The version of the file format that came with that opset. */
const IR_VERSION = 7;

function valueInfo([{ name }, shape]: [Tensor, Shape]): MessageInitShape<typeof ValueInfoProtoSchema> {
  const dim = shape.map((size) => ({
    value:
      typeof size === 'string'
        ? { case: 'dimParam' as const, value: size }
        : { case: 'dimValue' as const, value: BigInt(size) },
  }));
  return {
    name,
    type: { value: { case: 'tensorType', value: { elemType: DataType.FLOAT, shape: { dim } } } },
  };
}

function attributeProtos(attributes: Attributes): MessageInitShape<typeof AttributeProtoSchema>[] {
  return Object.entries(attributes).map(([name, value]) =>
    Array.isArray(value)
      ? { name, type: AttributeType.INTS, ints: value.map(BigInt) }
      : { name, type: AttributeType.INT, i: BigInt(value) },
  );
}

function dataTypeOf(values: Initializer['values']): DataType {
  if (values instanceof Float32Array) return DataType.FLOAT;
  return values instanceof Int32Array ? DataType.INT32 : DataType.INT64;
}

function tensorProto([{ name }, { values, shape }]: [Tensor, Initializer]): MessageInitShape<
  typeof TensorProtoSchema
> {
  const rawData = new Uint8Array(values.buffer as ArrayBuffer, values.byteOffset, values.byteLength);
  return { name, dataType: dataTypeOf(values), dims: shape.map(BigInt), rawData };
}

/** The bytes of an ONNX file. What no output needs is left out, except for inputs. */
export function serialise(graph: Graph, name: string, metadata: Record<string, string>): Uint8Array {
  const nodes = [...graph.neededNodes()];
  const used = new Set(nodes.flatMap(([, { inputs }]) => inputs));
  const model = create(ModelProtoSchema, {
    irVersion: BigInt(IR_VERSION),
    opsetImport: [{ domain: '', version: BigInt(OPSET) }],
    producerName: 'aif',
    metadataProps: Object.entries(metadata).map(([key, value]) => ({ key, value })),
    graph: {
      name,
      node: nodes.map(([result, { opType, inputs, attributes }]) => ({
        opType,
        input: inputs.map((input) => input.name),
        output: [result.name],
        attribute: attributeProtos(attributes),
      })),
      initializer: [...graph.initializers].filter(([tensor]) => used.has(tensor)).map(tensorProto),
      input: [...graph.inputs].map(valueInfo),
      output: [...graph.outputs].map(valueInfo),
    },
  });
  return toBinary(ModelProtoSchema, model);
}
