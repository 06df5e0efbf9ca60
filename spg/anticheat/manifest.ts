import type { StoredModel } from '../../aif/sdk/index.js';
import type { Layout } from '../game/layout.generated.js';
import type { DataProfile } from '../twin/history/row-format.js';
import { readModelPart } from '../twin/model/model-part.js';
import type { Classifier } from './classifier/classifier.js';
import type { Cadence } from './evidence-filter.js';
import type { Baseline } from './ewma.js';
import type { MovementTables } from './signals/movement-tables.js';

export const DETECTOR_FILE = 'detector.json';
/** Raise it when a sign, a window's features or the file change, and keep reading the older ones. */
export const DETECTOR_VERSION = 2;

/** The layer that learns from honest play. It runs the twin that it is stored with. */
export interface TwinLayer {
  tables: MovementTables;
  /** By the sign's name. One that honest play hardly showed has none, and never counts. */
  norms: Record<string, Baseline>;
  /** How much honest play the norms come from, and how much of that the networks had not been trained on. */
  minutes: number;
  heldOutMinutes: number;
}

export interface LabelLayer extends Classifier {
  /** How many of each kind it was trained on. A player counts once a match. */
  honest: number;
  labelled: number;
  /** Over players, each judged by the trees that had not seen them. */
  auc: number;
}

export interface DetectorManifest {
  format: 'aif-detector';
  version: number;
  layout: Layout;
  outline: DataProfile;
  cadence: Cadence;
  /** The budget: one false flag in so many player-hours. */
  falseAlarmHours: number;
  twin: TwinLayer | null;
  labels: LabelLayer | null;
}

/** Its norms were measured with no allowance for rounding, and hold only with none. */
function fromVersion1(manifest: DetectorManifest): DetectorManifest {
  const { cadence, outline } = manifest;
  return {
    ...manifest,
    cadence: { ...cadence, resolutions: outline.vocabularies.map(() => 0) },
  };
}

export async function readDetectorManifest(stored: StoredModel): Promise<DetectorManifest> {
  const manifest = await readModelPart<DetectorManifest>(
    stored,
    DETECTOR_FILE,
    'aif-detector',
    DETECTOR_VERSION,
  );
  return manifest.version > 1 ? manifest : fromVersion1(manifest);
}
