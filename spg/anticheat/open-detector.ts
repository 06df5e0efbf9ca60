import { InputError, openModel, type Resource } from '../../aif/sdk/index.js';
import type { Layout } from '../game/layout.generated.js';
import type { BackendChoice } from '../twin/layers/backend.js';
import { checkFit, hasPart } from '../twin/model-files/model-part.js';
import { InlineTwin } from '../twin/twin.js';
import { Detector } from './detector.js';
import { DETECTOR_FILE, readDetectorManifest } from './manifest.js';

export function missingDetectorError(folder: Resource): InputError {
  return new InputError(
    `${folder.name}: the model holds no cheat detector. Train it again, on a minute of honest play or more, and not with "--no-detector".`,
  );
}

/**
 * Opens a model's detector, or returns undefined if it has none. A model for another game than `layout` is refused.
 * The caller must close the detector's `twin`.
 */
export async function openDetector(
  folder: Resource,
  { layout, backend }: { layout: Layout; backend?: BackendChoice },
): Promise<Detector | undefined> {
  const stored = await openModel(folder);
  if (!hasPart(folder, stored, DETECTOR_FILE)) return undefined;
  const manifest = await readDetectorManifest(stored);
  checkFit(folder, manifest.layout, layout);
  const twin = manifest.twin ? await InlineTwin.open(folder, layout, backend) : undefined;
  return new Detector(stored.hash, manifest, twin);
}
