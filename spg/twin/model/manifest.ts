import type { AiName } from '../../game/columns.js';
import type { Layout } from '../../game/layout.generated.js';
import type { ByClassicMethod, ClassicTuning, MotionMethod } from '../classic/dead-reckoning.js';
import type { FeatureSet } from '../features/extractor.js';
import type { DataProfile } from '../history/row-format.js';
import type { ColumnScale } from '../network/column-head.js';
import type { NetworkShape } from '../network/network-shape.js';
import type { Fingerprints } from './fingerprints.js';

export const MANIFEST_FILE = 'twin.json';
/** Raise it when features, outputs or files change, and add a migration. */
export const MANIFEST_VERSION = 3;

/** PE-AI's positions, GSE-AI's analogue inputs, and each AI AIM's other columns. */
export type NetworkName = 'motion' | 'drift' | AiName;

/** How motion is predicted over gaps of `from` to `ahead` ticks, and how each method did at them on validation. */
export interface GapCalibration {
  from: number;
  ahead: number;
  errors: ByClassicMethod<number> & { learned: number };
  /** The one with the least error. */
  method: MotionMethod;
  /** What the network's radius is multiplied by, so that it holds the truth nine times in ten. */
  radiusFactor: number;
}

export interface MotionNetworkInfo {
  shape: NetworkShape;
  /** The unit of the network's outputs at each gap length. */
  misses: number[];
  gaps: GapCalibration[];
}

/** A column's mean misses on validation. A network predicts it only if it did better than the classic method. */
export interface ColumnValidation {
  name: string;
  learnedError: number;
  classicError: number;
}

export interface DriftNetworkInfo {
  shape: NetworkShape;
  /** Each with the unit of the network's outputs at each gap length. */
  columns: (ColumnValidation & { misses: number[] })[];
}

export interface ColumnNetworkInfo {
  owner: AiName;
  shape: NetworkShape;
  columns: (ColumnValidation & ColumnScale)[];
}

/** What is stored beside a model's weights. */
export interface TwinManifest {
  format: 'aif-twin';
  version: number;
  layout: Layout;
  training: {
    dataHash: string;
    seed: number;
    backend: string;
    /** What `--samples` repeats the model with. */
    samples: number;
    rows: number;
    heldOut: 'matches' | 'players' | 'ends';
    heldOutRows: number;
  };
  outline: DataProfile;
  /** How many rows of a scene its features were made for. */
  windowRows: number;
  features: FeatureSet;
  tuning: ClassicTuning;
  /** Null for a game with no positions. */
  motion: MotionNetworkInfo | null;
  /** Null for a game with no analogue inputs. */
  drift: DriftNetworkInfo | null;
  /** One for each AI AIM that has other columns than positions to predict. */
  columns: ColumnNetworkInfo[];
  /** Of the play that it was trained and validated on. Null if the release that trained it kept none. */
  fingerprints: Fingerprints | null;
}

/** The file of a network's weights, as little-endian floats. */
export function weightsFile(network: NetworkName): string {
  return `${network}.bin`;
}

export function isLearned({ learnedError, classicError }: ColumnValidation): boolean {
  return learnedError < classicError;
}

/** The figures that hold for a gap. Past the longest, those of the longest do. */
export function entryForGap<Figures extends { ahead: number }>(gaps: Figures[], gap: number): Figures {
  return gaps.find(({ ahead }) => ahead >= gap) ?? gaps.at(-1)!;
}
