import { type TwinManifest, MANIFEST_VERSION } from '../model/manifest.js';

/** Version 2 looked for no logged velocity, and kept no fingerprints. */
export function fromVersion2(old: Omit<TwinManifest, 'fingerprints'>): TwinManifest {
  return { ...old, version: MANIFEST_VERSION, tuning: { ...old.tuning, velocity: null }, fingerprints: null };
}
