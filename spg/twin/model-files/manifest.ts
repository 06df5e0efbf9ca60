import type { AiName } from '../../game/columns.js';
import type { Layout } from '../../game/layout.generated.js';
import type { ByClassicMethod, ClassicTuning, MotionMethod } from '../classic/dead-reckoning.js';
import type { FeatureSet } from '../features/model-features.js';
import type { DataProfile } from '../history/row-format.js';
import type { ColumnScale } from '../layers/column-head.js';
import type { NetworkShape } from '../layers/network-shape.js';
import type { Fingerprints } from './fingerprints.js';

export const MANIFEST_FILE = 'twin.json';
/** Raise it when features, outputs or files change, and add a migration. A key that readers can do without needs neither. */
export const MANIFEST_VERSION = 3;

/**
 * `motion` is PE-AI's network for positions, and `drift` GSE-AI's for analogue inputs. A column network has its AIM's
 * name.
 */
export type NetworkName = 'motion' | 'drift' | AiName;

/** A file of weights: that of a network, or of the copy of it that audits use. */
export type WeightsName = NetworkName | `audit-${NetworkName}`;

/** How each method did on the held-out play at a range of gap lengths, and which of them the twin uses there. */
export interface GapCalibration {
  /** The shortest gap of the range, in ticks. */
  from: number;
  /** The longest gap of the range, in ticks. */
  ahead: number;
  /** The mean position error of each classic method, and of the network (`learned`). */
  errors: ByClassicMethod<number> & { learned: number };
  /** The method with the least error, which the twin uses. */
  method: MotionMethod;
  /** The factor on the network's radius with which it holds the true position nine times in ten. */
  radiusFactor: number;
}

interface MotionNetworkInfo {
  shape: NetworkShape;
  /** The unit of the network's outputs at each horizon, which is damped dead reckoning's mean error there. */
  misses: number[];
  gaps: GapCalibration[];
}

/** A column's errors on the held-out play. A network predicts the column only if it beat the classic method. */
export interface ColumnValidation {
  /** The column's name. */
  name: string;
  /** The network's mean error. */
  learnedError: number;
  /** The mean error of the classic method, which repeats the last value. */
  classicError: number;
}

interface DriftNetworkInfo {
  shape: NetworkShape;
  /** `misses` is the unit of an input's outputs at each horizon, which is the mean size of its drift there. */
  columns: (ColumnValidation & { misses: number[] })[];
}

interface ColumnNetworkInfo {
  owner: AiName;
  shape: NetworkShape;
  columns: (ColumnValidation & ColumnScale)[];
}

/** The copy of a network that answers audits. Errors are means over held-out steps: a distance for motion, or else nats. */
export interface AuditNetworkInfo {
  network: NetworkName;
  error: number;
  /** The error of the forecast network, which is given nothing of the next row. */
  forecastError: number;
  /** For motion, the factor with which the radius holds the next row's position nine times in ten. */
  radiusFactor?: number;
}

/** The contents of twin.json, which is stored beside a model's weights. */
export interface TwinManifest {
  format: 'aif-twin';
  version: number;
  layout: Layout;
  training: {
    dataHash: string;
    seed: number;
    backend: string;
    /** The value of `--samples` that trains this model again. */
    samples: number;
    /** The version of the model that training went on from, if any. */
    from?: string;
    /** How many rows were used, for training and validation together. */
    rows: number;
    /** What was held out for validation: whole matches, whole players, or the end of each player's rows. */
    heldOut: 'matches' | 'players' | 'ends';
    /** How many rows were held out. */
    heldOutRows: number;
  };
  /** The profile of the training data. */
  outline: DataProfile;
  /** How many of a player's rows the features expect in a scene. */
  windowRows: number;
  features: FeatureSet;
  tuning: ClassicTuning;
  /** Null for a game with no positions. */
  motion: MotionNetworkInfo | null;
  /** Null for a game with no analogue inputs. */
  drift: DriftNetworkInfo | null;
  /** The column networks: one for each AI AIM that predicts columns other than positions. */
  columns: ColumnNetworkInfo[];
  /** The audit copies that beat their forecast networks. Absent without a cheat detector, and from earlier releases. */
  audit?: AuditNetworkInfo[];
  /** Fingerprints of the training and validation data. Null if the release that trained the model kept none. */
  fingerprints: Fingerprints | null;
}

/** The file of a network's weights, as little-endian floats. */
export function weightsFile(name: WeightsName): string {
  return `${name}.bin`;
}

export function auditCopyOf(network: NetworkName): WeightsName {
  return `audit-${network}`;
}

/** The weights that a model has for some networks, with those of their audit copies. */
export function weightsNames(manifest: TwinManifest, networks: NetworkName[]): WeightsName[] {
  const audited = (manifest.audit ?? []).map(({ network }) => network);
  return [
    ...networks.filter((network) => storedShape(manifest, network)),
    ...networks.filter((network) => audited.includes(network)).map(auditCopyOf),
  ];
}

/** Undefined if the model has no such network. */
export function storedShape(manifest: TwinManifest, network: NetworkName): NetworkShape | undefined {
  if (network === 'motion' || network === 'drift') return manifest[network]?.shape;
  return manifest.columns.find(({ owner }) => owner === network)?.shape;
}

/** The networks that a model has. */
export function networkNames({ motion, drift, columns }: TwinManifest): NetworkName[] {
  const names = [motion && 'motion', drift && 'drift', ...columns.map(({ owner }) => owner)] as const;
  return names.filter((name) => name !== null);
}

export function isLearned({ learnedError, classicError }: ColumnValidation): boolean {
  return learnedError < classicError;
}

/** The entry whose range of gap lengths includes `gap`. The last entry also covers all longer gaps. */
export function entryForGap<Entry extends { ahead: number }>(gaps: Entry[], gap: number): Entry {
  return gaps.find(({ ahead }) => ahead >= gap) ?? gaps.at(-1)!;
}
