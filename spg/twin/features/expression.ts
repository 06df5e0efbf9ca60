// A small expression language in which each feature is written once. compile.ts turns expressions into JavaScript, and
// export/lower.ts into ONNX. The language is limited to what a tensor graph without loops can do: every operator is one
// of ONNX's, `cell` is a gather, and `findRow` and `leastOverRows` are masked reductions over a window's rows.
import { InputError } from '../../../aif/sdk/portable.js';

export type Operator =
  | 'add'
  | 'sub'
  | 'mul'
  | 'div'
  | 'min'
  | 'max'
  | 'less'
  | 'equal'
  | 'and'
  | 'or'
  | 'not'
  | 'where'
  | 'abs'
  | 'sqrt'
  | 'log'
  | 'floor'
  | 'sin'
  | 'cos'
  | 'asinh'
  | 'isNaN';

export type WindowName = 'own' | 'nearest';

/**
 * A promise that a search from row 0 finds none of these rows, which history/row-runs.ts describes. It makes compiled code
 * faster, and changes no result.
 */
export type SkippableRows = { kind: 'repeats'; column: number } | { kind: 'steady'; maxAge: number };

export type ExpressionNode =
  | { kind: 'constant'; value: number }
  | { kind: 'operation'; operator: Operator; operands: Expression[] }
  /** A cell of a window, or NaN if there is no such row. `column` is an index into the layout. */
  | { kind: 'cell'; window: WindowName; column: number | 'ticksBack'; row: Expression }
  /** A category's index in the model's vocabulary, or NaN. */
  | { kind: 'code'; window: WindowName; column: number; cell: Expression }
  /** The player's last known position on an axis, in the world's coordinates. */
  | { kind: 'place'; axis: number }
  /** For data augmentation: true for this share of the scenes in training, and always false otherwise. */
  | { kind: 'chance'; share: number }
  /** The loop variable of a search. */
  | { kind: 'row' }
  | {
      kind: 'search';
      window: WindowName;
      from: Expression;
      step: 1 | -1;
      row: Expression;
      condition: Expression;
      /** A start that gives the same result as `from`, in more steps of a loop but in fewer nodes of a graph. */
      farStart?: Expression;
      skip?: SkippableRows;
    }
  | { kind: 'least'; window: WindowName; from: Expression; row: Expression; value: Expression };

export type Operand = Expression | number;

/** An expression that gives one number for each scene. True is 1, false is 0, and unknown is NaN. */
export class Expression {
  constructor(
    readonly node: ExpressionNode,
    /** The loop variables of the enclosing searches that the expression depends on. */
    readonly rows: ReadonlySet<Expression> = new Set(),
  ) {}

  add(other: Operand): Expression {
    return apply('add', this, other);
  }

  sub(other: Operand): Expression {
    return apply('sub', this, other);
  }

  mul(other: Operand): Expression {
    return apply('mul', this, other);
  }

  div(other: Operand): Expression {
    return apply('div', this, other);
  }

  less(other: Operand): Expression {
    return apply('less', this, other);
  }

  greater(other: Operand): Expression {
    return apply('less', other, this);
  }

  equal(other: Operand): Expression {
    return apply('equal', this, other);
  }

  and(other: Operand): Expression {
    return apply('and', this, other);
  }

  or(other: Operand): Expression {
    return apply('or', this, other);
  }

  /** Replaces NaN. */
  orElse(fallback: Operand): Expression {
    return where(isKnown(this), this, fallback);
  }
}

export function damagedModelError(value: unknown, expected: string): InputError {
  return new InputError(
    `the model's twin.json has ${JSON.stringify(value)} where ${expected} belongs. Train it again.`,
  );
}

/** For a value from a model's JSON, which may be anything. */
export function checkNumber(value: unknown): number {
  if (typeof value === 'number') return value;
  throw damagedModelError(value, 'a number');
}

/** Every operand passes through here. Many come from a model's JSON, where an object could pose as an expression. */
export function constant(value: Operand): Expression {
  return value instanceof Expression
    ? value
    : new Expression({ kind: 'constant', value: checkNumber(value) });
}

export function apply(operator: Operator, ...given: Operand[]): Expression {
  const operands = given.map(constant);
  return new Expression(
    { kind: 'operation', operator, operands },
    new Set(operands.flatMap(({ rows }) => [...rows])),
  );
}

/**
 * Logged values often fall exactly on a threshold, and rounding would then decide the side, differently in 32 and in 64
 * bits. A comparison that is moved by this share of its threshold gives one answer in both.
 */
export const TIE_MARGIN = 1e-5;

export const not = (value: Expression): Expression => apply('not', value);
export const isKnown = (value: Expression): Expression => not(apply('isNaN', value));
export const where = (condition: Expression, yes: Operand, no: Operand): Expression =>
  apply('where', condition, yes, no);
export const min = (a: Operand, b: Operand): Expression => apply('min', a, b);
export const max = (a: Operand, b: Operand): Expression => apply('max', a, b);
export const abs = (value: Expression): Expression => apply('abs', value);
export const sqrt = (value: Expression): Expression => apply('sqrt', value);
export const floor = (value: Expression): Expression => apply('floor', value);
export const log1p = (value: Expression): Expression => apply('log', value.add(1));
export const chance = (share: number): Expression => new Expression({ kind: 'chance', share });

export function sumOfSquares(vector: Expression[]): Expression {
  return vector.reduce((sum, value) => sum.add(value.mul(value)), constant(0));
}

/** A loop variable depends on itself. */
function loopVariable(): Expression {
  const rows = new Set<Expression>();
  const row = new Expression({ kind: 'row' }, rows);
  rows.add(row);
  return row;
}

function outerRows(row: Expression, from: Expression, body: Expression): Set<Expression> {
  return new Set([...from.rows, ...body.rows].filter((other) => other !== row));
}

/**
 * The first row from `start` on that satisfies the predicate, or NaN. A `step` of 1 goes to older rows, and -1 to
 * newer. A predicate that uses the row of an enclosing search costs the square of the window's length in a graph.
 */
export function findRow(
  window: WindowName,
  start: Operand,
  step: 1 | -1,
  predicate: (row: Expression) => Expression,
  hints: { farStart?: Expression; skip?: SkippableRows } = {},
): Expression {
  const row = loopVariable();
  const from = constant(start);
  const condition = predicate(row);
  return new Expression(
    { kind: 'search', window, from, step, row, condition, ...hints },
    outerRows(row, from, condition),
  );
}

/** The least known value in the row `start` and those older than it, or Infinity if there is none. */
export function leastOverRows(
  window: WindowName,
  start: Operand,
  valueAt: (row: Expression) => Expression,
): Expression {
  const row = loopVariable();
  const from = constant(start);
  const value = valueAt(row);
  return new Expression({ kind: 'least', window, from, row, value }, outerRows(row, from, value));
}
