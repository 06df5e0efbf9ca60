import { type Manifest, type ModelName } from '../learning/twin-model.js';
import type { View } from './features/view.js';
import type { ColumnFigures, ForecastManifest, GapFigures } from './manifest.js';

/** How a forecast did on the play that was held out of its training. */
export interface ForecastFigures extends Pick<
  ForecastManifest['training'],
  'rows' | 'heldOut' | 'heldOutRows'
> {
  frame: View['frame']['kind'];
  gaps: Omit<GapFigures, 'radiusFactor'>[];
  columns: (Pick<ColumnFigures, 'name' | 'learnedError' | 'classicError'> & { aim: ModelName })[];
  /** PE-AI's is of positions, against linear dead reckoning. Each gap length or column counts alike, with a classic error of 1. */
  models: Manifest['models'];
}

export function forecastFigures({ training, view, motion, columns }: ForecastManifest): ForecastFigures {
  const { rows, heldOut, heldOutRows } = training;
  const models: Manifest['models'] = {};
  const sumUp = (name: ModelName, steps: number, pairs: [learned: number, classic: number][]): void => {
    const ratios = pairs
      .filter(([, classic]) => classic > 0)
      .map(([learned, classic]) => Math.min(1, learned / classic));
    const learnedError =
      ratios.length > 0 ? ratios.reduce((sum, ratio) => sum + ratio, 0) / ratios.length : 1;
    models[name] = { samples: rows - heldOutRows, steps, learnedError, classicError: 1 };
  };
  for (const part of columns)
    sumUp(
      part.owner,
      part.steps,
      part.columns.map((each) => [each.learnedError, each.classicError]),
    );
  if (motion)
    sumUp(
      'pe-ai',
      motion.steps,
      motion.gaps.map(({ errors, method }) => [errors[method], errors.linear]),
    );
  return {
    rows,
    heldOut,
    heldOutRows,
    frame: view.frame.kind,
    gaps: (motion?.gaps ?? []).map(({ from, ahead, errors, method }) => ({ from, ahead, errors, method })),
    columns: columns.flatMap(({ owner: aim, columns: own }) =>
      own.map(({ name, learnedError, classicError }) => ({ aim, name, learnedError, classicError })),
    ),
    models,
  };
}
