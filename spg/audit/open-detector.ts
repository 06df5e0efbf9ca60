import { InputError, openModel, type Resource } from '../../aif/sdk/index.js';
import type { Learned } from '../forecast/forecaster.js';
import { openNetworks } from '../forecast/open-forecaster.js';
import type { Layout } from '../game/layout.generated.js';
import type { BackendChoice } from '../learning/backend.js';
import { checkFit, hasPart } from '../learning/twin-model.js';
import { Detector } from './detector.js';
import { DETECTOR_FILE, readDetectorManifest } from './manifest.js';

export interface DetectorOptions {
  /** The game's. A model for another is refused. */
  layout: Layout;
  backend?: BackendChoice;
  /** The model's forecast, if the caller has it open. */
  networks?: Learned;
}

export function lacksDetector(folder: Resource): InputError {
  return new InputError(
    `${folder.name}: the model holds no cheat detector. Train it again, on a minute of honest play or more, and not with "--for server".`,
  );
}

/** Undefined for a model that holds none. The caller closes its `networks`. */
export async function openDetector(
  folder: Resource,
  options: DetectorOptions,
): Promise<Detector | undefined> {
  const stored = await openModel(folder);
  if (!hasPart(folder, stored, DETECTOR_FILE)) return undefined;
  const manifest = await readDetectorManifest(stored);
  checkFit(folder, manifest.layout, options.layout, 'any order');
  const networks = manifest.twin
    ? (options.networks ?? (await openNetworks(folder, options)).networks)
    : undefined;
  return new Detector(stored.hash, manifest, networks);
}
