// Builds an ONNX graph. Equal nodes are made once, and nodes that no output needs are left out of the file.
import { create, type MessageInitShape, toBinary } from '@bufbuild/protobuf';
import {
  AttributeProto_AttributeType as AttributeType,
  type AttributeProtoSchema,
  TensorProto_DataType as DataType,
  ModelProtoSchema,
  type TensorProtoSchema,
  type ValueInfoProtoSchema,
} from 'onnx-buf';
import { Tensor, type TensorType } from './tensor.js';

const OPSET = 13;
/** The version of the file format that came with that opset. */
const IR_VERSION = 7;

export type Attributes = Record<string, number | number[]>;
/** A dimension is a size, or the name of one that the caller chooses. */
export type Shape = (number | string)[];
type Values = Float32Array | Int32Array | BigInt64Array;

interface GraphNode {
  opType: string;
  inputs: Tensor[];
  attributes: Attributes;
}

function valueInfo(name: string, shape: Shape): MessageInitShape<typeof ValueInfoProtoSchema> {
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

function dataTypeOf(values: Values): DataType {
  if (values instanceof Float32Array) return DataType.FLOAT;
  return values instanceof Int32Array ? DataType.INT32 : DataType.INT64;
}

export class Graph {
  private readonly inputs = new Map<string, Shape>();
  private readonly outputs = new Map<Tensor, Shape>();
  /** In the order of creation, which is one in which they can be computed. */
  private readonly nodes = new Map<Tensor, GraphNode>();
  private readonly initializers = new Map<Tensor, MessageInitShape<typeof TensorProtoSchema>>();
  private readonly byDefinition = new Map<string, Tensor>();

  input(name: string, shape: Shape): Tensor {
    this.inputs.set(name, shape);
    return new Tensor(this, name, 'float');
  }

  output(name: string, value: Tensor, shape: Shape): void {
    const output = new Tensor(this, name, 'float');
    this.nodes.set(output, { opType: 'Identity', inputs: [value], attributes: {} });
    this.outputs.set(output, shape);
  }

  node(opType: string, inputs: Tensor[], attributes: Attributes = {}, type: TensorType = 'float'): Tensor {
    return this.once(JSON.stringify([opType, inputs.map(({ name }) => name), attributes]), (name) => {
      const result = new Tensor(this, name, type);
      this.nodes.set(result, { opType, inputs, attributes });
      return result;
    });
  }

  /** A stored tensor under a name by which a reader of the file can find it. */
  initializer(name: string, values: Values, shape: number[]): Tensor {
    const tensor = new Tensor(this, name, values instanceof Float32Array ? 'float' : 'int');
    const rawData = new Uint8Array(values.buffer as ArrayBuffer, values.byteOffset, values.byteLength);
    this.initializers.set(tensor, { name, dataType: dataTypeOf(values), dims: shape.map(BigInt), rawData });
    return tensor;
  }

  /** A number gives a scalar, and a list a vector unless it is given a shape. */
  floats(values: number | number[], shape?: number[]): Tensor {
    return this.constant(Float32Array.from([values].flat()), shape ?? shapeOf(values));
  }

  integers(values: number | number[]): Tensor {
    return this.constant(BigInt64Array.from([values].flat(), BigInt), shapeOf(values));
  }

  concat(tensors: Tensor[], axis: number): Tensor {
    return tensors.length === 1 ? tensors[0]! : this.node('Concat', tensors, { axis });
  }

  toBytes(name: string, metadata: Record<string, string>): Uint8Array {
    const needed = new Set(this.outputs.keys());
    for (const tensor of needed) for (const input of this.nodes.get(tensor)?.inputs ?? []) needed.add(input);
    const node = [...this.nodes]
      .filter(([result]) => needed.has(result))
      .map(([result, { opType, inputs, attributes }]) => ({
        opType,
        input: inputs.map((input) => input.name),
        output: [result.name],
        attribute: attributeProtos(attributes),
      }));
    const model = create(ModelProtoSchema, {
      irVersion: BigInt(IR_VERSION),
      opsetImport: [{ domain: '', version: BigInt(OPSET) }],
      producerName: 'aif',
      metadataProps: Object.entries(metadata).map(([key, value]) => ({ key, value })),
      graph: {
        name,
        node,
        initializer: [...this.initializers].flatMap(([tensor, proto]) => (needed.has(tensor) ? [proto] : [])),
        input: [...this.inputs].map(([input, shape]) => valueInfo(input, shape)),
        output: [...this.outputs].map(([output, shape]) => valueInfo(output.name, shape)),
      },
    });
    return toBinary(ModelProtoSchema, model);
  }

  private constant(values: Values, shape: number[]): Tensor {
    const definition = `${values.constructor.name} ${shape.join()}: ${values.join()}`;
    return this.once(definition, (name) => this.initializer(name, values, shape));
  }

  private once(definition: string, make: (name: string) => Tensor): Tensor {
    const tensor = this.byDefinition.get(definition) ?? make(`t${this.byDefinition.size}`);
    this.byDefinition.set(definition, tensor);
    return tensor;
  }
}

function shapeOf(values: number | number[]): number[] {
  return Array.isArray(values) ? [values.length] : [];
}
