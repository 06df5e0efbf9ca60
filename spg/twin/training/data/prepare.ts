import { InputError } from '../../../../aif/sdk/index.js';
import { columnSpecs } from '../../../game/columns.js';
import type { Layout } from '../../../game/layout.generated.js';
import type { Recording } from '../../../recordings/recording.js';
import { sum } from '../../../statistics.js';
import { RowFormat } from '../../history/row-format.js';
import { cellOf } from '../../history/track.js';
import { describeOutliers, removeOutliers } from '../../outliers.js';
import { type Dataset, type DatasetOptions, loadDataset } from './dataset.js';
import { RowSampler } from './row-sampler.js';

export const MIN_TRAINING_ROWS = 100;

/** Throws if a position column is empty throughout. */
function checkAxes(name: string, format: RowFormat, rows: RowSampler): void {
  const samplePoints = rows.evenSample(10_000);
  const empty = format.axes.find((axis) =>
    samplePoints.every((samplePoint) => Number.isNaN(cellOf(format, samplePoint, axis))),
  );
  if (empty !== undefined)
    throw new InputError(
      `${name}: position "${format.columns[empty]!.name}" is empty. Fill it, or take it out of recording.json.`,
    );
}

export function hasPredictedColumns(layout: Layout): boolean {
  return columnSpecs(layout).some(({ owner }) => owner);
}

export function nothingToPredictError(name: string): InputError {
  return new InputError(
    `${name}: declares nothing to predict. Give it a position, an input, or a column with an "engine".`,
  );
}

/** Reads the rows that the twin is trained on, and refuses what it cannot learn from. */
export async function prepareDataset(
  recording: Pick<Recording, 'name' | 'layout' | 'matches'>,
  { onWarning, ...options }: DatasetOptions & { onWarning: (message: string) => void },
): Promise<Dataset> {
  const { name, layout } = recording;
  const { matches, outliers } = await removeOutliers(recording);
  for (const summary of outliers) onWarning(`${name}: ${describeOutliers(summary)}`);
  const dataset = await loadDataset({ layout, matches }, options);
  const format = new RowFormat(layout, dataset.profile);
  const training = new RowSampler(dataset.training);
  if (dataset.rows < MIN_TRAINING_ROWS || training.count === 0)
    throw new InputError(
      `${name}: holds too little real play to train on (${dataset.rows} rows). Record at least ${MIN_TRAINING_ROWS}, and better some minutes.`,
    );
  checkAxes(name, format, training);
  const rows = sum(matches.map((match) => match.rows));
  if (dataset.rows < rows)
    onWarning(
      `${name} holds ${rows} rows, and training keeps ${dataset.rows} in memory: matches that the seed picks.`,
    );
  return dataset;
}
