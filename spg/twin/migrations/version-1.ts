// Opens the models of format version 1. Such a model holds a forecast (forecast.json), four step networks for game
// servers (twin.json), or both. A game server gets the step networks if there are any, and every other user gets the
// forecast. The stored files are never changed.
import { InputError, type Resource, type StoredModel } from '../../../aif/sdk/index.js';
import { MANIFEST_FILE, MANIFEST_VERSION } from '../model-files/manifest.js';
import { hasPart, readModelPart } from '../model-files/model-part.js';
import type { ModelOptions, StoredNetworks, TwinModel } from '../model-files/model.js';
import { FORECAST_FILE, readForecast } from './forecast.js';
import { type StepManifest, stepModel } from './step-model.js';

/** Undefined for a model of a later version. */
export async function findVersion1(
  folder: Resource,
  stored: StoredModel,
  { isForServer }: ModelOptions,
): Promise<StoredNetworks | TwinModel | undefined> {
  const manifest = hasPart(folder, stored, MANIFEST_FILE)
    ? await readModelPart<StepManifest>(stored, MANIFEST_FILE, 'aif-twin', MANIFEST_VERSION)
    : undefined;
  const steps = manifest?.version === 1 ? manifest : undefined;
  if (steps && isForServer) return stepModel(stored, steps);
  if (hasPart(folder, stored, FORECAST_FILE)) return readForecast(stored);
  if (!steps) return undefined;
  throw new InputError(
    `${folder.name}: the model was trained for game servers alone, by an earlier release. Train it again, and it will run everywhere.`,
  );
}
