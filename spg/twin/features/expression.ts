// Features are expressions, and not code that runs. compile.ts turns them into JavaScript. They are kept to what a
// tensor graph with no loops can also do, so that a model can be exported from the same definitions: every operator
// is one of ONNX's, `cell` is a gather, and `findRow` is a masked minimum or maximum over a window's rows.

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

export type Node =
  | { kind: 'constant'; value: number }
  | { kind: 'operation'; operator: Operator; operands: Value[] }
  /** NaN for a row that is not there. A column is given by its place in the layout. */
  | { kind: 'cell'; window: WindowName; column: number | 'ticksBack'; row: Value }
  /** A category's place in the model's vocabulary, or NaN. */
  | { kind: 'code'; window: WindowName; column: number; cell: Value }
  | { kind: 'place'; axis: number }
  /** In training, true for this share of the scenes. Otherwise false. */
  | { kind: 'chance'; share: number }
  /** The row that a search is looking at. */
  | { kind: 'row' }
  | { kind: 'search'; window: WindowName; from: Value; step: 1 | -1; row: Value; condition: Value };

export type Operand = Value | number;

/** One number for each scene. True is 1 and false is 0. */
export class Value {
  constructor(
    readonly node: Node,
    /** The rows of the searches that it is inside and depends on. */
    readonly rows: ReadonlySet<Value> = new Set(),
  ) {}

  add(other: Operand): Value {
    return apply('add', this, other);
  }

  sub(other: Operand): Value {
    return apply('sub', this, other);
  }

  mul(other: Operand): Value {
    return apply('mul', this, other);
  }

  div(other: Operand): Value {
    return apply('div', this, other);
  }

  less(other: Operand): Value {
    return apply('less', this, other);
  }

  greater(other: Operand): Value {
    return apply('less', other, this);
  }

  equal(other: Operand): Value {
    return apply('equal', this, other);
  }

  and(other: Operand): Value {
    return apply('and', this, other);
  }

  or(other: Operand): Value {
    return apply('or', this, other);
  }

  /** Replaces NaN. */
  orElse(fallback: Operand): Value {
    return where(isKnown(this), this, fallback);
  }
}

export function constant(value: Operand): Value {
  return typeof value === 'number' ? new Value({ kind: 'constant', value }) : value;
}

export function apply(operator: Operator, ...given: Operand[]): Value {
  const operands = given.map(constant);
  return new Value(
    { kind: 'operation', operator, operands },
    new Set(operands.flatMap(({ rows }) => [...rows])),
  );
}

export const not = (value: Value): Value => apply('not', value);
export const isKnown = (value: Value): Value => not(apply('isNaN', value));
export const where = (condition: Value, yes: Operand, no: Operand): Value =>
  apply('where', condition, yes, no);
export const min = (a: Operand, b: Operand): Value => apply('min', a, b);
export const max = (a: Operand, b: Operand): Value => apply('max', a, b);
export const abs = (value: Value): Value => apply('abs', value);
export const sqrt = (value: Value): Value => apply('sqrt', value);
export const floor = (value: Value): Value => apply('floor', value);
export const log1p = (value: Value): Value => apply('log', value.add(1));
export const chance = (share: number): Value => new Value({ kind: 'chance', share });

export function sumOfSquares(vector: Value[]): Value {
  return vector.reduce((sum, value) => sum.add(value.mul(value)), constant(0));
}

/** The first row from `from` on, towards older rows or with a step of -1 newer, that meets a condition. Else NaN. */
export function findRow(
  window: WindowName,
  start: Operand,
  step: 1 | -1,
  meets: (row: Value) => Value,
): Value {
  const own = new Set<Value>();
  const row = new Value({ kind: 'row' }, own);
  own.add(row);
  const [from, condition] = [constant(start), meets(row)];
  const outer = [...from.rows, ...condition.rows].filter((other) => other !== row);
  return new Value({ kind: 'search', window, from, step, row, condition }, new Set(outer));
}
