import type { Random } from '../../../netcode/random.js';
import type { Scenes } from '../../game/messages/wire.generated.js';
import type { RowFormat } from '../history/row-format.js';
import { compile, type CompiledExpressions, compileElementwise } from './compile.js';
import { checkNumber } from './expression.js';
import { type FeatureSet, modelFeatures, standardise } from './model-features.js';
import { BAG_COUNT } from './tokens.js';
import type { FeatureView } from './view.js';

export interface MeasuredFeatures extends FeatureSet {
  /** The total rows of the tables of single tokens, which come before those of feature crosses. */
  singleRows: number;
}

/** The networks' inputs for some scenes, and what is needed to decode their outputs. */
export interface FeatureBatch {
  /** The number of scenes. */
  rows: number;
  numbers: Float64Array;
  /** Each token holds its embedding row and its bag, which `embeddingRowOf` and `bagOf` read. An absent one is -1. */
  tokens: Float64Array;
  /** For each scene and axis, the velocity in the player's own frame. */
  velocity: Float64Array;
  /** For each scene and axis, the ticks since the position was last known. */
  stale: Float64Array;
  /** For each scene, the cosine and sine of the forward direction, and whether the scene is mirrored. */
  cos: Float64Array;
  sin: Float64Array;
  isMirrored: Float64Array;
}

/** Computes a model's features from scenes. */
export class FeatureExtractor {
  /** What each numeric feature is once standardised, if its value is zero, as that of an idle button is. */
  readonly numbersAtZero: Float64Array;
  private readonly compute: CompiledExpressions<Exclude<keyof FeatureBatch, 'rows'>>;
  private readonly standardise: (numbers: Float64Array) => void;

  constructor(
    readonly format: RowFormat,
    readonly set: FeatureSet,
  ) {
    const { ego, numbers, tokens } = modelFeatures(format, set);
    const { velocity, stale, cos, sin, isMirrored } = ego;
    this.compute = compile(format, {
      numbers: numbers.map(({ value }) => value),
      tokens: tokens.map(({ row, bag }) => row.mul(BAG_COUNT).add(bag).orElse(-1)),
      velocity,
      stale,
      cos: [cos],
      sin: [sin],
      isMirrored: [isMirrored],
    });
    const standardiseAll = compileElementwise(format, standardise);
    const means = Float64Array.from(numbers, ({ mean }) => checkNumber(mean));
    const spreads = Float64Array.from(numbers, ({ spread }) => checkNumber(spread));
    this.standardise = (values) => standardiseAll(values, means, spreads);
    this.numbersAtZero = new Float64Array(numbers.length);
    this.standardise(this.numbersAtZero);
  }

  /** Training passes `random`, which turns data augmentation on. */
  extract(scenes: Scenes, random?: Random): FeatureBatch {
    const values = this.compute(scenes, random);
    this.standardise(values.numbers);
    return { rows: scenes.players.length, ...values };
  }
}

/** Transforms a vector between the world's frame and a scene's own frame, in place. */
export function transformVector(
  { frame, mirror }: FeatureView,
  batch: FeatureBatch,
  scene: number,
  vector: Float64Array,
  to: 'own' | 'world',
): void {
  const flippedAxis = mirror && batch.isMirrored[scene] ? mirror.axis : undefined;
  if (flippedAxis !== undefined && to === 'world') vector[flippedAxis]! *= -1;
  if (frame.kind !== 'world') {
    const cos = batch.cos[scene]!;
    const sin = batch.sin[scene]! * (to === 'own' ? -1 : 1);
    const along = vector[frame.plane[0]]!;
    const across = vector[frame.plane[1]]!;
    vector[frame.plane[0]] = cos * along - sin * across;
    vector[frame.plane[1]] = sin * along + cos * across;
  }
  if (flippedAxis !== undefined && to === 'own') vector[flippedAxis]! *= -1;
}
