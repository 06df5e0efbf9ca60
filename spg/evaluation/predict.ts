import { InputError } from '../../aif/sdk/index.js';

import { positionColumns } from '../game/layout.js';
import { type Cell, columnSpecs } from '../game/columns.js';
import { type PositionEstimate, Prediction } from '../twin/prediction.js';
import { gapsForEach } from '../twin/scenes.js';
import { aheadsInTicks } from './gap-lengths.js';
import { batchesOf } from './batches.js';
import { extrapolationWarning, openTwin, type TwinOptions } from './open-twin.js';

export interface PredictOptions extends TwinOptions {
  /** Runs all four AI AIMs, and gives `cells`. */
  all?: boolean;
  /** Called once, before the first row. */
  onColumns?: (columns: PredictedColumns) => void;
}

/** The names of the columns in a row's `place.position` and in its `cells`. */
export interface PredictedColumns {
  positions: string[];
  others: string[];
}

/** What the twin predicts for a player at `tick + ahead`, had nothing been received after `tick`. */
export interface PredictedRow {
  match: string;
  player: string;
  tick: number;
  ahead: number;
  /** Undefined until the player's first known position. */
  place: PositionEstimate | undefined;
  /** With the option `all`, the predicted columns other than positions. Otherwise it is empty. */
  cells: Cell[];
}

const DEFAULT_AHEADS = ['100ms', '200ms'];

export async function* predictRecording(options: PredictOptions): AsyncGenerator<PredictedRow> {
  const opened = await openTwin(options, (layout) => {
    if (options.all || positionColumns(layout).length > 0) return;
    throw new InputError(
      `${options.recording}: has no position column. Add --all to predict its other columns.`,
    );
  });
  try {
    const { recording, twin, swapped: predict = twin.predict } = opened;
    const aheads = aheadsInTicks(options.ahead ?? DEFAULT_AHEADS, recording.layout.tickRate);
    const positions = positionColumns(recording.layout);
    const warning = extrapolationWarning(twin, aheads);
    if (warning) options.onWarning?.(warning);

    const columns = columnSpecs(recording.layout);
    const others = columns.filter(({ owner, kind }) => options.all && owner && kind !== 'position');
    options.onColumns?.({ positions, others: others.map(({ name }) => name) });
    const wanted = [...positions, ...others.map(({ name }) => name)];
    for await (const { match, player, samplePoints } of batchesOf(recording, twin, options.signal)) {
      const scenes = twin.scenes(samplePoints, { gaps: gapsForEach(samplePoints.length, aheads), wanted });
      const prediction = new Prediction(await predict(scenes), columns);
      for (const [at, ahead] of scenes.gaps.entries()) {
        const cells = options.all ? prediction.cells(at) : [];
        const tick = scenes.ticks[Math.floor(at / aheads.length)]!;
        yield {
          match,
          player,
          tick,
          ahead,
          place: prediction.estimate(at),
          cells: others.map((spec) => cells[spec.at]),
        };
      }
    }
  } finally {
    await opened.close();
  }
}
