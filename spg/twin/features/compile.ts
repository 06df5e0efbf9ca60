// Turns expressions into JavaScript. Only numbers and fixed text go into the source, never a name of the user's.
import { compileFunction } from 'node:vm';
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
const CHARACTERS_A_FUNCTION = 6000;

/** The top level, or the body of one search. An expression that stands twice in it is worked out once. */
interface Scope {
  row?: Expression;
  statements: string[];
  byValue: Map<Expression, string>;
  bySource: Map<string, string>;
}

function newScope(row?: Expression): Scope {
  return { row, statements: [], byValue: new Map(), bySource: new Map() };
}

/** Top-level results go into the array `slots`, so that the statements can be split among functions. */
class SourceWriter {
  readonly top = newScope();
  slotCount = 0;
  private readonly scopes = [this.top];
  private localCount = 0;

  /** Writes what a value needs, and gives the variable that holds it. */
  variableOf(value: Expression): string {
    const { node } = value;
    if (node.kind === 'constant') return `(${node.value})`;
    const scope = this.scopes.findLast(({ row }) => !row || value.rows.has(row))!;
    const variable = scope.byValue.get(value) ?? this.declare(node, scope);
    scope.byValue.set(value, variable);
    return variable;
  }

  slotOf(value: Expression): number {
    const variable = this.variableOf(value);
    if (variable.startsWith('slots')) return Number(/\d+/.exec(variable)![0]);
    this.top.statements.push(`slots[${this.slotCount}] = ${variable};`);
    return this.slotCount++;
  }

  private declare(node: ExpressionNode, scope: Scope): string {
    const source = node.kind === 'search' ? this.writeSearch(node, scope) : this.sourceOf(node);
    const known = node.kind === 'chance' ? undefined : scope.bySource.get(source);
    if (known) return known;
    const variable = scope.row ? `t${this.localCount++}` : `slots[${this.slotCount++}]`;
    const keyword = scope.row ? 'const ' : '';
    const loop = node.kind === 'search' ? scope.statements.pop() : '';
    scope.statements.push(`${loop}${keyword}${variable} = ${source};`);
    scope.bySource.set(source, variable);
    return variable;
  }

  /** Leaves the loop as the scope's last statement. */
  private writeSearch(
    { window, from, step, row, condition }: ExpressionNode & { kind: 'search' },
    scope: Scope,
  ): string {
    const start = this.variableOf(from);
    const [at, body] = [`t${this.localCount++}`, newScope(row)];
    body.byValue.set(row, at);
    this.scopes.push(body);
    const isMet = this.variableOf(condition);
    this.scopes.pop();
    const isInside = `${at} >= 0 && ${at} < ${window}.length`;
    scope.statements.push(
      `let ${at} = ${start} >= 0 ? ${start} | 0 : -1;` +
        `for (; ${isInside}; ${at} += ${step}) { ${body.statements.join('')} if (${isMet}) break; }`,
    );
    return `${isInside} ? ${at} : NaN`;
  }

  private sourceOf(node: ExpressionNode): string {
    switch (node.kind) {
      case 'operation':
        return OPERATORS[node.operator](...node.operands.map((operand) => this.variableOf(operand)));
      case 'cell': {
        const { window, column } = node;
        const row = this.variableOf(node.row);
        const values = column === 'ticksBack' ? column : `columns[${column}]`;
        return `${row} >= 0 && ${row} < ${window}.length ? ${window}.${values}[scene * ${window}.length + (${row} | 0)] : NaN`;
      }
      case 'code': {
        const [cell, codes] = [this.variableOf(node.cell), `${node.window}.codes[${node.column}]`];
        return `${cell} >= 0 && ${cell} < ${codes}.length ? ${codes}[${cell} | 0] : NaN`;
      }
      case 'place':
        return `place[${node.axis}][scene]`;
      case 'chance':
        return `random !== undefined && random() < ${node.share} ? 1 : 0`;
      default:
        throw new Error('a row is used outside its search');
    }
  }
}

/** A message's window, with its columns in the model's order and its categories in the model's terms. */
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

/** Gives each group's values, scene after scene. Training passes `random`, to vary its samples. */
export type CompiledExpressions<Group extends string> = (
  scenes: Scenes,
  random?: Random,
) => Record<Group, Float64Array>;

export function compile<Group extends string>(
  format: RowFormat,
  groups: Record<Group, Expression[]>,
): CompiledExpressions<Group> {
  const writer = new SourceWriter();
  const outputs = Object.entries<Expression[]>(groups).map(([name, values]) => ({
    name,
    places: Int32Array.from(values, (value) => writer.slotOf(value)),
  }));
  const bodies = [''];
  for (const statement of writer.top.statements) {
    if (bodies.at(-1)!.length > CHARACTERS_A_FUNCTION) bodies.push('');
    bodies[bodies.length - 1] += `{${statement}}\n`;
  }
  const parameters = ['slots', 'scene', 'own', 'nearest', 'place', 'random'];
  const steps = bodies.map((body) => compileFunction(body, parameters) as (...values: unknown[]) => void);
  const slots = new Float64Array(writer.slotCount);

  return (scenes, random) => {
    const { length } = scenes.players;
    const [own, nearest] = [bindWindow(format, scenes.own), bindWindow(format, scenes.nearest)];
    const place = format.axes.map((axis) => seriesNamed(scenes.place, format.columns[axis]!.name).values);
    const results = outputs.map(({ places }) => new Float64Array(length * places.length));
    for (let scene = 0; scene < length; scene++) {
      for (const step of steps) step(slots, scene, own, nearest, place, random);
      outputs.forEach(({ places }, group) => {
        const values = results[group]!;
        for (let at = 0; at < places.length; at++) values[scene * places.length + at] = slots[places[at]!]!;
      });
    }
    return Object.fromEntries(outputs.map(({ name }, group) => [name, results[group]])) as Record<
      Group,
      Float64Array
    >;
  };
}
