import {
  InputError,
  openModel,
  parseDocument,
  type Resource,
  type StoredModel,
} from '../../aif/sdk/index.js';
import type { Engine, Layout } from '../game/layout.generated.js';
import { layoutDifference } from '../game/layout.js';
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

const SCHEMA = {
  type: 'object',
  required: ['format', 'version'],
  properties: { format: { enum: ['aif-twin'] }, version: { type: 'integer' } },
};

/** Opens a model folder, and refuses one that was trained for another game. It loads no TensorFlow. */
export async function openTwinModel(
  folder: Resource,
  layout: Layout,
): Promise<{ stored: StoredModel; manifest: Manifest }> {
  const stored = await openModel(folder);
  const name = stored.describe(MANIFEST_FILE);
  const manifest = parseDocument<Manifest>(name, await stored.read(MANIFEST_FILE), SCHEMA);
  if (manifest.version !== MANIFEST_VERSION) {
    throw new InputError(
      `${name}: has version ${manifest.version}, and this release reads ${MANIFEST_VERSION}. Upgrade aif.`,
    );
  }
  const difference = layoutDifference(manifest.layout, layout);
  if (difference === undefined) return { stored, manifest };
  throw new InputError(
    `${folder.name}: the model was trained for "${manifest.layout.name}", and does not fit "${layout.name}": ` +
      `${difference}. Train one on a trace of this game.`,
  );
}
