import { type TwinManifest, MANIFEST_VERSION } from '../model-files/manifest.js';

/** A model of version 2 has no logged velocity and no fingerprints. */
export function fromVersion2(old: Omit<TwinManifest, 'fingerprints'>): TwinManifest {
  return { ...old, version: MANIFEST_VERSION, tuning: { ...old.tuning, velocity: null }, fingerprints: null };
}
