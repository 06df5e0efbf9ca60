import { InputError } from '../../aif/sdk/index.js';
import type { Cell, Forecaster, Place } from '../forecast/forecast.js';
import { positionColumns } from '../game/layout.js';
import { aheadsInTicks } from './aheads.js';
import { type Batch, batchesOf } from './batches.js';
import { beyondTraining, openTwin, type TwinOptions } from './open-twin.js';

export interface PredictOptions extends TwinOptions {
  /** Runs all four AI AIMs, and gives `cells`. */
  all?: boolean;
  /** Called once, before the first row. */
  onColumns?: (columns: PredictedColumns) => void;
}

/** The names that go with a row's `place.position` and `cells`. */
export interface PredictedColumns {
  positions: string[];
  others: string[];
}

/** What is expected of a player at `tick + ahead`, had nothing been heard after `tick`. */
export interface PredictedRow {
  match: string;
  player: string;
  tick: number;
  ahead: number;
  /** Undefined until a position of the player's is known. */
  place: Place | undefined;
  /** With `all`, the predicted columns that are no positions. Otherwise empty. */
  cells: Cell[];
}

const DEFAULT_AHEADS = ['100ms', '200ms'];

function placeRows(
  forecaster: Forecaster,
  { match, player, moments }: Batch,
  aheads: number[],
): PredictedRow[] {
  return forecaster.paths(moments).flatMap((path, at) => {
    const { tick } = moments[at]!;
    return aheads.map((ahead) => ({ match, player, tick, ahead, place: path(ahead), cells: [] }));
  });
}

function wholeRows(
  forecaster: Forecaster,
  { match, player, moments }: Batch,
  aheads: number[],
  others: number[],
): PredictedRow[] {
  const queries = moments.flatMap((moment) => aheads.map((ahead) => ({ moment, ahead })));
  return forecaster.predict(queries).map(({ place, cells }, at) => {
    const { moment, ahead } = queries[at]!;
    return { match, player, tick: moment.tick, ahead, place, cells: others.map((column) => cells[column]) };
  });
}

export async function* predictRecording(options: PredictOptions): AsyncGenerator<PredictedRow> {
  const twin = await openTwin(options, (layout) => {
    if (options.all || positionColumns(layout).length > 0) return;
    throw new InputError(
      `${options.recording}: has no position column. Add --all to predict its other columns.`,
    );
  });
  try {
    const { recording, forecaster } = twin;
    const aheads = aheadsInTicks(options.ahead ?? DEFAULT_AHEADS, recording.layout.tickRate);
    const positions = positionColumns(recording.layout);
    const caution = beyondTraining(forecaster, aheads);
    if (caution) options.onWarning?.(caution);

    const others = forecaster.columns.filter(
      ({ owner, kind }) => options.all && owner && kind !== 'position',
    );
    options.onColumns?.({ positions, others: others.map(({ name }) => name) });
    const places = others.map(({ at }) => at);
    for await (const batch of batchesOf(recording, forecaster, options.signal))
      yield* options.all
        ? wholeRows(forecaster, batch, aheads, places)
        : placeRows(forecaster, batch, aheads);
  } finally {
    await twin.close();
  }
}
