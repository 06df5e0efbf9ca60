import type { DetectorManifest } from '../manifest.js';

/** Version 1 measured its baselines with no allowance for rounding, so they hold only if every resolution is 0. */
export function migrateDetectorV1(manifest: DetectorManifest): DetectorManifest {
  const { cadence, outline } = manifest;
  return { ...manifest, cadence: { ...cadence, resolutions: outline.vocabularies.map(() => 0) } };
}
