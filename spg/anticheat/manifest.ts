// The format of detector.json, the file in a model that holds the cheat detector.
import type { StoredModel } from '../../aif/sdk/index.js';
import type { Layout } from '../game/layout.generated.js';
import type { DataProfile } from '../twin/history/row-format.js';
import { readModelPart } from '../twin/model-files/model-part.js';
import type { HonestPlay } from './budget.js';
import type { Classifier } from './classifier/classifier.js';
import type { Cadence } from './evidence-filter.js';
import type { Baseline } from './ewma.js';
import { migrateDetectorV1 } from './migrations/detector-v1.js';
import { migrateDetectorV2 } from './migrations/detector-v2.js';
import type { LearnedTables } from './signals/learned-tables.js';

export const DETECTOR_FILE = 'detector.json';
/** Raise this when a signal, a window's features or the file's format change, and add a migration for the old version. */
export const DETECTOR_VERSION = 3;

/** The layer that learns from honest play alone. It runs the twin that is stored in the same model. */
export interface TwinLayer extends LearnedTables, HonestPlay {
  /** The baseline of each signal, by name. A signal that honest play hardly showed has none, and never counts. */
  norms: Record<string, Baseline>;
}

export interface LabelLayer extends Classifier {
  /** How many honest players the classifier was trained on. A player counts once in each match. */
  honest: number;
  /** How many labelled players it was trained on. */
  labelled: number;
  /** The out-of-bag AUC over players: each is scored by the trees that were not trained on them. */
  auc: number;
}

export interface DetectorManifest {
  format: 'aif-detector';
  version: number;
  layout: Layout;
  outline: DataProfile;
  cadence: Cadence;
  /** The limits aim at one false flag in this many player-hours. */
  falseAlarmHours: number;
  twin: TwinLayer | null;
  labels: LabelLayer | null;
}

/** Each takes a manifest one version further, from version 1 on. */
const MIGRATIONS = [migrateDetectorV1, migrateDetectorV2];

export async function readDetectorManifest(stored: StoredModel): Promise<DetectorManifest> {
  const manifest = await readModelPart<DetectorManifest>(
    stored,
    DETECTOR_FILE,
    'aif-detector',
    DETECTOR_VERSION,
  );
  return MIGRATIONS.slice(manifest.version - 1).reduce((older, migrate) => migrate(older), manifest);
}
