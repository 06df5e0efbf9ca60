import type { Random } from '../../../netcode/random.js';
import type { Scenes } from '../../game/messages/wire.generated.js';
import type { RowFormat } from '../history/row-format.js';
import { compile, type CompiledExpressions } from './compile.js';
import { EgoScene } from './ego-scene.js';
import { abs, constant, type Expression, floor, max, min, sqrt } from './expression.js';
import { numericFeatures } from './numbers.js';
import { BAG_COUNT, tokenFeatures } from './tokens.js';
import type { FeatureView } from './view.js';

/** The features that a model's networks take. The model stores it. */
export interface FeatureSet {
  view: FeatureView;
  /** The numeric features, each with the mean and the standard deviation that standardise it. */
  numbers: { name: string; mean: number; spread: number }[];
  /** One embedding table for each token, in the order of storage. In a table with too few rows, values share rows. */
  tables: { name: string; rows: number }[];
}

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

/** In standard deviations. A column such as a score can grow far past its training range, where networks fail. */
const MAX_DEVIATIONS = 30;

/** Clips a standardised value and compresses it like a square root, so that large ones do not drown the rest. */
function squashed(value: Expression): Expression {
  const limited = max(-MAX_DEVIATIONS, min(MAX_DEVIATIONS, value.orElse(0)));
  return limited.div(sqrt(abs(limited).mul(0.75).add(0.25)));
}

function featureNamed<Feature>(features: Map<string, Feature>, name: string): Feature {
  const feature = features.get(name);
  if (feature) return feature;
  throw new Error(`the model takes a feature that this release does not have, "${name}". Upgrade aif.`);
}

/** Computes a model's features from scenes. */
export class FeatureExtractor {
  private readonly compute: CompiledExpressions<Exclude<keyof FeatureBatch, 'rows'>>;

  constructor(
    readonly format: RowFormat,
    readonly set: FeatureSet,
  ) {
    const ego = new EgoScene(format, set.view);
    const allNumbers = new Map(numericFeatures(ego));
    const allTokens = new Map([...tokenFeatures(ego)].map((token) => [token.name, token]));
    const numbers = set.numbers.map(({ name, mean, spread }) =>
      spread > 0 ? squashed(featureNamed(allNumbers, name).sub(mean).div(spread)) : constant(0),
    );
    let firstRow = 0;
    const tokens = set.tables.map(({ name, rows }) => {
      const { index, bag } = featureNamed(allTokens, name);
      const indexModuloRows = index.sub(floor(index.div(rows)).mul(rows));
      const row = indexModuloRows.add(firstRow);
      firstRow += rows;
      return row.mul(BAG_COUNT).add(bag).orElse(-1);
    });
    const { velocity, stale, cos, sin, isMirrored } = ego;
    this.compute = compile(format, {
      numbers,
      tokens,
      velocity,
      stale,
      cos: [cos],
      sin: [sin],
      isMirrored: [isMirrored],
    });
  }

  /** Training passes `random`, which turns data augmentation on. */
  extract(scenes: Scenes, random?: Random): FeatureBatch {
    return { rows: scenes.players.length, ...this.compute(scenes, random) };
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
