// Compiles expressions to JavaScript. Only numbers and fixed text go into the source, and never a name that a user
// chose, so a model or a recording cannot inject code.
import { compileFunction } from 'node:vm';
import { InputError } from '../../../aif/sdk/index.js';
import type { Random } from '../../../netcode/random.js';
import type { Scenes, Window } from '../../game/messages/wire.generated.js';
import type { RowFormat } from '../history/row-format.js';
import { findSeries } from '../scenes.js';
import type { Expression, ExpressionNode, Operator } from './expression.js';

const OPERATORS: Record<Operator, (...operands: string[]) => string> = {
  add: (a, b) => `${a} + ${b}`,
  sub: (a, b) => `${a} - ${b}`,
  mul: (a, b) => `${a} * ${b}`,
  div: (a, b) => `${a} / ${b}`,
  min: (a, b) => `Math.min(${a}, ${b})`,
  max: (a, b) => `Math.max(${a}, ${b})`,
  less: (a, b) => `${a} < ${b} ? 1 : 0`,
  equal: (a, b) => `${a} === ${b} ? 1 : 0`,
  and: (a, b) => `${a} && ${b}`,
  or: (a, b) => `${a} || ${b}`,
  not: (a) => `1 - ${a}`,
  where: (condition, yes, no) => `${condition} ? ${yes} : ${no}`,
  abs: (a) => `Math.abs(${a})`,
  sqrt: (a) => `Math.sqrt(${a})`,
  log: (a) => `Math.log(${a})`,
  floor: (a) => `Math.floor(${a})`,
  sin: (a) => `Math.sin(${a})`,
  cos: (a) => `Math.cos(${a})`,
  asinh: (a) => `Math.asinh(${a})`,
  isNaN: (a) => `${a} !== ${a} ? 1 : 0`,
};

/** V8 does not optimise a function that is much longer. */
const MAX_FUNCTION_CHARACTERS = 6000;

/** The top level, or the body of one search. Within a scope, a common subexpression is computed once. */
interface Scope {
  row?: Expression;
  statements: string[];
  byExpression: Map<Expression, string>;
  bySource: Map<string, string>;
}

/** Indexes come from a model's JSON, so their type is checked before they go into source code. */
function indexSource(index: number): string {
  if (Number.isInteger(index)) return String(index);
  throw new InputError(
    `the model's twin.json has ${JSON.stringify(index)} where the index of an axis or a column belongs. Train it again.`,
  );
}

function newScope(row?: Expression): Scope {
  return { row, statements: [], byExpression: new Map(), bySource: new Map() };
}

/**
 * Generates the source. Top-level results go into the array `slots`, so that statements can be split among functions.
 */
class SourceWriter {
  readonly top = newScope();
  slotCount = 0;
  private readonly scopes = [this.top];
  private localCount = 0;

  /** Writes the statements that an expression needs, and returns the variable that holds its result. */
  variableOf(value: Expression): string {
    const { node } = value;
    if (node.kind === 'constant') return `(${node.value})`;
    // An expression is hoisted out of every search whose loop variable it does not use.
    const scope = this.scopes.findLast(({ row }) => !row || value.rows.has(row))!;
    const variable = scope.byExpression.get(value) ?? this.declare(node, scope);
    scope.byExpression.set(value, variable);
    return variable;
  }

  /** The index in `slots` at which the compiled code leaves an expression's result. */
  slotOf(value: Expression): number {
    const variable = this.variableOf(value);
    if (variable.startsWith('slots')) return Number(/\d+/.exec(variable)![0]);
    this.top.statements.push(`slots[${this.slotCount}] = ${variable};`);
    return this.slotCount++;
  }

  private declare(node: ExpressionNode, scope: Scope): string {
    const { loop, source } =
      node.kind === 'search' ? this.searchSource(node) : { loop: '', source: this.sourceOf(node) };
    // Two random draws have the same source, but must stay independent.
    const existing = node.kind === 'chance' ? undefined : scope.bySource.get(source);
    if (existing) return existing;
    const variable = scope.row ? `t${this.localCount++}` : `slots[${this.slotCount++}]`;
    const keyword = scope.row ? 'const ' : '';
    scope.statements.push(`${loop}${keyword}${variable} = ${source};`);
    scope.bySource.set(source, variable);
    return variable;
  }

