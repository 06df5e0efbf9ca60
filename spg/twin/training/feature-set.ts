import { createRandom } from '../../../netcode/random.js';
import { inliers, mean, standardDeviation, sum } from '../../statistics.js';
import { compile } from '../features/compile.js';
import { EgoScene } from '../features/ego-scene.js';
import type { MeasuredFeatures } from '../features/extractor.js';
import { numericFeatures } from '../features/numbers.js';
import { tokenFeatures } from '../features/tokens.js';
import type { FeatureView } from '../features/view.js';
import type { RowFormat } from '../history/row-format.js';
import type { SamplePoint } from '../history/track.js';
import { writeScenes } from '../scenes.js';
import { inBatches } from './batch.js';

/** A prime, so that the crosses which share a row have nothing else in common. */
const MAX_TABLE_ROWS = 16_381;

/** An embedding table for each token. */
export function planTables(
  format: RowFormat,
  view: FeatureView,
): Pick<MeasuredFeatures, 'tables' | 'singleRows'> {
  const tokens = [...tokenFeatures(new EgoScene(format, view))];
  const singles = tokens.filter(({ secondSize }) => !secondSize);
  const crosses = tokens.filter(({ secondSize }) => secondSize);
  const tables = [...singles, ...crosses].map(({ name, size }) => ({
    name,
    rows: Math.min(size, MAX_TABLE_ROWS),
  }));
  return { tables, singleRows: sum(singles.map(({ size }) => size)) };
}

/** Selects every numeric feature that varies among the sample points, with its mean and spread, and every token. */
export function measureFeatures(
  format: RowFormat,
  view: FeatureView,
  samplePoints: SamplePoint[],
): MeasuredFeatures {
  const ego = new EgoScene(format, view);
  const candidates = [...numericFeatures(ego)];
  const compute = compile(format, { values: candidates.map(([, value]) => value) });
  const observed = candidates.map((): number[] => []);
  const random = createRandom(0);
  for (const points of inBatches(samplePoints)) {
    const { values } = compute(writeScenes(format, points), random);
    values.forEach((value, at) => observed[at % observed.length]!.push(value));
  }
  const numbers = candidates.flatMap(([name], at) => {
    const values = inliers(observed[at]!);
    const varies = values.some((value) => value !== values[0]);
    return varies ? { name, mean: mean(values), spread: standardDeviation(values) } : [];
  });
  return { view, numbers, ...planTables(format, view) };
}
