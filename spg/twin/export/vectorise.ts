// Most features do the same steps to different columns or lags, and a runtime pays for each node whatever its size. So
// the nodes that apply one operator to lanes of the same stacks are merged into one node, whose result is a stack again.
import { Graph, type GraphNode } from './graph.js';
import type { Tensor } from './tensor.js';

/** These operators broadcast, so their lanes may share an operand, or each have a constant of their own. */
const ELEMENTWISE = new Set(
  `Abs Add And Asinh Cast Cos Div Equal Floor Greater GreaterOrEqual IsNaN Less LessOrEqual Log Min Mul Not Or Sin
  Sqrt Sub Where`.split(/\s+/),
);
/** On a lane, these operators are used only along its second axis, the rows. */
const ALONG_ROWS = new Set(['Gather', 'GatherElements', 'Pad', 'ReduceMin']);

/** The nodes that become one, in the order of their lanes. A stack that the graph has already is a `source`. */
interface Stack {
  id: number;
  members: GraphNode[];
  source?: Tensor;
  merged?: Tensor;
}

interface Lane {
  stack: Stack;
  index: number;
}

class Vectoriser {
  readonly result = new Graph('v');
  private readonly nodes: Map<Tensor, GraphNode>;
  private readonly stacks = new Map<string, Stack>();
  private readonly lanes = new Map<Tensor, Lane>();
  private readonly copies = new Map<Tensor, Tensor>();

  constructor(private readonly graph: Graph) {
    this.nodes = graph.neededNodes();
    for (const [tensor, node] of this.nodes) this.assignLane(tensor, node);
    for (const [input, shape] of graph.inputs) this.copies.set(input, this.result.input(input.name, shape));
    for (const [output, shape] of graph.outputs)
      this.result.output(output.name, this.copy(this.nodes.get(output)!.inputs[0]!), shape);
  }

  private assignLane(tensor: Tensor, node: GraphNode): void {
    const taken = this.graph.lanes.get(tensor);
    if (taken) {
      this.lanes.set(tensor, { stack: this.stackFor(taken.stack.name, taken.stack), index: taken.index });
      return;
    }
    const { opType, attributes, inputs } = node;
    if (!ELEMENTWISE.has(opType) && !ALONG_ROWS.has(opType)) return;
    if (!inputs.some((input) => this.lanes.has(input))) return;
    if (!inputs.every((input) => this.lanes.has(input) || this.graph.initializers.has(input))) return;
    const operands = inputs.map(
      (input) => this.lanes.get(input)?.stack.id ?? (this.isLaneConstant(opType, input) ? null : input.name),
    );
    const stack = this.stackFor(JSON.stringify([opType, attributes, operands]));
    this.lanes.set(tensor, { stack, index: stack.members.push(node) - 1 });
  }

  private stackFor(key: string, source?: Tensor): Stack {
    if (!this.stacks.has(key)) this.stacks.set(key, { id: this.stacks.size, members: [], source });
    return this.stacks.get(key)!;
  }

  private isLaneConstant(opType: string, input: Tensor): boolean {
    return ELEMENTWISE.has(opType) && this.graph.initializers.get(input)?.shape.length === 0;
  }

  /** A tensor of the old graph, in the new one. */
  private copy(tensor: Tensor): Tensor {
    if (!this.copies.has(tensor)) this.copies.set(tensor, this.makeCopy(tensor));
    return this.copies.get(tensor)!;
  }

  private makeCopy(tensor: Tensor): Tensor {
    if (this.lanes.has(tensor)) return this.stacked([tensor]);
    const stored = this.graph.initializers.get(tensor);
    if (stored) return this.result.initializer(tensor.name, stored.values, stored.shape);
    const { opType, inputs, attributes } = this.nodes.get(tensor)!;
    if (opType === 'Concat' && attributes.axis === 0 && inputs.every((input) => this.lanes.has(input)))
      return this.stacked(inputs);
    const operands = inputs.map((input) => this.copy(input));
    return this.result.node(opType, operands, attributes, tensor.type);
  }

  /** These lanes as one tensor, with as few copies as that takes. */
  private stacked(tensors: Tensor[]): Tensor {
    const lanes = tensors.map((tensor) => this.lanes.get(tensor)!);
    const stacks = [...new Set(lanes.map(({ stack }) => stack))];
    const indexesIn = (stack: Stack): number[] =>
      lanes.filter((lane) => lane.stack === stack).map(({ index }) => index);
    const parts = stacks.map((stack) => pick(this.merge(stack), indexesIn(stack), stack.members.length));
    const order = stacks.flatMap((stack) => [...lanes.keys()].filter((at) => lanes[at]!.stack === stack));
    const places = lanes.map((_, at) => order.indexOf(at));
    return pick(this.result.concat(parts, 0), places, lanes.length);
  }

  private merge(stack: Stack): Tensor {
    if (stack.source) return this.copy(stack.source);
    if (stack.merged) return stack.merged;
    const { opType, attributes, inputs, type } = stack.members[0]!;
    const operands = inputs.map((first, at) => {
      const each = stack.members.map((member) => member.inputs[at]!);
      const isShared = each.every((input) => input === first);
      if (this.lanes.has(first))
        return isShared && ELEMENTWISE.has(opType) ? this.copy(first) : this.stacked(each);
      if (isShared) return this.copy(first);
      const constants = each.map((input) => Number(this.graph.initializers.get(input)!.values[0]));
      return this.result.floats(constants, [constants.length, 1, 1]);
    });
    return (stack.merged = this.result.node(opType, operands, attributes, type));
  }
}

/** The lanes at `indexes`, of a tensor that has `count`. */
function pick(tensor: Tensor, indexes: number[], count: number): Tensor {
  const isWhole = indexes.length === count && indexes.every((index, at) => index === at);
  return isWhole ? tensor : tensor.gather(indexes);
}

/** A graph that gives the same outputs with fewer nodes. */
export function vectorise(graph: Graph): Graph {
  return new Vectoriser(graph).result;
}
