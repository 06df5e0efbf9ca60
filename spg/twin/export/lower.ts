// Turns expressions into the nodes of a graph. A graph has no loops, so an expression inside a search is computed for
// every row at once, and the search becomes a reduction over those rows.
import { Expression, type ExpressionNode, type WindowName } from '../features/expression.js';
import type { RowFormat } from '../history/row-format.js';
import type { Graph } from './graph.js';
import { applyOperator } from './operators.js';
import type { Tensor, TensorOperand } from './tensor.js';
import type { WindowTensor } from './window-tensor.js';

type Reduction = ExpressionNode & { kind: 'search' | 'least' };

/** If an expression is a loop variable plus a constant, that constant. */
function offsetFromLoopVariable({ node }: Expression): number | undefined {
  if (node.kind === 'row') return 0;
  if (node.kind !== 'operation' || node.operator !== 'add') return undefined;
  const [row, offset] = node.operands as [Expression, Expression];
  const earlier = offsetFromLoopVariable(row);
  return earlier !== undefined && offset.node.kind === 'constant' ? earlier + offset.node.value : undefined;
}

/**
 * The shape of an expression's tensor follows from the loop variables that it uses: [1, players] with none,
 * [rows, players] with one, and [outer rows, inner rows, players] with two.
 */
export class Lowering {
  /** Each player's last known position on each axis, as `place` expressions read it. */
  places: Tensor[] = [];
  private readonly lowered = new Map<Expression, TensorOperand>();
  /** The window of each loop variable that is being lowered, outermost first. */
  private readonly loops = new Map<Expression, WindowTensor>();

  constructor(
    private readonly graph: Graph,
    private readonly format: RowFormat,
    private readonly windows: Record<WindowName, WindowTensor>,
  ) {}

  /** An expression's value for each player, in the shape [1, players]. */
  tensorOf(expression: Expression): Tensor {
    const value = this.lower(expression);
    if (typeof value !== 'number') return value.cast('float');
    const { own } = this.windows;
    return own.row(own.rowIndexes, 0, NaN).add(value);
  }

  /** An expression that stands for a tensor of any shape. */
  expressionOf(tensor: Tensor): Expression {
    const expression = new Expression({ kind: 'constant', value: NaN });
    this.lowered.set(expression, tensor);
    return expression;
  }

  private lower(expression: Expression): TensorOperand {
    const value = this.lowered.get(expression) ?? this.lowerNode(expression);
    this.lowered.set(expression, value);
    return value;
  }

  /** Lowers an operand so that it broadcasts with an expression that uses the loop variables `rows`. */
  private lowerWithin(rows: ReadonlySet<Expression>, operand: Expression): TensorOperand {
    if (rows.size > 2) throw new Error('an expression uses the rows of more than two searches');
    const value = this.lower(operand);
    if (typeof value === 'number' || rows.size < 2 || operand.rows.size !== 1) return value;
    const outer = [...this.loops.keys()].find((row) => rows.has(row))!;
    return operand.rows.has(outer) ? value.unsqueeze(1) : value;
  }

  private lowerNode(expression: Expression): TensorOperand {
    const { node, rows } = expression;
    switch (node.kind) {
      case 'constant':
        return node.value;
      case 'chance':
        return 0;
      case 'place':
        return this.places[node.axis]!;
      case 'row':
        return this.loops.get(expression)!.rowIndexes;
      case 'operation': {
        const operands = node.operands.map((operand) => this.lowerWithin(rows, operand));
        return applyOperator(this.graph, node.operator, operands);
      }
      case 'cell': {
        const window = this.windows[node.window];
        return this.entry(window, window.column(node.column), node.row, NaN);
      }
      case 'code': {
        const cell = this.tensorOf(node.cell);
        return cell.isIndexBelow(this.format.profile.vocabularies[node.column]!.length).select(cell, NaN);
      }
      case 'least':
        return this.least(node, node.value, 1, (value) => value.isNaN().select(Infinity, value));
      case 'search': {
        // The first row that matches is the one with the least index, counted in the direction of the search.
        const { step } = node;
        const indexes = this.windows[node.window].rowIndexes.mul(step);
        const first = this.least(node, node.condition, step, (isMet) => isMet.select(indexes, Infinity));
        return first.less(Infinity).select(first.mul(step), NaN);
      }
    }
  }

  /** A table's entry at the row that an expression gives. */
  private entry(window: WindowTensor, table: Tensor, row: Expression, outside: number): Tensor {
    const offset = offsetFromLoopVariable(row);
    if (offset !== undefined) return window.shifted(table, offset, outside);
    const index = this.lower(row);
    if (typeof index === 'number') return window.row(table, index, outside);
    if (row.rows.size < 2) return window.lookUp(table, index, outside);
    const [outer, inner] = [...this.loops]
      .filter(([each]) => row.rows.has(each))
      .map(([, { length }]) => length);
    return window.lookUp(table, index.reshape([outer! * inner!, -1]), outside).reshape([outer!, inner!, -1]);
  }

  /** The least of what `candidatesOf` makes of `body`, over the rows from the node's first on. Infinity for no rows. */
  private least(
    node: Reduction,
    body: Expression,
    step: 1 | -1,
    candidatesOf: (body: Tensor) => Tensor,
  ): Tensor {
    const window = this.windows[node.window];
    const rows = new Set([...node.from.rows, ...body.rows]);
    this.loops.set(node.row, window);
    try {
      const candidates = candidatesOf(this.tensorOf(body));
      // With a start for each outer row, one pass over the table serves them all.
      if (body.rows.size === 1 && node.from.rows.size > 0)
        return this.entry(window, window.runningMinimum(candidates, step), node.from, Infinity);
      const from = this.lowerWithin(rows, node.from);
      const reachable =
        from === 0 && step === 1 ? candidates : isReached(window, from, step).select(candidates, Infinity);
      const isNested = rows.size > 1;
      return reachable.apply('ReduceMin', [], { axes: [isNested ? 1 : 0], keepdims: isNested ? 0 : 1 });
    } finally {
      this.loops.delete(node.row);
    }
  }
}

/** For each row, whether a search from `from` can come to it. A search that starts outside the window finds nothing. */
function isReached({ rowIndexes, length }: WindowTensor, from: TensorOperand, step: 1 | -1): Tensor {
  const start = typeof from === 'number' ? rowIndexes.zeros().add(from) : from;
  const isAhead = rowIndexes.apply(step === 1 ? 'GreaterOrEqual' : 'LessOrEqual', [start], {}, 'bool');
  return isAhead.and(step === 1 ? start.greater(-1) : start.less(length));
}
