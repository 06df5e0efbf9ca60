import type { Aim } from '../../aif/sdk/index.js';
import type { Detector } from '../audit/detector.js';
import { openDetector } from '../audit/open-detector.js';
import type { Forecaster } from '../forecast/forecast.js';
import { createForecaster } from '../forecast/forecaster.js';
import { classicForecaster, findForecast, openNetworks } from '../forecast/open-forecaster.js';
import type { Layout } from '../game/layout.generated.js';
import type { BackendChoice } from '../learning/backend.js';
import { loadGame, type GameParams, type Games } from '../open-game.js';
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

/** The forecaster that an AIM's `model`, `layout` and `game` parameters stand for, and the model's cheat detector. */
export async function openTwin(
  aim: TwinAim,
  games: Games,
): Promise<{ forecaster: Forecaster; detector?: Detector }> {
  const [model, given] = [aim.access.open('model'), await givenLayout(aim)];
  if (!model) return { forecaster: classicForecaster(given ?? (await loadGame(aim, games)).layout) };
  const { networks, layout } = await openNetworks(model, { layout: given, backend: aim.params.backend });
  return {
    forecaster: createForecaster(layout, networks),
    detector: await openDetector(model, { layout, networks }),
  };
}

/** That forecaster's layout, without loading TensorFlow.js or any weights. */
export async function servedLayout(aim: TwinAim, games: Games): Promise<Layout> {
  const [model, layout] = [aim.access.open('model'), await givenLayout(aim)];
  return model ? (await findForecast(model, layout)).layout : (layout ?? (await loadGame(aim, games)).layout);
}
