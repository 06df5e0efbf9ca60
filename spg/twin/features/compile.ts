// Compiles expressions to JavaScript functions.
import { type Code, compileCode, joinLines, js } from '../../../aif/sdk/generated-code.js';
import type { Random } from '../../../netcode/random.js';
import type { Scenes } from '../../game/messages/wire.generated.js';
import type { RowFormat } from '../history/row-format.js';
import { RunCounter } from '../history/row-runs.js';
import { Expression } from './expression.js';
import { seriesNamed, windowOpener } from './scene-rows.js';
import { asNumber, SourceWriter, type Statement, windowVariables } from './source-writer.js';

/** A function goes over the scenes from `first` on, one for each window. `results` has room for `sceneCount`. */
const PARAMETERS = js`results, sceneCount, slots, first, ownWindows, ownLength, nearestWindows, nearestLength, place,
  format, counter, random`;
const TOP_LEVEL_VARIABLE = /\bv0_\d+/g;

/** V8 optimises short functions sooner, and very long ones not at all. */
const MAX_FUNCTION_CHARACTERS = 6000;

/** Each function takes this many scenes in turn, while its machine code is in the processor's cache. */
const SCENES_PER_CALL = 16;

function splitIntoFunctions(statements: Statement[]): Statement[][] {
  const functions: Statement[][] = [];
  let characters = Infinity;
  for (const statement of statements) {
    if (characters > MAX_FUNCTION_CHARACTERS) {
      functions.push([]);
      characters = 0;
    }
    functions.at(-1)!.push(statement);
    characters += statement.code.text.length;
  }
  return functions;
}

/** A variable that a later function needs is passed on in the array `slots`. */
function functionBodies(statements: Statement[]): { bodies: Code[]; slotCount: number } {
  const passedOn = new Map<string, Code>();
  const functions = splitIntoFunctions(statements);
  const sources = functions.map((own) => joinLines(own.map(({ code }) => code)));
  const used = sources.map(({ text }) => new Set(text.match(TOP_LEVEL_VARIABLE)));
  const bodies = functions.map((own, at) => {
    const loads = [...used[at]!].flatMap((name) => passedOn.get(name) ?? []);
    const stores = own.flatMap(({ declared }) => {
      if (!declared || !used.slice(at + 1).some((names) => names.has(declared.code.text))) return [];
      const slot = js`slots[(${passedOn.size * SCENES_PER_CALL} + at) | 0]`;
      const load = declared.type === 'boolean' ? js`${slot} === 1` : slot;
      passedOn.set(declared.code.text, js`const ${declared.code} = ${load};`);
      return js`${slot} = ${asNumber(declared)};`;
    });
    return joinLines([...loads, sources[at]!, ...stores]);
  });
  return { bodies, slotCount: passedOn.size * SCENES_PER_CALL };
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
  const writer = new SourceWriter(format);
  let valuesPerScene = 0;
  // The groups lie one after another in one array.
  const outputs = Object.entries<Expression[]>(groups).map(([name, values]) => {
    const before = valuesPerScene;
    values.forEach((output, at) => {
      const value = asNumber(writer.valueOf(output));
      const index = js`(sceneCount * ${before} + scene * ${values.length} + ${at}) | 0`;
      writer.statements.push({ code: js`results[${index}] = ${value};` });
    });
    valuesPerScene += values.length;
    return { name, start: before, end: valuesPerScene };
  });
  const { bodies, slotCount } = functionBodies(writer.statements);
  const variables = joinLines([windowVariables('own', format), windowVariables('nearest', format)]);
  const steps = bodies.map((body) =>
    compileCode<void>(
      [PARAMETERS],
      js`for (let at = 0; at < ownWindows.length; at++) { const scene = (first + at) | 0; ${variables} ${body} }`,
    ),
  );
  const slots = new Float64Array(slotCount);
  const counter = new RunCounter(format);
  const openOwn = windowOpener(format, 'own', [...writer.usedColumns.own]);
  const openNearest = windowOpener(format, 'nearest', [...writer.usedColumns.nearest]);

  return (scenes, random) => {
    const { length } = scenes.players;
    const own = openOwn(scenes);
    const nearest = openNearest(scenes);
    const place = format.axes.map((axis) => seriesNamed(scenes.place, format.columns[axis]!.name).values);
    const results = new Float64Array(length * valuesPerScene);
    // Random numbers are drawn scene by scene, so that a seed's model does not depend on how the code is split.
    const scenesPerCall = random ? 1 : SCENES_PER_CALL;
    for (let first = 0; first < length; first += scenesPerCall) {
      const end = Math.min(length, first + scenesPerCall);
      const windows = [own.read(first, end), own.length, nearest.read(first, end), nearest.length] as const;
      counter.forgetRuns();
      for (const step of steps)
        step(results, length, slots, first, ...windows, place, format, counter, random);
    }
    const parts = outputs.map(({ name, start, end }) => [
      name,
      results.subarray(length * start, length * end),
    ]);
    return Object.fromEntries(parts) as Record<Group, Float64Array>;
  };
}

/**
 * Compiles a formula that reads no window into a loop over a matrix, which it changes in place. Each of the matrix's
 * columns has two parameters. One short loop runs faster than a copy of the formula for each column.
 */
export function compileElementwise(
  format: RowFormat,
  formula: (value: Expression, a: Expression, b: Expression) => Expression,
): (matrix: Float64Array, a: Float64Array, b: Float64Array) => void {
  const writer = new SourceWriter(format);
  const parameter = (variable: Code): Expression => {
    const expression = new Expression({ kind: 'row' });
    writer.bind(expression, variable);
    return expression;
  };
  const result = writer.valueOf(
    formula(parameter(js`matrix[at]`), parameter(js`a[column]`), parameter(js`b[column]`)),
  );
  return compileCode<void>(
    [js`matrix`, js`a`, js`b`],
    js`for (let at = 0; at < matrix.length; )
      for (let column = 0; column < a.length; column++, at++) {
        ${joinLines(writer.statements.map(({ code }) => code))}
        matrix[at] = ${asNumber(result)};
      }`,
  );
}
