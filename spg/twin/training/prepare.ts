import { InputError } from '../../../aif/sdk/index.js';
import type { Layout } from '../../game/layout.generated.js';
import { quantile } from '../../statistics.js';
import type { Recording } from '../../recordings/match.js';
import { columnSpecs } from '../columns.js';
import { RowFormat } from '../history/row-format.js';
import { cellOf } from '../history/track.js';
import { type Dataset, loadDataset } from './dataset.js';

import { Samples } from './samples.js';

export const FEWEST_ROWS = 100;
/** The most that neighbouring 32-bit floats are apart, as a share of their size. */
const FLOAT_STEP = 2 ** -23;
/** Of a teleport's speed, which is several times a player's. Rounding past this shows in the errors. */
const MAX_ROUNDING = 0.001;

/** Refuses an axis that is empty, and warns of one so far from zero that rounding hides its motion. */
function checkAxes(name: string, format: RowFormat, rows: Samples, warn: (message: string) => void): void {
  const spots = rows.spread(10_000);
  for (const axis of format.axes) {
    const column = `${name}: position "${format.columns[axis]!.name}"`;
    const sizes = spots.map((spot) => Math.abs(cellOf(format, spot, axis)));
    const usual = quantile(
      sizes.filter((size) => !Number.isNaN(size)),
      0.5,
    );
    if (usual === undefined)
      throw new InputError(`${column} is empty. Fill it, or take it out of recording.json.`);
    if (usual * FLOAT_STEP > MAX_ROUNDING * (format.outline.teleportSpeed ?? Infinity))
      warn(
        `${column} is about ${Number(usual.toPrecision(2))} from zero, where it is rounded by up to ` +
          `${(usual * FLOAT_STEP).toPrecision(1)}. Export it relative to the map, for a better twin.`,
      );
  }
}

export function hasPredictedColumns(layout: Layout): boolean {
  return columnSpecs(layout).some(({ owner }) => owner);
}

export function nothingToPredict(name: string): InputError {
  return new InputError(
    `${name}: declares nothing to predict. Give it a position, an input, or a column with an "engine".`,
  );
}

/** Reads the rows that the twin is trained on, and refuses what it cannot learn from. */
export async function prepareDataset(
  recording: Pick<Recording, 'name' | 'layout' | 'matches'>,
  { seed, onWarning }: { seed: number; onWarning: (message: string) => void },
): Promise<Dataset> {
  const { name, layout, matches } = recording;
  const dataset = await loadDataset(recording, { seed });
  const format = new RowFormat(layout, dataset.outline);
  const training = new Samples(dataset.training);
  if (dataset.rows < FEWEST_ROWS || training.count === 0)
    throw new InputError(
      `${name}: holds too little real play to train on (${dataset.rows} rows). Record for longer.`,
    );
  checkAxes(name, format, training, onWarning);
  const rows = matches.reduce((sum, match) => sum + match.rows, 0);
  if (dataset.rows < rows)
    onWarning(
      `${name} holds ${rows} rows, and training keeps ${dataset.rows} in memory: matches that the seed picks.`,
    );
  return dataset;
}
