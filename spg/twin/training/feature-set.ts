import { createRandom } from '../../../netcode/random.js';
import { inliers, mean, standardDeviation } from '../../statistics.js';
import { compile } from '../features/compile.js';
import { EgoScene } from '../features/ego-scene.js';
import type { FeatureSet } from '../features/extractor.js';
import { numericFeatures } from '../features/numbers.js';
import { tokenFeatures } from '../features/tokens.js';
import type { FeatureView } from '../features/view.js';
import type { RowFormat } from '../history/row-format.js';
import type { SamplePoint } from '../history/track.js';
import { writeScenes } from '../scenes.js';
import { inBatches } from './batch.js';

/** A prime, so that the pairs which share a row have nothing else in common. */
const MAX_TABLE_ROWS = 16_381;

export interface MeasuredFeatures extends FeatureSet {
  /** The rows of the tables of single values, which come before those of pairs. */
  singleRows: number;
}

/** Takes every number that varies among these spots, and every token. */
export function measureFeatures(
  format: RowFormat,
  view: FeatureView,
  samplePoints: SamplePoint[],
): MeasuredFeatures {
  const pose = new EgoScene(format, view);
  const named = [...numericFeatures(pose)];
  const program = compile(format, { values: named.map(([, value]) => value) });
  const seen = named.map((): number[] => []);
  const random = createRandom(0);
  for (const some of inBatches(samplePoints))
    program(writeScenes(format, some), random).values.forEach((value, at) =>
      seen[at % seen.length]!.push(value),
    );
  const numbers = named.flatMap(([name], at) => {
    const values = inliers(seen[at]!);
    const varies = values.some((value) => value !== values[0]);
    return varies ? { name, mean: mean(values), spread: standardDeviation(values) } : [];
  });
  const tokens = [...tokenFeatures(pose)];
  const [singles, pairs] = [
    tokens.filter(({ secondSize }) => !secondSize),
    tokens.filter(({ secondSize }) => secondSize),
  ];
  const tables = [...singles, ...pairs].map(({ name, size }) => ({
    name,
    rows: Math.min(size, MAX_TABLE_ROWS),
  }));
  return { view, numbers, tables, singleRows: singles.reduce((rows, { size }) => rows + size, 0) };
}
