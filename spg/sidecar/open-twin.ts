import type { Aim, Resource } from '../../aif/sdk/index.js';
import type { Forecaster } from '../forecast/forecast.js';
import { classicForecaster, openForecaster } from '../forecast/open-forecaster.js';
import type { Layout } from '../game/layout.generated.js';
import type { BackendChoice } from '../learning/backend.js';
import { findGame, type GameParams, type Games } from '../open-game.js';
import { checkColumns, LAYOUT_FILE, parseLayout } from '../recordings/layout-file.js';
import { readLayout } from '../recordings/recording.js';

export interface TwinParams extends GameParams {
  backend?: BackendChoice;
}

type TwinAim = Pick<Aim<{ params: TwinParams }>, 'params' | 'access'>;

/** A recording.json, given as it is or by its folder. */
async function readLayoutFile(source: Resource): Promise<Layout> {
  const layout = source.isFolder ? await readLayout(source) : parseLayout(source.name, await source.read());
  checkColumns(source.describe(LAYOUT_FILE), layout);
  return layout;
}

/** The forecaster that an AIM's `model`, `layout` and `game` parameters stand for. */
export async function openTwin(aim: TwinAim, games: Games): Promise<Forecaster> {
  const [model, source] = [aim.access.open('model'), aim.access.open('layout')];
  const layout = source && (await readLayoutFile(source));
  if (model) return openForecaster(model, { layout, backend: aim.params.backend ?? 'wasm' });
  return classicForecaster(layout ?? findGame(aim, games).layout);
}
