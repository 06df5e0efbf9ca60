import { Tensor, type TensorType } from './tensor.js';

export type Attributes = Record<string, number | number[]>;
/** A dimension is a size, or the name of one that the caller chooses. */
export type Shape = (number | string)[];

export interface GraphNode {
  opType: string;
  inputs: Tensor[];
  attributes: Attributes;
  /** The type of its result. */
  type: TensorType;
}

export interface Initializer {
  values: Float32Array | Int32Array | BigInt64Array;
  shape: number[];
}

function shapeOf(values: number | number[]): number[] {
  return Array.isArray(values) ? [values.length] : [];
}

/** An ONNX graph that is being built. Equal nodes and equal constants are made once. */
export class Graph {
  readonly inputs = new Map<Tensor, Shape>();
  readonly outputs = new Map<Tensor, Shape>();
  readonly initializers = new Map<Tensor, Initializer>();
  /** For each result of `lane`, where it was taken from. */
  readonly lanes = new Map<Tensor, { stack: Tensor; index: number }>();
  /** In the order of creation, which is one in which they can be computed. */
  private readonly nodes = new Map<Tensor, GraphNode>();
  private readonly byDefinition = new Map<string, Tensor>();

  /** The names of the tensors that are given none start with `prefix`. */
  constructor(private readonly prefix = 't') {}

  input(name: string, shape: Shape): Tensor {
    const input = new Tensor(this, name, 'float');
    this.inputs.set(input, shape);
    return input;
  }

  output(name: string, value: Tensor, shape: Shape): void {
    const output = new Tensor(this, name, 'float');
    this.nodes.set(output, { opType: 'Identity', inputs: [value], attributes: {}, type: 'float' });
    this.outputs.set(output, shape);
  }

  node(opType: string, inputs: Tensor[], attributes: Attributes = {}, type: TensorType = 'float'): Tensor {
    return this.once(JSON.stringify([opType, inputs.map(({ name }) => name), attributes]), (name) => {
      const result = new Tensor(this, name, type);
      this.nodes.set(result, { opType, inputs, attributes, type });
      return result;
    });
  }

  /** A stored tensor under a name by which a reader of the file can find it. */
  initializer(name: string, values: Initializer['values'], shape: number[]): Tensor {
    const tensor = new Tensor(this, name, values instanceof Float32Array ? 'float' : 'int');
    this.initializers.set(tensor, { values, shape });
    return tensor;
  }

  /** A number gives a scalar, and a list a vector unless it is given a shape. */
  floats(values: number | number[], shape = shapeOf(values)): Tensor {
    return this.constant(Float32Array.from([values].flat()), shape);
  }

  integers(values: number | number[]): Tensor {
    return this.constant(BigInt64Array.from([values].flat(), BigInt), shapeOf(values));
  }

  concat(tensors: Tensor[], axis: number): Tensor {
    return tensors.length === 1 ? tensors[0]! : this.node('Concat', tensors, { axis }, tensors[0]!.type);
  }

  /** One entry along the first of a tensor's three axes. vectorise.ts merges the nodes that do alike to such lanes. */
  lane(stack: Tensor, index: number): Tensor {
    const lane = stack.gather([index]);
    this.lanes.set(lane, { stack, index });
    return lane;
  }

  /** The nodes that some output needs, each under its result, in an order in which they can be computed. */
  neededNodes(): Map<Tensor, GraphNode> {
    const needed = new Set(this.outputs.keys());
    for (const tensor of needed) for (const input of this.nodes.get(tensor)?.inputs ?? []) needed.add(input);
    return new Map([...this.nodes].filter(([result]) => needed.has(result)));
  }

  private constant(values: Initializer['values'], shape: number[]): Tensor {
    const definition = `${values.constructor.name} ${shape.join()}: ${values.join()}`;
    return this.once(definition, (name) => this.initializer(name, values, shape));
  }

  private once(definition: string, make: (name: string) => Tensor): Tensor {
    const tensor = this.byDefinition.get(definition) ?? make(`${this.prefix}${this.byDefinition.size}`);
    this.byDefinition.set(definition, tensor);
    return tensor;
  }
}
