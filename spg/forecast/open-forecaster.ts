import { InputError, openModel, type Resource, type StoredModel } from '../../aif/sdk/index.js';
import type { Layout } from '../game/layout.generated.js';
import type { BackendChoice } from '../learning/backend.js';
import { checkFit, hasPart, MANIFEST_FILE } from '../learning/twin-model.js';
import type { Forecaster } from './forecast.js';
import { createForecaster, type Learned } from './forecaster.js';
import { FORECAST_FILE, type ForecastManifest, readForecastManifest } from './manifest.js';

/** Linear dead reckoning, repeat-last and no change: what runs before any model exists. */
export function classicForecaster(layout: Layout): Forecaster {
  return createForecaster(layout);
}

/** Reads what a model says of its forecast. Given a game's `layout`, it refuses a model that was trained for another. */
export async function findForecast(
  folder: Resource,
  wanted?: Layout,
): Promise<{ stored: StoredModel; manifest: ForecastManifest; layout: Layout }> {
  const stored = await openModel(folder);
  if (!hasPart(folder, stored, FORECAST_FILE)) {
    throw new InputError(
      hasPart(folder, stored, MANIFEST_FILE)
        ? `${folder.name}: the model was trained for spg-online alone, and holds no forecast. Train it again, with "--for both".`
        : `${folder.name}: the model holds no forecast, since its game declares nothing to predict. It serves "aif audit" alone.`,
    );
  }
  const manifest = await readForecastManifest(stored);
  const layout = wanted ?? manifest.layout;
  checkFit(folder, manifest.layout, layout, 'any order');
  return { stored, manifest, layout };
}

export interface ForecastOptions {
  layout?: Layout;
  backend?: BackendChoice;
}

/** Loads a forecast's networks. The layout is the one that was asked for, or else the model's. */
export async function openNetworks(
  folder: Resource,
  options: ForecastOptions,
): Promise<{ networks: Learned; layout: Layout }> {
  const { stored, manifest, layout } = await findForecast(folder, options.layout);
  // Loaded only now, since TensorFlow.js costs a process time and memory.
  const { selectBackend } = await import('../learning/backend.js');
  const { loadLearned, readForecastData } = await import('./learned.js');
  await selectBackend(options.backend ?? 'wasm');
  return { networks: loadLearned(await readForecastData(stored, manifest)), layout };
}

/** Opens a model's forecast, ready to predict. */
export async function openForecaster(folder: Resource, options: ForecastOptions = {}): Promise<Forecaster> {
  const { networks, layout } = await openNetworks(folder, options);
  return createForecaster(layout, networks);
}
