import type { Random } from '../../../netcode/random.js';
import type { Scenes } from '../../game/messages/wire.generated.js';
import type { RowFormat } from '../history/row-format.js';
import { compile, type CompiledExpressions } from './compile.js';
import { EgoScene } from './ego-scene.js';
import { abs, constant, type Expression, floor, max, min, sqrt } from './expression.js';
import { numericFeatures } from './numbers.js';
import { BAG_COUNT, tokenFeatures } from './tokens.js';
import type { FeatureView } from './view.js';

/** All that a model's networks take of a scene. */
export interface FeatureSet {
  view: FeatureView;
  /** Each with what is taken off it, and what it is then divided by. */
  numbers: { name: string; mean: number; spread: number }[];
  /** The tables of token vectors, in the order in which they are stored. In one with too few rows, values share them. */
  tables: { name: string; rows: number }[];
}

/** What the networks are given for some scenes, and what their outputs are read with. */
export interface FeatureBatch {
  rows: number;
  numbers: Float64Array;
  /** Each is its row among all vectors, times `BAG_COUNT`, plus its bag. One that is absent is -1. */
  tokens: Float64Array;
  /** For each scene and axis, the velocity in the player's own frame, and the ticks since the axis was last given. */
  velocity: Float64Array;
  stale: Float64Array;
  /** For each scene, the direction that is forward, and whether it is seen in the mirror. */
  cos: Float64Array;
  sin: Float64Array;
  isMirrored: Float64Array;
}

/** In spreads. A score can grow far past anything seen in training, where a network's guess is wild. */
const LIMIT = 30;

/** Small values stay apart, and large ones do not drown the rest. */
function squashed(value: Expression): Expression {
  const limited = max(-LIMIT, min(LIMIT, value.orElse(0)));
  return limited.div(sqrt(abs(limited).mul(0.75).add(0.25)));
}

function named<Feature>(features: Map<string, Feature>, name: string): Feature {
  const feature = features.get(name);
  if (feature) return feature;
  throw new Error(`the model takes a feature that this release does not have, "${name}". Upgrade aif.`);
}

export class FeatureExtractor {
  private readonly program: CompiledExpressions<Exclude<keyof FeatureBatch, 'rows'>>;

  constructor(
    readonly format: RowFormat,
    readonly set: FeatureSet,
  ) {
    const ego = new EgoScene(format, set.view);
    const allNumbers = new Map(numericFeatures(ego));
    const allTokens = new Map([...tokenFeatures(ego)].map((token) => [token.name, token]));
    const numbers = set.numbers.map(({ name, mean, spread }) =>
      spread > 0 ? squashed(named(allNumbers, name).sub(mean).div(spread)) : constant(0),
    );
    let firstRow = 0;
    const tokens = set.tables.map(({ name, rows }) => {
      const { index, bag } = named(allTokens, name);
      const row = index.sub(floor(index.div(rows)).mul(rows)).add(firstRow);
      firstRow += rows;
      return row.mul(BAG_COUNT).add(bag).orElse(-1);
    });
    const { velocity, stale, cos, sin, isMirrored } = ego;
    this.program = compile(format, {
      numbers,
      tokens,
      velocity,
      stale,
      cos: [cos],
      sin: [sin],
      isMirrored: [isMirrored],
    });
  }

  /** Training passes `random`, to vary its samples. */
  extract(scenes: Scenes, random?: Random): FeatureBatch {
    return { rows: scenes.players.length, ...this.program(scenes, random) };
  }
}

/** Turns a vector between the world and a scene's own frame, in place. */
export function transformVector(
  { frame, mirror }: FeatureView,
  batch: FeatureBatch,
  scene: number,
  vector: Float64Array,
  to: 'own' | 'world',
): void {
  const flipped = mirror && batch.isMirrored[scene] ? mirror.axis : undefined;
  if (flipped !== undefined && to === 'world') vector[flipped]! *= -1;
  if (frame.kind !== 'world') {
    const [cos, sin] = [batch.cos[scene]!, batch.sin[scene]! * (to === 'own' ? -1 : 1)];
    const [along, across] = [vector[frame.plane[0]]!, vector[frame.plane[1]]!];
    vector[frame.plane[0]] = cos * along - sin * across;
    vector[frame.plane[1]] = sin * along + cos * across;
  }
  if (flipped !== undefined && to === 'own') vector[flipped]! *= -1;
}
