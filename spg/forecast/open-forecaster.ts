import { InputError, type Resource } from '../../aif/sdk/index.js';
import type { Layout } from '../game/layout.generated.js';
import type { BackendChoice } from '../learning/backend.js';
import type { Forecaster } from './forecast.js';
import { createForecaster } from './forecaster.js';

/** Linear dead reckoning, repeat-last and no change: what runs before any model exists. */
export function classicForecaster(layout: Layout): Forecaster {
  return createForecaster(layout);
}

export function openForecaster(
  folder: Resource,
  options: { layout?: Layout; backend?: BackendChoice } = {},
): Promise<Forecaster> {
  return Promise.reject(
    new InputError(`${folder.name}: holds no forecast for ${options.layout?.name ?? 'a game'}.`),
  );
}
