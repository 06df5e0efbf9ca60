import type { Engine, InputColumn, Layout, StateColumn } from './layout.generated.js';
import { column } from './messages/frame.js';
import type { Rows } from './messages/wire.generated.js';

/** The engines, in the order in which they run. */
export const ENGINES = ['behaviour', 'physics', 'rules'] as const satisfies Engine[];

export interface InputSpec {
  name: string;
  isDigital: boolean;
  isOneShot: boolean;
  min: number;
  max: number;
  /** The value when the controller is released. */
  neutral: number;
}

export function clamp(value: number, min: number, max: number): number {
  if (value < min) return min;
  return value > max ? max : value;
}

function inputSpec(name: string, { kind, min = -1, max = 1, oneShot = false }: InputColumn): InputSpec {
  const range = kind === 'digital' ? { min: 0, max: 1 } : { min, max };
  const neutral = range.min <= 0 && range.max >= 0 ? 0 : (range.min + range.max) / 2;
  return { name, isDigital: kind === 'digital', isOneShot: oneShot, ...range, neutral };
}

export function inputSpecs(layout: Layout): InputSpec[] {
  return Object.entries(layout.inputs).map(([name, declared]) => inputSpec(name, declared));
}

/** The legal value of an input that is nearest to `value`. */
export function legalInput({ isDigital, min, max }: InputSpec, value: number): number {
  return isDigital ? Math.round(clamp(value, 0, 1)) : clamp(value, min, max);
}

/** The stand-in for a missing input, given a prediction of it. A one-shot action such as Fire is never invented. */
export function standInInput(spec: InputSpec, guess: number): number {
  return spec.isOneShot ? spec.neutral : legalInput(spec, guess);
}

/** The engine that owns a column. It is undefined for a context column. */
export function engineOf({ kind, engine }: StateColumn): Engine | undefined {
  return kind === 'position' ? 'physics' : engine;
}

export function columnsOfEngine(layout: Layout, engine: Engine): string[] {
  return Object.keys(layout.state).filter((name) => engineOf(layout.state[name]!) === engine);
}

/** A layout's game, as a message names it. */
export function describeGame({ name }: Layout): string {
  return name === undefined ? 'a game with no name' : `"${name}"`;
}

export function positionColumns(layout: Layout): string[] {
  return Object.keys(layout.state).filter((name) => layout.state[name]!.kind === 'position');
}

/** Appends underscores to a name until no input or state column has it, in any letter case. */
export function unusedName({ inputs, state }: Layout, preferred: string): string {
  const taken = [...Object.keys(inputs), ...Object.keys(state)].map((name) => name.toLowerCase());
  let name = preferred;
  while (taken.includes(name.toLowerCase())) name += '_';
  return name;
}

export function isAlive(layout: Layout, actors: Rows, row: number): boolean {
  return row >= 0 && (layout.alive === undefined || column(actors, layout.alive)[row] !== 0);
}

/** Describes the tick rate and each column, with all that a model depends on. */
function describeLayout(layout: Layout): string[] {
  return [
    `${layout.tickRate} ticks a second`,
    ...inputSpecs(layout).map(
      ({ name, isDigital, min, max }) => `input ${name} (${isDigital ? 'digital' : `${min} to ${max}`})`,
    ),
    ...Object.entries(layout.state).map(([name, state]) => {
      const period =
        state.kind === 'angle' ? ` of ${Number((state.period ?? 2 * Math.PI).toPrecision(4))}` : '';
      return `state ${name} (${state.kind}${period}, ${engineOf(state) ?? 'context'})`;
    }),
  ];
}

/** Describes the first difference between two layouts that matters to a model, if any. Column order does not matter. */
export function layoutDifference(a: Layout, b: Layout): string | undefined {
  const first = describeLayout(a);
  const second = describeLayout(b);
  const onlyInFirst = first.find((item) => !second.includes(item));
  const onlyInSecond = second.find((item) => !first.includes(item));
  if (onlyInFirst === undefined && onlyInSecond === undefined) return undefined;
  return `${onlyInFirst ?? 'no further column'} against ${onlyInSecond ?? 'no further column'}`;
}
