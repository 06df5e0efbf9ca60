// A model's version has parts, such as the twin and the cheat detector, each with a manifest file of its own.
import { InputError, parseDocument, type Resource, type StoredModel } from '../../../aif/sdk/index.js';
import type { Layout } from '../../game/layout.generated.js';
import { describeGame, layoutDifference } from '../../game/layout.js';

/** Whether a model's version has the part with this manifest. */
export function hasPart(folder: Resource, { hash }: StoredModel, manifest: string): boolean {
  return folder.files.some(({ path }) => path === manifest || path === `${hash}/${manifest}`);
}

export async function readFloats(stored: StoredModel, file: string): Promise<Float32Array> {
  return new Float32Array(Uint8Array.from(await stored.read(file)).buffer);
}

/** Throws if a model was trained for another game. The order of the columns does not matter. */
export function checkFit(folder: Pick<Resource, 'name'>, trained: Layout, actual: Layout): void {
  const difference = layoutDifference(trained, actual);
  if (difference === undefined) return;
  throw new InputError(
    `${folder.name}: the model was trained for ${describeGame(trained)}, and does not fit ${describeGame(actual)}: ${difference}. Train one on this game.`,
  );
}

/** Reads the manifest of one part of a model, and refuses a version that is newer than this release knows. */
export async function readModelPart<Manifest extends { format: string; version: number }>(
  stored: StoredModel,
  file: string,
  format: Manifest['format'],
  version: number,
): Promise<Manifest> {
  const name = stored.describe(file);
  const manifest = parseDocument<Manifest>(name, await stored.read(file), {
    type: 'object',
    required: ['format', 'version'],
    properties: { format: { enum: [format] }, version: { type: 'integer' } },
  });
  if (manifest.version <= version) return manifest;
  throw new InputError(
    `${name}: has version ${manifest.version}, and this release reads ${version}. Upgrade aif.`,
  );
}
