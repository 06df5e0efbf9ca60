// Turns expressions into the nodes of a graph. A graph has no loops, so an expression inside a search is computed for
// every row at once, and the search becomes a reduction over those rows.
import { Expression, type ExpressionNode, type WindowName } from '../features/expression.js';
import type { RowFormat } from '../history/row-format.js';
import type { Graph } from './graph.js';
import { applyOperator } from './operators.js';
import type { Tensor, TensorOperand } from './tensor.js';
import type { WindowTensor } from './window-tensor.js';

type Search = ExpressionNode & { kind: 'search' };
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
 * The shape of an expression's tensor follows from the loop variables that it uses: [1, 1, players] with none,
 * [1, rows, players] with one, and [1, outer rows, inner rows, players] with two.
 */
export class Lowering {
  private readonly lowered = new Map<Expression, TensorOperand>();
  /** The window of each loop variable that is being lowered, outermost first. */
  private readonly loops = new Map<Expression, WindowTensor>();

  constructor(
    private readonly graph: Graph,
    private readonly format: RowFormat,
    private readonly windows: Record<WindowName, WindowTensor>,
    /** Each player's last known position on each axis. */
    private readonly places: Tensor[] = [],
  ) {}

  /** An expression's value, as floats. */
  tensorOf(expression: Expression): Tensor {
    const value = this.lower(expression);
    if (typeof value !== 'number') return value.cast('float');
    const { own } = this.windows;
    return own.rowsOf(own.rowIndexes, [0], NaN).add(value);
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
    return operand.rows.has(outer) ? value.unsqueeze(2) : value;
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
      case 'least': {
        const known = (value: Tensor): Tensor => value.isNaN().select(Infinity, value);
        return this.least(node, node.value, known, Infinity);
      }
      case 'search': {
        const index = this.firstMatch(node);
        return index.less(this.windows[node.window].length).select(index, NaN);
      }
    }
  }

  /** A search's result, or the window's length if it finds nothing. */
  private firstMatch(node: Search): Tensor {
    const { rowIndexes, length } = this.windows[node.window];
    // The first row that matches is the one with the least index, counted in the direction of the search.
    const indexes = rowIndexes.mul(node.step);
    const first = this.least(node, node.condition, (isMet) => isMet.select(indexes, length), length);
    return node.step === 1 ? first : first.apply('Abs');
  }

  /** A table's entry at the row that an expression gives. */
  private entry(window: WindowTensor, table: Tensor, row: Expression, outside: number): Tensor {
    const offset = offsetFromLoopVariable(row);
    if (offset !== undefined) return window.shifted(table, offset, outside);
    const value = this.lower(row);
    if (typeof value === 'number') return window.rowsOf(table, [value], outside);
    const isFound = row.node.kind === 'search' && this.windows[row.node.window] === window;
    const index = isFound ? this.firstMatch(row.node) : window.indexOf(value);
    if (row.rows.size < 2) return window.lookUp(table, index, outside);
    const [outer, inner] = [...this.loops]
      .filter(([each]) => row.rows.has(each))
      .map(([, { length }]) => length);
    return window
      .lookUp(table, index.reshape([1, outer! * inner!, -1]), outside)
      .reshape([1, outer!, inner!, -1]);
  }

  /** The least of what `candidatesOf` makes of `body`, over the rows from the node's first on, or else `none`. */
  private least(
    node: Reduction,
    body: Expression,
    candidatesOf: (body: Tensor) => Tensor,
    none: number,
  ): Tensor {
    const window = this.windows[node.window];
    const [start, step] =
      node.kind === 'search' ? [node.farStart ?? node.from, node.step] : [node.from, 1 as const];
    const rows = new Set([...start.rows, ...body.rows]);
    this.loops.set(node.row, window);
    try {
      const candidates = candidatesOf(this.lower(body) as Tensor);
      // With a start for each outer row, one pass over the table serves them all.
      if (body.rows.size === 1 && start.rows.size > 0)
        return this.entry(window, window.runningMinimum(candidates, step), start, none);
      const from = this.lowerWithin(rows, start);
      const reachable =
        from === 0 && step === 1 ? candidates : isReached(window, from, step).select(candidates, none);
      const isNested = rows.size > 1;
      return reachable.apply('ReduceMin', [], { axes: [isNested ? 2 : 1], keepdims: isNested ? 0 : 1 });
    } finally {
      this.loops.delete(node.row);
    }
  }
}

/** For each row, whether a search from `from` can come to it. A search that starts outside the window finds nothing. */
function isReached({ rowIndexes, length }: WindowTensor, from: TensorOperand, step: 1 | -1): Tensor {
  const start = typeof from === 'number' ? rowIndexes.zeros().add(from) : from;
  const inside = (step === 1 ? start.greater(-1) : start.less(length)).select(start, NaN);
  return rowIndexes.apply(step === 1 ? 'GreaterOrEqual' : 'LessOrEqual', [inside], {}, 'bool');
}
