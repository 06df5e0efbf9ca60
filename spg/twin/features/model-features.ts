import type { RowFormat } from '../history/row-format.js';
import { EgoScene } from './ego-scene.js';
import { abs, constant, type Expression, floor, max, min, type Operand, sqrt } from './expression.js';
import { numericFeatures } from './numbers.js';
import { tokenFeatures } from './tokens.js';
import type { FeatureView } from './view.js';

/** The features that a model's networks take. The model stores it. */
export interface FeatureSet {
  view: FeatureView;
  /** The numeric features, each with the mean and the standard deviation that standardise it. */
  numbers: { name: string; mean: number; spread: number }[];
  /** One embedding table for each token, in the order of storage. In a table with too few rows, values share rows. */
  tables: { name: string; rows: number }[];
}

/** The expressions of a model's features. */
export interface ModelFeatures {
  ego: EgoScene;
  /** The numeric features, before `standardise`. */
  numbers: { value: Expression; mean: number; spread: number }[];
  /** Each token's row among all embeddings, or NaN if it is absent. */
  tokens: { row: Expression; bag: number }[];
}

/** In standard deviations. A column such as a score can grow far past its training range, where networks fail. */
const MAX_DEVIATIONS = 30;

/** Standardises and clips a value, and compresses it like a square root, so that large ones do not drown the rest. */
export function standardise(value: Expression, mean: Operand, spread: Operand): Expression {
  const limited = max(-MAX_DEVIATIONS, min(MAX_DEVIATIONS, value.sub(mean).div(spread).orElse(0)));
  return limited.div(sqrt(abs(limited).mul(0.75).add(0.25)));
}

function featureNamed<Feature>(features: Map<string, Feature>, name: string): Feature {
  const feature = features.get(name);
  if (feature) return feature;
  throw new Error(`the model takes a feature that this release does not have, "${name}". Upgrade aif.`);
}

export function modelFeatures(format: RowFormat, set: FeatureSet): ModelFeatures {
  const ego = new EgoScene(format, set.view);
  const allNumbers = new Map(numericFeatures(ego));
  const allTokens = new Map([...tokenFeatures(ego)].map((token) => [token.name, token]));
  const numbers = set.numbers.map(({ name, mean, spread }) =>
    spread > 0
      ? { value: featureNamed(allNumbers, name), mean, spread }
      : { value: constant(0), mean: 0, spread: 1 },
  );
  let firstRow = 0;
  const tokens = set.tables.map(({ name, rows }) => {
    const { index, size, bag } = featureNamed(allTokens, name);
    const indexModuloRows = size > rows ? index.sub(floor(index.div(rows)).mul(rows)) : index;
    const row = indexModuloRows.add(firstRow);
    firstRow += rows;
    return { row, bag };
  });
  return { ego, numbers, tokens };
}
