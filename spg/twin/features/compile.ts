// Compiles expressions to JavaScript functions.
import { type Code, compileCode, joinLines, js } from '../../../aif/sdk/generated-code.js';
import type { Random } from '../../../netcode/random.js';
import type { Scenes } from '../../game/messages/wire.generated.js';
import type { RowFormat } from '../history/row-format.js';
import { Expression } from './expression.js';
import { seriesNamed, windowReader } from './scene-rows.js';
import { asNumber, SourceWriter, type Statement, windowVariables } from './source-writer.js';

const PARAMETERS = js`slots, scene, own, ownLength, nearest, nearestLength, place, format, random`;
const TOP_LEVEL_VARIABLE = /\bv0_\d+/g;

/** V8 optimises short functions sooner, and very long ones not at all. */
const MAX_FUNCTION_CHARACTERS = 6000;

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

/** A variable that a later function needs is passed on in the array `slots`, from `firstSlot` on. */
function functionBodies(statements: Statement[], firstSlot: number): { bodies: Code[]; slotCount: number } {
  const passedOn = new Map<string, Code>();
  const functions = splitIntoFunctions(statements);
  const sources = functions.map((own) => joinLines(own.map(({ code }) => code)));
  const used = sources.map(({ text }) => new Set(text.match(TOP_LEVEL_VARIABLE)));
  const bodies = functions.map((own, at) => {
    const loads = [...used[at]!].flatMap((name) => passedOn.get(name) ?? []);
    const stores = own.flatMap(({ declared }) => {
      if (!declared || !used.slice(at + 1).some((names) => names.has(declared.code.text))) return [];
      const slot = js`slots[${firstSlot + passedOn.size}]`;
      const load = declared.type === 'boolean' ? js`${slot} === 1` : slot;
      passedOn.set(declared.code.text, js`const ${declared.code} = ${load};`);
      return js`${slot} = ${asNumber(declared)};`;
    });
    return joinLines([...loads, sources[at]!, ...stores]);
  });
  return { bodies, slotCount: firstSlot + passedOn.size };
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
  const outputs = Object.values<Expression[]>(groups).flat();
  outputs.forEach((output, slot) => {
    const value = asNumber(writer.valueOf(output));
    writer.statements.push({ code: js`slots[${slot}] = ${value};` });
  });
  const { bodies, slotCount } = functionBodies(writer.statements, outputs.length);
  const variables = joinLines([windowVariables('own', format), windowVariables('nearest', format)]);
  const steps = bodies.map((body) =>
    compileCode<(...values: unknown[]) => void>(
      [],
      js`return (${PARAMETERS}) => { ${variables} ${body} };`,
    )(),
  );
  const slots = new Float64Array(slotCount);
  const sizes = Object.values<Expression[]>(groups).map(({ length }) => length);

  return (scenes, random) => {
    const { length } = scenes.players;
    const own = windowReader(format, scenes, 'own', [...writer.usedColumns.own]);
    const nearest = windowReader(format, scenes, 'nearest', [...writer.usedColumns.nearest]);
    const place = format.axes.map((axis) => seriesNamed(scenes.place, format.columns[axis]!.name).values);
    const results = sizes.map((size) => new Float64Array(length * size));
    for (let scene = 0; scene < length; scene++) {
      const ownRows = own.at(scene);
      const nearestRows = nearest.at(scene);
      for (const step of steps)
        step(slots, scene, ownRows, own.length, nearestRows, nearest.length, place, format, random);
      for (let group = 0, slot = 0; group < sizes.length; group++) {
        const values = results[group]!;
        const size = sizes[group]!;
        for (let at = scene * size; at < (scene + 1) * size; at++) values[at] = slots[slot++]!;
      }
    }
    return Object.fromEntries(Object.keys(groups).map((name, group) => [name, results[group]])) as Record<
      Group,
      Float64Array
    >;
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
