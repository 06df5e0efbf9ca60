import { InputError, openModel, type Resource, type StoredModel } from '../../aif/sdk/index.js';
import { FORECAST_FILE, readForecastManifest } from '../forecast/manifest.js';
import type { Engine, Layout } from '../game/layout.generated.js';
import { layoutDifference } from '../game/layout.js';
import { readModelPart } from './model-part.js';
import type { ColumnEncoding } from './state-encoding.js';

export const MANIFEST_FILE = 'twin.json';
/** Raise it when features, outputs or files change, and keep reading the older ones. */
export const MANIFEST_VERSION = 1;

export const STATE_MODELS = {
  physics: 'pe-ai',
  behaviour: 'be-ai',
  rules: 're-ai',
} as const satisfies Record<Engine, string>;
export const MODEL_NAMES = ['gse-ai', ...Object.values(STATE_MODELS)] as const;
export type ModelName = (typeof MODEL_NAMES)[number];

/** What a model is trained for. The sidecar's part, the forecast, also serves `aif predict` and `aif evaluate`. */
export const PURPOSES = ['sidecar', 'server', 'both'] as const;
export type Purpose = (typeof PURPOSES)[number];

/** How one network did on the players held out of its training. */
export interface ModelFigures {
  samples: number;
  steps: number;
  learnedError: number;
  classicError: number;
}

/** What is stored beside the four networks. */
export interface Manifest {
  format: 'aif-twin';
  version: number;
  layout: Layout;
  encodings: ColumnEncoding[];
  training: { dataHash: string; seed: number; backend: string };
  /** A game that gives an AI AIM nothing to predict has no network for it. */
  models: Partial<Record<ModelName, ModelFigures>>;
}

/** Whether a model's version has the part with this manifest. */
export function hasPart(folder: Resource, { hash }: StoredModel, manifest: string): boolean {
  return folder.files.some(({ path }) => path === manifest || path === `${hash}/${manifest}`);
}

function misfit(folder: Resource, trained: Layout, wanted: Layout, difference: string): InputError {
  const [was, is] = [trained, wanted].map(({ name }) =>
    name === undefined ? 'a game with no name' : `"${name}"`,
  );
  return new InputError(
    `${folder.name}: the model was trained for ${was}, and does not fit ${is}: ${difference}. Train one on this game.`,
  );
}

/** Throws if a model was trained for another game. */
export function checkFit(folder: Resource, trained: Layout, wanted: Layout, order?: 'any order'): void {
  const difference = layoutDifference(trained, wanted, order);
  if (difference !== undefined) throw misfit(folder, trained, wanted, difference);
}

/** Opens a model folder, and refuses one that was trained for another game. It loads no TensorFlow. */
export async function openTwinModel(
  folder: Resource,
  layout: Layout,
): Promise<{ stored: StoredModel; manifest: Manifest }> {
  const stored = await openModel(folder);
  if (!hasPart(folder, stored, MANIFEST_FILE) && hasPart(folder, stored, FORECAST_FILE)) {
    checkFit(folder, (await readForecastManifest(stored)).layout, layout, 'any order');
    throw new InputError(
      `${folder.name}: the model was trained for the sidecar alone. Train it again, with "--for both".`,
    );
  }
  const manifest = await readModelPart<Manifest>(stored, MANIFEST_FILE, 'aif-twin', MANIFEST_VERSION);
  checkFit(folder, manifest.layout, layout);
  return { stored, manifest };
}
