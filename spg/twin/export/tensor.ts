import { TensorProto_DataType as DataType } from 'onnx-buf';
import type { Attributes, Graph } from './graph.js';

export type TensorType = 'float' | 'bool' | 'int';
export type TensorOperand = Tensor | number;

const DATA_TYPES = { float: DataType.FLOAT, bool: DataType.BOOL, int: DataType.INT64 };

/** A value in an ONNX graph. Each method adds the nodes for one operation, which broadcasts as numpy does. */
export class Tensor {
  /** For the result of `not`, what was negated. */
  private negated: Tensor | undefined;

  constructor(
    private readonly graph: Graph,
    readonly name: string,
    readonly type: TensorType,
  ) {}

  cast(type: TensorType): Tensor {
    return type === this.type ? this : this.graph.node('Cast', [this], { to: DATA_TYPES[type] }, type);
  }

  /** Applies an ONNX operator that takes floats. */
  apply(opType: string, others: TensorOperand[] = [], attributes?: Attributes, type?: TensorType): Tensor {
    const inputs = [this, ...others].map((operand) => this.asFloats(operand));
    return this.graph.node(opType, inputs, attributes, type);
  }

  add(other: TensorOperand): Tensor {
    return other === 0 ? this : this.apply('Add', [other]);
  }

  sub(other: TensorOperand): Tensor {
    return other === 0 ? this : this.apply('Sub', [other]);
  }

  mul(other: TensorOperand): Tensor {
    return other === 1 ? this : this.apply('Mul', [other]);
  }

  div(other: TensorOperand): Tensor {
    return other === 1 ? this : this.apply('Div', [other]);
  }

  less(other: TensorOperand): Tensor {
    return this.apply('Less', [other], {}, 'bool');
  }

  greater(other: TensorOperand): Tensor {
    return this.apply('Greater', [other], {}, 'bool');
  }

  equal(other: TensorOperand): Tensor {
    return this.apply('Equal', [other], {}, 'bool');
  }

  isNaN(): Tensor {
    return this.apply('IsNaN', [], {}, 'bool');
  }

  /** Whether the value is a valid index into a list of this length. */
  isIndexBelow(length: number): Tensor {
    return this.greater(-1).and(this.less(length));
  }

  and(other: Tensor): Tensor {
    return this.graph.node('And', [this.cast('bool'), other.cast('bool')], {}, 'bool');
  }

  or(other: Tensor): Tensor {
    return this.graph.node('Or', [this.cast('bool'), other.cast('bool')], {}, 'bool');
  }

  not(): Tensor {
    if (this.negated) return this.negated;
    const condition = this.cast('bool');
    const result = this.graph.node('Not', [condition], {}, 'bool');
    result.negated = condition;
    return result;
  }

  /** `yes` where this tensor is true, and `no` elsewhere. */
  select(yes: TensorOperand, no: TensorOperand): Tensor {
    if (this.negated) return this.negated.select(no, yes);
    return this.graph.node('Where', [this.cast('bool'), this.asFloats(yes), this.asFloats(no)]);
  }

  /** Runtimes differ in what Min and Max make of NaN, so `min` and `max` compare instead. NaN gives NaN. */
  min(other: TensorOperand): Tensor {
    return orIsNaN(this.greater(other), other).select(other, this);
  }

  max(other: TensorOperand): Tensor {
    return orIsNaN(this.less(other), other).select(other, this);
  }

  /** Rounds halves up, as `Math.round` does. ONNX's Round takes them to the even number. */
  round(): Tensor {
    return this.add(0.5).apply('Floor');
  }

  /** Picks entries along an axis. A single number removes the axis. */
  gather(indexes: Tensor | number | number[], axis = 0): Tensor {
    const tensor = indexes instanceof Tensor ? indexes.cast('int') : this.graph.integers(indexes);
    return this.graph.node('Gather', [this, tensor], { axis }, this.type);
  }

  /** The entries from `start` to below `end` along an axis. */
  slice(start: number, end: number, axis = 0): Tensor {
    const bounds = [start, end, axis].map((value) => this.graph.integers([value]));
    return this.graph.node('Slice', [this, ...bounds], {}, this.type);
  }

  reshape(shape: number[]): Tensor {
    return this.graph.node('Reshape', [this, this.graph.integers(shape)], {}, this.type);
  }

  unsqueeze(axis: number): Tensor {
    return this.graph.node('Unsqueeze', [this, this.graph.integers([axis])], {}, this.type);
  }

  transpose(perm: number[]): Tensor {
    return this.graph.node('Transpose', [this], { perm }, this.type);
  }

  /** Zeros in the same shape. Adding them broadcasts a smaller tensor to it. */
  zeros(): Tensor {
    return this.graph.node('ConstantOfShape', [this.graph.node('Shape', [this], {}, 'int')]);
  }

  private asFloats(operand: TensorOperand): Tensor {
    return typeof operand === 'number' ? this.graph.floats(operand) : operand.cast('float');
  }
}

function orIsNaN(condition: Tensor, operand: TensorOperand): Tensor {
  return typeof operand === 'number' ? condition : condition.or(operand.isNaN());
}
