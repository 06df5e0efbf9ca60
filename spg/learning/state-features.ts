import type { Engine, Layout, StateColumn } from '../game/layout.generated.js';
import { clamp, engineOf, type InputSpec, inputSpecs } from '../game/layout.js';
import { normalise } from './input-features.js';
import { type ColumnEncoding, difference } from './state-encoding.js';

/** How many ticks of state a network sees. */
export const STATE_HISTORY_TICKS = 4;
const FEATURE_LIMIT = 6;
/** A head start for a category's present value, so that an output of zeros means no change. */
export const STAY_LOGIT = 4;

/** One actor's last ticks. */
export interface ActorView {
  /** A state column so many ticks back, or at the oldest tick known. */
  state(column: number, ticksBack: number): number;
  /** An input of the tick to be predicted; undefined for a CPU actor. */
  input: ((input: number) => number) | undefined;
}

/** A column that an engine predicts, and its place among the network's outputs. */
export interface Target {
  name: string;
  column: number;
  declared: StateColumn;
  encoding: ColumnEncoding;
  offset: number;
  width: number;
}

/** How far an actor moved in one tick along a position column. Dying and respawning are not motion. */
export function movement(view: ActorView, column: number, aliveColumn: number, ticksBack: number): number {
  const wasInPlay =
    aliveColumn < 0 ||
    (view.state(aliveColumn, ticksBack) !== 0 && view.state(aliveColumn, ticksBack + 1) !== 0);
  return wasInPlay ? view.state(column, ticksBack) - view.state(column, ticksBack + 1) : 0;
}

function featureCount({ kind }: StateColumn, { categories }: ColumnEncoding): number {
  return { position: STATE_HISTORY_TICKS - 1, angle: 3, number: 4, category: categories.length }[kind];
}

/**
 * What the network of PE-AI, BE-AI or RE-AI sees and gives, from the layout alone. It sees an actor's recent state
 * and its next input, and gives how the next state differs from the classic guess: dead reckoning for a position,
 * and no change for the rest. It never sees where the actor is, so a model fits maps of any size.
 */
export class StateFeatures {
  readonly targets: Target[] = [];
  readonly featureCount: number;
  readonly outputCount: number = 0;
  readonly aliveColumn: number;
  private readonly columns: StateColumn[];
  private readonly inputs: InputSpec[];

  constructor(
    layout: Layout,
    private readonly encodings: ColumnEncoding[],
    engine: Engine,
  ) {
    // Of one shape, which V8 reads several times faster than the layout's own.
    this.columns = Object.values(layout.state).map(({ kind, period }) => ({ kind, period }));
    this.inputs = inputSpecs(layout);
    this.aliveColumn = Object.keys(layout.state).indexOf(layout.alive ?? '');
    const stateCount = this.columns.reduce(
      (sum, declared, at) => sum + featureCount(declared, encodings[at]!),
      0,
    );
    this.featureCount = stateCount + this.inputs.length + 1;
    for (const [column, [name, declared]] of Object.entries(layout.state).entries()) {
      if (engineOf(declared) !== engine) continue;
      const encoding = encodings[column]!;
      const width = declared.kind === 'category' ? encoding.categories.length : 1;
      this.targets.push({ name, column, declared, encoding, offset: this.outputCount, width });
      this.outputCount += width;
    }
  }

  write(view: ActorView, into: Float32Array, offset: number): void {
    let at = offset;
    for (let column = 0; column < this.columns.length; column++) {
      const declared = this.columns[column]!;
      const { mean, spread, min, max, change, categories } = this.encodings[column]!;
      const value = view.state(column, 0);
      if (declared.kind === 'position') {
        for (let back = 0; back < STATE_HISTORY_TICKS - 1; back++) {
          into[at++] = movement(view, column, this.aliveColumn, back) / change;
        }
      } else if (declared.kind === 'category') {
        for (let each = 0; each < categories.length; each++) into[at++] = value === categories[each] ? 1 : 0;
      } else if (declared.kind === 'angle') {
        const radians = (2 * Math.PI * value) / (declared.period ?? 2 * Math.PI);
        into[at++] = difference(declared, view.state(column, 1), value) / change;
        into[at++] = Math.sin(radians);
        into[at++] = Math.cos(radians);
      } else {
        // A score or a distance can grow far past anything seen in training, where a network's guess is wild.
        const seen = clamp(value, min, max);
        into[at++] = (value - view.state(column, 1)) / change;
        into[at++] = (seen - mean) / spread;
        // Rules and timers tend to act just at a column's limits.
        into[at++] = Math.max(0, 1 - (seen - min) / (2 * change));
        into[at++] = Math.max(0, 1 - (max - seen) / (2 * change));
      }
    }
    into[at++] = view.input ? 1 : 0;
    for (let input = 0; input < this.inputs.length; input++)
      into[at + input] = view.input ? normalise(this.inputs[input]!, view.input(input)) : 0;
    for (let each = offset; each < at; each++)
      if (Math.abs(into[each]!) > FEATURE_LIMIT) into[each] = Math.sign(into[each]!) * FEATURE_LIMIT;
  }

  /** The change that the classic method expects in a column that is not a category. */
  classicChange(view: ActorView, { declared, column }: Target): number {
    return declared.kind === 'position' ? movement(view, column, this.aliveColumn, 0) : 0;
  }

  /** The column's next value, from the network's outputs for this actor. */
  toValue(view: ActorView, target: Target, outputs: Float32Array, start: number): number {
    const { declared, encoding, column, offset } = target;
    const present = view.state(column, 0);
    if (declared.kind !== 'category') {
      const change = this.classicChange(view, target) + outputs[start + offset]! * encoding.miss;
      return present + Math.round(change / encoding.step) * encoding.step;
    }
    // A category never seen in training is left as it is.
    if (!encoding.categories.includes(present)) return present;
    let best = present;
    let bestLogit = -Infinity;
    for (let at = 0; at < encoding.categories.length; at++) {
      const category = encoding.categories[at]!;
      const logit = outputs[start + offset + at]! + (category === present ? STAY_LOGIT : 0);
      if (!(logit > bestLogit)) continue;
      best = category;
      bestLogit = logit;
    }
    return best;
  }
}
