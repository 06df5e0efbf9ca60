// Writes expressions as JavaScript statements. All source is written with the `js` tag, which takes only numbers and
// other code, so a model or a recording cannot inject code.
import { type Code, joinLines, js } from '../../../aif/sdk/generated-code.js';
import type { RowFormat } from '../history/row-format.js';
import { flagPosition } from '../history/track.js';
import {
  damagedModelError,
  type Expression,
  type ExpressionNode,
  type Operator,
  type WindowName,
} from './expression.js';

/** The source of a value. A `boolean` stands for 1 or 0, and an `index` is known to be a small integer, 0 or more. */
export interface Value {
  code: Code;
  type: 'number' | 'boolean' | 'index';
  /** Set if the value is known while compiling. */
  constant?: number;
}

export interface Statement {
  code: Code;
  /** The variable that it declares. */
  declared?: Value;
}

/** The top level, or the body of one loop. Within a scope, a common subexpression is computed once. */
interface Scope {
  row?: Expression;
  depth: number;
  statements: Statement[];
  byExpression: Map<Expression, Value>;
  bySource: Map<string, Value>;
}

type Source = Value | { type: Value['type']; loop: (result: Code) => Code };

const WINDOWS: Record<WindowName, Code> = { own: js`own`, nearest: js`nearest` };
const MAX_INDEX = 1 << 16;

export function asNumber({ code, type }: Value): Code {
  return type === 'boolean' ? js`(${code} ? 1 : 0)` : code;
}

const number = (code: Code): Value => ({ code, type: 'number' });
const boolean = (code: Code): Value => ({ code, type: 'boolean' });

function numeric(write: (...operands: Code[]) => Code): (...operands: Value[]) => Value {
  return (...operands) => number(write(...operands.map(asNumber)));
}

function logical(write: (a: Code, b: Code) => Code): (a: Value, b: Value) => Value {
  return (a, b) =>
    a.type === 'boolean' && b.type === 'boolean' ? boolean(write(a.code, b.code)) : numeric(write)(a, b);
}

/** A comparison with a constant keeps NaN as `Math.min` and `Math.max` do, and is faster. */
function bounded(exceeds: Code, call: Code): (a: Value, b: Value) => Value {
  return (a, b) => {
    const [limit, value] = a.constant === undefined ? [b, a] : [a, b];
    if (!limit.constant) return number(js`${call}(${asNumber(a)}, ${asNumber(b)})`);
    return number(js`${asNumber(value)} ${exceeds} ${limit.code} ? ${limit.code} : ${asNumber(value)}`);
  };
}

const OPERATORS: Record<Operator, (...operands: Value[]) => Value> = {
  add: (a, b) => ({
    code: js`${asNumber(a)} + ${asNumber(b)}`,
    type: a.type === 'index' && b.type === 'index' ? 'index' : 'number',
  }),
  sub: numeric((a, b) => js`${a} - ${b}`),
  mul: numeric((a, b) => js`${a} * ${b}`),
  div: numeric((a, b) => js`${a} / ${b}`),
  min: bounded(js`>`, js`Math.min`),
  max: bounded(js`<`, js`Math.max`),
  less: (a, b) => boolean(js`${asNumber(a)} < ${asNumber(b)}`),
  equal: (a, b) => boolean(js`${asNumber(a)} === ${asNumber(b)}`),
  and: logical((a, b) => js`${a} && ${b}`),
  or: logical((a, b) => js`${a} || ${b}`),
  not: (a) => (a.type === 'boolean' ? boolean(js`!${a.code}`) : number(js`1 - ${a.code}`)),
  where: (condition, yes, no) => number(js`${condition.code} ? ${asNumber(yes)} : ${asNumber(no)}`),
  abs: numeric((a) => js`Math.abs(${a})`),
  sqrt: numeric((a) => js`Math.sqrt(${a})`),
  log: numeric((a) => js`Math.log(${a})`),
  floor: numeric((a) => js`Math.floor(${a})`),
  sin: numeric((a) => js`Math.sin(${a})`),
  cos: numeric((a) => js`Math.cos(${a})`),
  asinh: numeric((a) => js`Math.asinh(${a})`),
  isNaN: (a) => boolean(js`${a.code} !== ${a.code}`),
};

/** Indexes come from a model's JSON, which may be damaged. */
function checkIndex(index: number, count: number): number {
  if (Number.isInteger(index) && index >= 0 && index < count) return index;
  throw damagedModelError(index, 'the index of an axis or a column');
}

function newScope(depth: number, row?: Expression): Scope {
  return { row, depth, statements: [], byExpression: new Map(), bySource: new Map() };
}

/** The variables through which statements read a window. It is a `TrackWindow`, and a search goes over `length` rows. */
export function windowVariables(name: WindowName, { width }: RowFormat): Code {
  const window = WINDOWS[name];
  return js`const ${window} = ${window}Windows[at], ${window}Cells = ${window}.cells, ${window}Ticks = ${window}.ticks, ${window}Tick = ${window}.tick,
    ${window}Count = ${window}.count | 0, ${window}Newest = ${window}.newest | 0,
    ${window}Start = (${window}Newest * ${width}) | 0;`;
}

/**
 * A variable is named by its depth and its position in its scope. Two loops that do the same thus have the same source,
 * and run once.
 */
export class SourceWriter {
  readonly usedColumns: Record<WindowName, Set<number>> = { own: new Set(), nearest: new Set() };
  private readonly scopes = [newScope(0)];

  constructor(private readonly format: RowFormat) {}

  /** The statements of the top level. */
  get statements(): Statement[] {
    return this.scopes[0]!.statements;
  }

