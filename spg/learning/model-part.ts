import { InputError, parseDocument, type StoredModel } from '../../aif/sdk/index.js';

/** Reads the manifest of one part of a model, and refuses a version that this release does not know. */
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
  if (manifest.version === version) return manifest;
  throw new InputError(
    `${name}: has version ${manifest.version}, and this release reads ${version}. Upgrade aif.`,
  );
}
