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

/** An input or a state column. A row holds the layout's inputs first, and then its state. */
export interface ColumnSpec {
  name: string;
  /** The column's index in a row. */
  at: number;
  kind: StateColumn['kind'] | 'analogue' | 'digital';
  /** The AI AIM that predicts the column. It is undefined for a context column. */
  owner: AiName | undefined;
  /** For an angle, the size of a full turn. */
  period: number;
  input: InputSpec | undefined;
}

export function columnSpecs(layout: Layout): ColumnSpec[] {
  const specs = inputSpecs(layout).map((input, at): ColumnSpec => {
    const kind = input.isDigital ? 'digital' : 'analogue';
    return { name: input.name, at, kind, owner: 'gse-ai', period: 0, input };
  });
  for (const [name, declared] of Object.entries(layout.state)) {
    const { kind, period = 2 * Math.PI } = declared;
    const engine = engineOf(declared);
    specs.push({
      name,
      at: specs.length,
      kind,
      owner: engine && AI_OF_ENGINE[engine],
      period,
      input: undefined,
    });
  }
  return specs;
}

/** The difference `to - from`. For an angle, it is taken the short way round. */
export function change({ kind, period }: ColumnSpec, from: number, to: number): number {
  const difference = to - from;
  return kind === 'angle' ? difference - period * Math.round(difference / period) : difference;
}

export function isDiscrete({ kind }: ColumnSpec): boolean {
  return kind === 'category' || kind === 'digital';
}

/** The error of a predicted value: its distance from the truth, or 0 or 1 if the column is discrete. */
export function predictionError(spec: ColumnSpec, value: number, truth: number): number {
  const distance = Math.abs(change(spec, value, truth));
  return isDiscrete(spec) ? Math.sign(distance) : distance;
}
