import type { Aim } from '../../aif/sdk/index.js';
import type { Forecaster } from '../forecast/forecast.js';
import { classicForecaster, findForecast, openForecaster } from '../forecast/open-forecaster.js';
import type { Layout } from '../game/layout.generated.js';
import type { BackendChoice } from '../learning/backend.js';
import { findGame, type GameParams, type Games } from '../open-game.js';
import { checkColumns, LAYOUT_FILE, parseLayout } from '../recordings/layout-file.js';
import { readLayout } from '../recordings/recording.js';

export interface TwinParams extends GameParams {
  backend?: BackendChoice;
}

type TwinAim = Pick<Aim<{ params: TwinParams }>, 'params' | 'access'>;

/** The `layout` parameter: a recording.json, given as it is or by its folder. */
async function givenLayout({ access }: TwinAim): Promise<Layout | undefined> {
  const source = access.open('layout');
  if (!source) return undefined;
  const layout = source.isFolder ? await readLayout(source) : parseLayout(source.name, await source.read());
  checkColumns(source.describe(LAYOUT_FILE), layout);
  return layout;
}

/** The forecaster that an AIM's `model`, `layout` and `game` parameters stand for. */
export async function openTwin(aim: TwinAim, games: Games): Promise<Forecaster> {
  const [model, layout] = [aim.access.open('model'), await givenLayout(aim)];
  if (model) return openForecaster(model, { layout, backend: aim.params.backend });
  return classicForecaster(layout ?? findGame(aim, games).layout);
}

/** That forecaster's layout, without loading TensorFlow.js or any weights. */
export async function servedLayout(aim: TwinAim, games: Games): Promise<Layout> {
  const [model, layout] = [aim.access.open('model'), await givenLayout(aim)];
  return model ? (await findForecast(model, layout)).layout : (layout ?? findGame(aim, games).layout);
}
