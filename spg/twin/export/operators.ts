// The operators of the expression language, on tensors. What is known before the graph runs stays a number.
import type { Operator } from '../features/expression.js';
import type { Graph } from './graph.js';
import type { Tensor, TensorOperand } from './tensor.js';

const ON_NUMBERS: Record<Operator, (...operands: number[]) => number | boolean> = {
  add: (a, b) => a + b,
  sub: (a, b) => a - b,
  mul: (a, b) => a * b,
  div: (a, b) => a / b,
  min: Math.min,
  max: Math.max,
  less: (a, b) => a < b,
  equal: (a, b) => a === b,
  and: (a, b) => a && b,
  or: (a, b) => a || b,
  not: (a) => !a,
  where: (condition, yes, no) => (condition ? yes : no),
  abs: Math.abs,
  sqrt: Math.sqrt,
  log: Math.log,
  floor: Math.floor,
  sin: Math.sin,
  cos: Math.cos,
  asinh: Math.asinh,
  isNaN: Number.isNaN,
};

const ON_TENSORS: Record<Operator, (first: Tensor, ...others: TensorOperand[]) => TensorOperand> = {
  add: (a, b) => a.add(b),
  sub: (a, b) => a.sub(b),
  mul: (a, b) => a.mul(b),
  div: (a, b) => a.div(b),
  min: (a, b) => a.min(b),
  max: (a, b) => a.max(b),
  less: (a, b) => a.less(b),
  equal: (a, b) => a.equal(b),
  and: (a, b) => (typeof b === 'number' ? b && a : a.and(b)),
  or: (a, b) => (typeof b === 'number' ? b || a : a.or(b)),
  not: (a) => a.not(),
  where: (condition, yes, no) => condition.select(yes, no),
  abs: (a) => a.apply('Abs'),
  sqrt: (a) => a.apply('Sqrt'),
  log: (a) => a.apply('Log'),
  floor: (a) => a.apply('Floor'),
  sin: (a) => a.apply('Sin'),
  cos: (a) => a.apply('Cos'),
  asinh: (a) => a.apply('Asinh'),
  isNaN: (a) => a.isNaN(),
};

const COMMUTATIVE = new Set<Operator>(['add', 'mul', 'min', 'max', 'equal', 'and', 'or']);

export function applyOperator(graph: Graph, operator: Operator, operands: TensorOperand[]): TensorOperand {
  if (operands.every((operand) => typeof operand === 'number'))
    return Number(ON_NUMBERS[operator](...operands));
  const [first, ...others] = operands as [TensorOperand, ...TensorOperand[]];
  if (typeof first !== 'number') return ON_TENSORS[operator](first, ...others);
  if (operator === 'where') return others[first ? 0 : 1]!;
  if (COMMUTATIVE.has(operator)) return applyOperator(graph, operator, operands.toReversed());
  return ON_TENSORS[operator](graph.floats(first), ...others);
}
