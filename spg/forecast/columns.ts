import type { Layout, StateColumn } from '../game/layout.generated.js';
import { engineOf, type InputSpec, inputSpecs } from '../game/layout.js';
import { type ModelName, STATE_MODELS } from '../learning/twin-model.js';

/** An input or a state column, at its place in a row: the layout's inputs, then its state. */
export interface ColumnSpec {
  name: string;
  at: number;
  kind: StateColumn['kind'] | 'analogue' | 'digital';
  /** The AI AIM that predicts it. Context has none. */
  owner: ModelName | undefined;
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
    return { name, kind, owner: engine && STATE_MODELS[engine], period, input: undefined };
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
export function missOf(spec: ColumnSpec, value: number, truth: number): number {
  const distance = Math.abs(change(spec, value, truth));
  return isDiscrete(spec) ? Math.sign(distance) : distance;
}
