import type { Engine, Layout, StateColumn } from './layout.generated.js';
import { engineOf, type InputSpec, inputSpecs } from './layout.js';

/** The AI AIM that predicts each engine's columns. GSE-AI predicts the inputs. */
const AI_OF_ENGINE = {
  physics: 'pe-ai',
  behaviour: 'be-ai',
  rules: 're-ai',
} as const satisfies Record<Engine, string>;
export const AI_NAMES = ['gse-ai', ...Object.values(AI_OF_ENGINE)] as const;
export type AiName = (typeof AI_NAMES)[number];

/** One value of a row. A category is text, and an empty cell is undefined. */
export type Cell = number | string | undefined;

/** An input or a state column, at its place in a row: the layout's inputs, then its state. */
export interface ColumnSpec {
  name: string;
  at: number;
  kind: StateColumn['kind'] | 'analogue' | 'digital';
  /** The AI AIM that predicts it. Context has none. */
  owner: AiName | undefined;
  /** A full turn of an angle. */
  period: number;
  input: InputSpec | undefined;
}

export function columnSpecs(layout: Layout): ColumnSpec[] {
  const inputs = inputSpecs(layout).map((input): Omit<ColumnSpec, 'at'> => {
    const kind = input.isDigital ? 'digital' : 'analogue';
    return { name: input.name, kind, owner: 'gse-ai', period: 0, input };
  });
  const state = Object.entries(layout.state).map(([name, declared]): Omit<ColumnSpec, 'at'> => {
    const { kind, period = 2 * Math.PI } = declared;
    const engine = engineOf(declared);
    return { name, kind, owner: engine && AI_OF_ENGINE[engine], period, input: undefined };
  });
  return [...inputs, ...state].map((spec, at) => ({ ...spec, at }));
}

/** The change from one value to another. An angle goes the short way round. */
export function change({ kind, period }: ColumnSpec, from: number, to: number): number {
  const plain = to - from;
  return kind === 'angle' ? plain - period * Math.round(plain / period) : plain;
}

export function isDiscrete({ kind }: ColumnSpec): boolean {
  return kind === 'category' || kind === 'digital';
}

/** How wrong a value is: the distance for a number or an angle, and else 0 or 1. */
export function predictionError(spec: ColumnSpec, value: number, truth: number): number {
  const distance = Math.abs(change(spec, value, truth));
  return isDiscrete(spec) ? Math.sign(distance) : distance;
}