  /** Returns a search's loop, and the source that gives its result after the loop. */
  private searchSource({ window, from, step, row, condition }: ExpressionNode & { kind: 'search' }): {
    loop: string;
    source: string;
  } {
    const start = this.variableOf(from);
    const at = `t${this.localCount++}`;
    const body = newScope(row);
    body.byExpression.set(row, at);
    this.scopes.push(body);
    const isMet = this.variableOf(condition);
    this.scopes.pop();
    const isInside = `${at} >= 0 && ${at} < ${window}.length`;
    const loop =
      `let ${at} = ${start} >= 0 ? ${start} | 0 : -1;` +
      `for (; ${isInside}; ${at} += ${step}) { ${body.statements.join('')} if (${isMet}) break; }`;
    return { loop, source: `${isInside} ? ${at} : NaN` };
  }

  private sourceOf(node: ExpressionNode): string {
    switch (node.kind) {
      case 'operation':
        return OPERATORS[node.operator](...node.operands.map((operand) => this.variableOf(operand)));
      case 'cell': {
        const { window, column } = node;
        const row = this.variableOf(node.row);
        const values = column === 'ticksBack' ? column : `columns[${indexSource(column)}]`;
        return `${row} >= 0 && ${row} < ${window}.length ? ${window}.${values}[scene * ${window}.length + (${row} | 0)] : NaN`;
      }
      case 'code': {
        const cell = this.variableOf(node.cell);
        const codes = `${node.window}.codes[${indexSource(node.column)}]`;
        return `${cell} >= 0 && ${cell} < ${codes}.length ? ${codes}[${cell} | 0] : NaN`;
      }
      case 'place':
        return `place[${indexSource(node.axis)}][scene]`;
      case 'chance':
        return `random !== undefined && random() < ${node.share} ? 1 : 0`;
      default:
        throw new Error('a row is used outside its search');
    }
  }
}

/** A message's window as compiled code reads it: with the model's order of columns, and its codes for categories. */
function bindWindow(format: RowFormat, { length, ticksBack, columns }: Window): object {
  const ordered = format.columns.map(({ name }) => seriesNamed(columns, name));
  const codes = ordered.map(({ categories }, at) =>
    Float32Array.from(categories, (text) => format.codeOf(at, text)),
  );
  return { length, ticksBack, columns: ordered.map(({ values }) => values), codes };
}

function seriesNamed<Named extends { name: string }>(columns: Named[], name: string): Named {
  const series = findSeries(columns, name);
  if (series) return series;
  throw new Error(`the scenes have no column "${name}", so they are of another game than the model`);
}

/** Computes each group's values, for one scene after another. Training passes `random`, which turns augmentation on. */
export type CompiledExpressions<Group extends string> = (
  scenes: Scenes,
  random?: Random,
) => Record<Group, Float64Array>;

/** Compiles named groups of expressions together, so that they share their common subexpressions. */
export function compile<Group extends string>(
  format: RowFormat,
  groups: Record<Group, Expression[]>,
): CompiledExpressions<Group> {
  const writer = new SourceWriter();
  const outputs = Object.entries<Expression[]>(groups).map(([name, values]) => ({
    name,
    outputSlots: Int32Array.from(values, (value) => writer.slotOf(value)),
  }));
  const bodies = [''];
  for (const statement of writer.top.statements) {
    if (bodies.at(-1)!.length > MAX_FUNCTION_CHARACTERS) bodies.push('');
    bodies[bodies.length - 1] += `{${statement}}\n`;
  }
  const parameters = ['slots', 'scene', 'own', 'nearest', 'place', 'random'];
  const steps = bodies.map((body) => compileFunction(body, parameters) as (...values: unknown[]) => void);
  const slots = new Float64Array(writer.slotCount);

  return (scenes, random) => {
    const { length } = scenes.players;
    const own = bindWindow(format, scenes.own);
    const nearest = bindWindow(format, scenes.nearest);
    const place = format.axes.map((axis) => seriesNamed(scenes.place, format.columns[axis]!.name).values);
    const results = outputs.map(({ outputSlots }) => new Float64Array(length * outputSlots.length));
    for (let scene = 0; scene < length; scene++) {
      for (const step of steps) step(slots, scene, own, nearest, place, random);
      outputs.forEach(({ outputSlots }, group) => {
        const values = results[group]!;
        for (let at = 0; at < outputSlots.length; at++)
          values[scene * outputSlots.length + at] = slots[outputSlots[at]!]!;
      });
    }
    return Object.fromEntries(outputs.map(({ name }, group) => [name, results[group]])) as Record<
      Group,
      Float64Array
    >;
  };
}