  /** Makes an expression stand for a variable that the caller declares. */
  bind(parameter: Expression, variable: Code): void {
    this.scopes[0]!.byExpression.set(parameter, number(variable));
  }

  /** Writes the statements that an expression needs, and returns what holds its result. */
  valueOf(expression: Expression): Value {
    const { node } = expression;
    if (node.kind === 'constant') {
      const isIndex = Number.isInteger(node.value) && node.value >= 0 && node.value < MAX_INDEX;
      return { code: js`(${node.value})`, type: isIndex ? 'index' : 'number', constant: node.value };
    }
    // An expression is hoisted out of every loop whose variable it does not use.
    const scope = this.scopes.findLast(({ row }) => !row || expression.rows.has(row))!;
    const value =
      scope.byExpression.get(expression) ??
      this.declare(this.sourceOf(node, scope), scope, node.kind === 'chance');
    scope.byExpression.set(expression, value);
    return value;
  }

  private declare(source: Source, scope: Scope, isRandom = false): Value {
    const write = (variable: Code): Code =>
      'loop' in source ? source.loop(variable) : js`const ${variable} = ${source.code};`;
    const key = write(js`result`).text;
    // Two random draws have the same source, but must stay independent.
    const existing = isRandom ? undefined : scope.bySource.get(key);
    if (existing) return existing;
    const declared = { code: js`v${scope.depth}_${scope.statements.length}`, type: source.type };
    scope.statements.push({ code: write(declared.code), declared });
    scope.bySource.set(key, declared);
    return declared;
  }

  private sourceOf(node: ExpressionNode, scope: Scope): Source {
    switch (node.kind) {
      case 'operation':
        return OPERATORS[node.operator](...node.operands.map((operand) => this.valueOf(operand)));
      case 'cell':
        return this.cellSource(node);
      case 'code': {
        const column = checkIndex(node.column, this.format.columns.length);
        const text = js`${WINDOWS[node.window]}.categories[${column}][${asNumber(this.valueOf(node.cell))} | 0]`;
        return number(js`${this.valueOf(node.cell).code} >= 0 ? format.codeOf(${column}, ${text}) : NaN`);
      }
      case 'place':
        return number(js`place[${checkIndex(node.axis, this.format.axes.length)}][scene]`);
      case 'chance':
        return boolean(js`random !== undefined && random() < ${node.share}`);
      case 'search':
      case 'least':
        return this.loopSource(node, scope);
      default:
        throw new Error('a row is used outside its search');
    }
  }

  private cellSource({ window: name, column, row: at }: ExpressionNode & { kind: 'cell' }): Value {
    const { width, columns, axes } = this.format;
    const window = WINDOWS[name];
    const given = this.valueOf(at);
    const isIndex = given.type === 'index';
    const row = isIndex ? given.code : js`(${given.code} | 0)`;
    const exists = js`${isIndex ? js`` : js`${given.code} >= 0 && `}${given.code} < ${window}Count`;
    if (column === 'ticksBack')
      return number(js`${exists} ? ${window}Tick - ${window}Ticks[(${window}Newest - ${row}) | 0] : NaN`);
    this.usedColumns[name].add(checkIndex(column, columns.length));
    const cell = (offset: number): Code =>
      js`${window}Cells[(${window}Start - ${row} * ${width} + ${offset}) | 0]`;
    if (!axes.includes(column)) return number(js`${exists} ? ${cell(column)} : NaN`);
    const { offset, mask } = flagPosition(this.format, column);
    const origin = js`${window}.origin[${axes.indexOf(column)}]`;
    return number(js`${exists} && (${cell(offset)} & ${mask}) === 0 ? ${cell(column)} - ${origin} : NaN`);
  }

  /** The first row that a search need look at, if it says which it can skip. */
  private skippedRows({ skip, window: name }: ExpressionNode & { kind: 'search' }): Value | undefined {
    if (!skip || (skip.kind === 'repeats' && this.format.axes.includes(skip.column))) return undefined;
    const window = WINDOWS[name];
    const code =
      skip.kind === 'repeats'
        ? js`counter.repeats(${window}, ${skip.column})`
        : js`counter.steadyRows(${window}, ${skip.maxAge})`;
    return this.declare({ code, type: 'index' }, this.scopes[0]!);
  }

  private loopSource(node: ExpressionNode & { kind: 'search' | 'least' }, scope: Scope): Source {
    const from = (node.kind === 'search' && this.skippedRows(node)) || this.valueOf(node.from);
    const body = newScope(scope.depth + 1, node.row);
    const row = js`row${body.depth}`;
    body.byExpression.set(node.row, { code: row, type: 'index' });
    this.scopes.push(body);
    const value = this.valueOf(node.kind === 'search' ? node.condition : node.value);
    this.scopes.pop();
    const step = node.kind === 'search' ? node.step : 1;
    const length = js`${WINDOWS[node.window]}Length`;
    const start = from.type === 'index' ? from.code : js`${from.code} >= 0 ? ${from.code} | 0 : ${length}`;
    const isInside = js`${step < 0 ? js`${row} >= 0 && ` : js``}${row} < ${length}`;
    const head = js`for (let ${row} = ${start}; ${isInside}; ${row} += ${step})`;
    const statements = joinLines(body.statements.map(({ code }) => code));
    const loop = (result: Code): Code =>
      node.kind === 'search'
        ? js`let ${result} = NaN; ${head} { ${statements} if (${value.code}) { ${result} = ${row}; break; } }`
        : js`let ${result} = Infinity; ${head} { ${statements} if (${value.code} < ${result}) ${result} = ${asNumber(value)}; }`;
    return { type: 'number', loop };
  }
}
