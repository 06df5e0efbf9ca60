// The step networks of PE-AI, BE-AI and RE-AI in version 1. Each reads four ticks of an actor's state and its next
// input. It predicts the residual of the next state: to dead reckoning for a position, and to no change for the rest.
import { AI_NAMES, type AiName, change, type ColumnSpec } from '../../game/columns.js';
import { clamp } from '../../game/layout.js';
import type { GMStar } from '../../game/messages/wire.generated.js';
import type { RowFormat } from '../history/row-format.js';
import { mergeAnswers, type Predictor } from '../predictor.js';
import { CategoryTable, findSeries, gapCount } from '../scenes.js';
import { normalised, type StepNetwork } from './step-inputs.js';

/** What training measured of one state column. */
export interface ColumnEncoding {
  mean: number;
  spread: number;
  min: number;
  max: number;
  /** The usual size of a change. */
  change: number;
  /** The usual size of the classic method's error. */
  miss: number;
  /** Every change seen was a whole multiple of this. */
  step: number;
  categories: number[];
}

/** An actor's state columns at each of its last ticks, the newest first. */
type RecentStates = number[][];

const HISTORY_TICKS = 4;
const FEATURE_LIMIT = 6;
/** This is added to the logit of a category's current value. */
const STAY_LOGIT = 4;

/** Advances one actor's state by one tick. */
class Stepper {
  readonly specs: ColumnSpec[];
  private readonly aliveColumn: number;

  constructor(
    format: RowFormat,
    private readonly encodings: ColumnEncoding[],
    private readonly networks: Partial<Record<AiName, StepNetwork>>,
  ) {
    this.specs = format.columns.slice(format.inputCount);
    this.aliveColumn = this.specs.findIndex(({ name }) => name === format.layout.alive);
  }

  /** All three networks run, since each sees what the others predicted a tick before. */
  step(past: RecentStates, inputs: number[]): RecentStates {
    const state = this.specs.flatMap((_, column) => this.columnFeatures(past, column));
    const features = [...state.map((value) => clamp(value, -FEATURE_LIMIT, FEATURE_LIMIT)), 1, ...inputs];
    const next = [...past[0]!];
    for (const name of AI_NAMES.slice(1)) {
      let outputs = this.networks[name]?.(features);
      for (const [column, { owner, kind }] of this.specs.entries()) {
        if (owner !== name || !outputs) continue;
        next[column] = this.nextValue(past, column, outputs);
        outputs = outputs.subarray(kind === 'category' ? this.encodings[column]!.categories.length : 1);
      }
    }
    return [next, ...past.slice(0, -1)];
  }

  /** Dying and respawning are not motion. */
  private movement(past: RecentStates, column: number, back: number): number {
    const to = past[back]!;
    const from = past[back + 1]!;
    return to[this.aliveColumn] === 0 || from[this.aliveColumn] === 0 ? 0 : to[column]! - from[column]!;
  }

  private columnFeatures(past: RecentStates, column: number): number[] {
    const spec = this.specs[column]!;
    const { mean, spread, min, max, change: usualChange, categories } = this.encodings[column]!;
    const value = past[0]![column]!;
    if (spec.kind === 'position')
      return [0, 1, 2].map((back) => this.movement(past, column, back) / usualChange);
    if (spec.kind === 'category') return categories.map((category) => Number(category === value));
    const rate = change(spec, past[1]![column]!, value) / usualChange;
    const radians = (2 * Math.PI * value) / spec.period;
    const clamped = clamp(value, min, max);
    if (spec.kind === 'angle') return [rate, Math.sin(radians), Math.cos(radians)];
    const nearness = (distance: number): number => Math.max(0, 1 - distance / (2 * usualChange));
    return [rate, (clamped - mean) / spread, nearness(clamped - min), nearness(max - clamped)];
  }

  /** The column's next value. `outputs` starts at the column's own outputs. */
  private nextValue(past: RecentStates, column: number, outputs: Float32Array): number {
    const { kind } = this.specs[column]!;
    const { miss, step, categories } = this.encodings[column]!;
    const present = past[0]![column]!;
    if (kind !== 'category') {
      const move = (kind === 'position' ? this.movement(past, column, 0) : 0) + outputs[0]! * miss;
      return present + Math.round(move / step) * step;
    }
    const logits = categories.map((category, at) => outputs[at]! + (category === present ? STAY_LOGIT : 0));
    return categories.includes(present) ? categories[logits.indexOf(Math.max(...logits))]! : present;
  }
}

export function statePredictor(
  format: RowFormat,
  encodings: ColumnEncoding[],
  networks: Partial<Record<AiName, StepNetwork>>,
  name: AiName,
): Predictor {
  const stepper = new Stepper(format, encodings, networks);
  const inputSpecs = format.columns.flatMap(({ input }) => input ?? []);

  /** The state at each of a scene's gaps, which a game server asks for in rising order. */
  function predictStates({ scenes, inputs }: Pick<GMStar, 'scenes' | 'inputs'>, scene: number): number[][] {
    const { own, gaps } = scenes;
    const cell = (column: string, back: number): number => {
      const { values, categories } = findSeries(own.columns, column)!;
      const value = values[scene * own.length + back]!;
      if (Number.isNaN(value)) return back > 0 ? cell(column, back - 1) : 0;
      return categories.length > 0 ? Number(categories[value]) : value;
    };
    let past = Array.from({ length: HISTORY_TICKS }, (_, back) =>
      stepper.specs.map((spec) => cell(spec.name, back)),
    );
    let ticks = 0;
    return Array.from({ length: gapCount(scenes) }, (_, each) => {
      const at = scene * gapCount(scenes) + each;
      const assumed = inputSpecs.map((spec) =>
        normalised(spec, findSeries(inputs, spec.name)?.values[at] ?? cell(spec.name, 0)),
      );
      for (; ticks < gaps[at]!; ticks++) past = stepper.step(past, assumed);
      return past[0]!;
    });
  }

  return (star) => {
    const states = star.scenes.players.flatMap((_, scene) => predictStates(star, scene));
    const columns = stepper.specs.flatMap((spec, column) => {
      if (spec.owner !== name) return [];
      const table = new CategoryTable();
      const values = Float64Array.from(states, (state) =>
        spec.kind === 'category' ? table.codeOf(String(state[column])) : state[column]!,
      );
      return { name: spec.name, values, categories: table.texts };
    });
    return mergeAnswers(star.scenes, [{ columns }]);
  };
}
