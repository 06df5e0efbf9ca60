// Compiles expressions to JavaScript. All source is written with the `js` tag, which takes only numbers and other code,
// so a model or a recording cannot inject code.
import { type Code, compileCode, joinLines, js } from '../../../aif/sdk/generated-code.js';
import type { Random } from '../../../netcode/random.js';
import type { Scenes, Window } from '../../game/messages/wire.generated.js';
import type { RowFormat } from '../history/row-format.js';
import { findSeries } from '../scenes.js';
import {
  damagedModelError,
  type Expression,
  type ExpressionNode,
  type Operator,
  type WindowName,
} from './expression.js';

const OPERATORS: Record<Operator, (...operands: Code[]) => Code> = {
  add: (a, b) => js`${a} + ${b}`,
  sub: (a, b) => js`${a} - ${b}`,
  mul: (a, b) => js`${a} * ${b}`,
  div: (a, b) => js`${a} / ${b}`,
  min: (a, b) => js`Math.min(${a}, ${b})`,
  max: (a, b) => js`Math.max(${a}, ${b})`,
  less: (a, b) => js`${a} < ${b} ? 1 : 0`,
  equal: (a, b) => js`${a} === ${b} ? 1 : 0`,
  and: (a, b) => js`${a} && ${b}`,
  or: (a, b) => js`${a} || ${b}`,
  not: (a) => js`1 - ${a}`,
  where: (condition, yes, no) => js`${condition} ? ${yes} : ${no}`,
  abs: (a) => js`Math.abs(${a})`,
  sqrt: (a) => js`Math.sqrt(${a})`,
  log: (a) => js`Math.log(${a})`,
  floor: (a) => js`Math.floor(${a})`,
  sin: (a) => js`Math.sin(${a})`,
  cos: (a) => js`Math.cos(${a})`,
  asinh: (a) => js`Math.asinh(${a})`,
  isNaN: (a) => js`${a} !== ${a} ? 1 : 0`,
};

const WINDOWS: Record<WindowName, Code> = { own: js`own`, nearest: js`nearest` };
const PARAMETERS = [js`slots`, js`scene`, js`own`, js`nearest`, js`place`, js`random`];

/** V8 does not optimise a function that is much longer. */
const MAX_FUNCTION_CHARACTERS = 6000;

/** The top level, or the body of one search. Within a scope, a common subexpression is computed once. */
interface Scope {
  row?: Expression;
  statements: Code[];
  byExpression: Map<Expression, Code>;
  bySource: Map<string, Code>;
}

/** Indexes come from a model's JSON, which may be damaged. */
function checkIndex(index: number): number {
  if (Number.isInteger(index)) return index;
  throw damagedModelError(index, 'the index of an axis or a column');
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
  variableOf(value: Expression): Code {
    const { node } = value;
    if (node.kind === 'constant') return js`(${node.value})`;
    // An expression is hoisted out of every search whose loop variable it does not use.
    const scope = this.scopes.findLast(({ row }) => !row || value.rows.has(row))!;
    const variable = scope.byExpression.get(value) ?? this.declare(node, scope);
    scope.byExpression.set(value, variable);
    return variable;
  }

  /** The index in `slots` at which the compiled code leaves an expression's result. */
  slotOf(value: Expression): number {
    const variable = this.variableOf(value);
    if (variable.text.startsWith('slots')) return Number(/\d+/.exec(variable.text)![0]);
    this.top.statements.push(js`slots[${this.slotCount}] = ${variable};`);
    return this.slotCount++;
  }

  private declare(node: ExpressionNode, scope: Scope): Code {
    const { loop = js``, source } = this.loopSource(node) ?? { source: this.sourceOf(node) };
    // Two random draws have the same source, but must stay independent.
    const existing = node.kind === 'chance' ? undefined : scope.bySource.get(source.text);
    if (existing) return existing;
    const variable = scope.row ? js`t${this.localCount++}` : js`slots[${this.slotCount++}]`;
    const keyword = scope.row ? js`const ` : js``;
    scope.statements.push(js`${loop}${keyword}${variable} = ${source};`);
    scope.bySource.set(source.text, variable);
    return variable;
  }

  /** For a node that goes over rows: its loop, and the source that gives its result after the loop. */
  private loopSource(node: ExpressionNode): { loop?: Code; source: Code } | undefined {
    if (node.kind !== 'search' && node.kind !== 'least') return undefined;
    const start = this.variableOf(node.from);
    const at = js`t${this.localCount++}`;
    const body = newScope(node.row);
    body.byExpression.set(node.row, at);
    this.scopes.push(body);
    const result = this.variableOf(node.kind === 'search' ? node.condition : node.value);
    this.scopes.pop();
    const isInside = js`${at} >= 0 && ${at} < ${WINDOWS[node.window]}.length`;
    const loopOf = (step: number, last: Code): Code =>
      js`let ${at} = ${start} >= 0 ? ${start} | 0 : -1;
      for (; ${isInside}; ${at} += ${step}) { ${joinLines(body.statements)} ${last} }`;
    if (node.kind === 'search')
      return { loop: loopOf(node.step, js`if (${result}) break;`), source: js`${isInside} ? ${at} : NaN` };
    const least = js`t${this.localCount++}`;
    const loop = loopOf(1, js`if (${result} < ${least}) ${least} = ${result};`);
    return { loop: js`let ${least} = Infinity; ${loop}`, source: least };
  }

  private sourceOf(node: ExpressionNode): Code {
    switch (node.kind) {
      case 'operation':
        return OPERATORS[node.operator](...node.operands.map((operand) => this.variableOf(operand)));
      case 'cell': {
        const window = WINDOWS[node.window];
        const row = this.variableOf(node.row);
        const values = node.column === 'ticksBack' ? js`ticksBack` : js`columns[${checkIndex(node.column)}]`;
        return js`${row} >= 0 && ${row} < ${window}.length ? ${window}.${values}[scene * ${window}.length + (${row} | 0)] : NaN`;
      }
      case 'code': {
        const cell = this.variableOf(node.cell);
        const codes = js`${WINDOWS[node.window]}.codes[${checkIndex(node.column)}]`;
        return js`${cell} >= 0 && ${cell} < ${codes}.length ? ${codes}[${cell} | 0] : NaN`;
      }
      case 'place':
        return js`place[${checkIndex(node.axis)}][scene]`;
      case 'chance':
        return js`random !== undefined && random() < ${node.share} ? 1 : 0`;
      default:
        throw new Error('a row is used outside its search');
    }
  }
}

/** Splits statements among functions that are short enough for V8 to optimise. */
function functionBodies(statements: Code[]): Code[] {
  const bodies: Code[][] = [];
  let characters = Infinity;
  for (const statement of statements) {
    if (characters > MAX_FUNCTION_CHARACTERS) {
      bodies.push([]);
      characters = 0;
    }
    const block = js`{${statement}}`;
    bodies.at(-1)!.push(block);
    characters += block.text.length;
  }
  return bodies.map(joinLines);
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
  const steps = functionBodies(writer.top.statements).map((body) => compileCode<void>(PARAMETERS, body));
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
