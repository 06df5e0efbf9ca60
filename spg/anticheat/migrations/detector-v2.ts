import type { DetectorManifest } from '../manifest.js';

/** Version 2 knew no constants, hazards or view angles. Its signals keep their baselines, and the newer ones have none, so they never count. */
export function migrateDetectorV2(manifest: DetectorManifest): DetectorManifest {
  return {
    ...manifest,
    twin: manifest.twin && { ...manifest.twin, constants: [], hazards: null, view: null },
  };
}
