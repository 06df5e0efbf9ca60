import type { StoredModel } from '../../aif/sdk/index.js';
import type { Layout } from '../game/layout.generated.js';
import { readModelPart } from '../learning/model-part.js';
import type { ModelName } from '../learning/twin-model.js';
import type { ColumnScale } from './column-head.js';
import type { Scaling } from './features/features.js';
import type { View } from './features/view.js';
import type { ClassicTuning, MotionMethod } from './forecast.js';
import type { NetworkShape } from './network.js';
import type { Outline } from './row-format.js';

export const FORECAST_FILE = 'forecast.json';
/** Raise it when features, outputs or files change, and keep reading the older ones. */
export const FORECAST_VERSION = 1;

/** How motion is predicted over gaps of `from` to `ahead` ticks, and how each method did at them on validation. */
export interface GapFigures {
  from: number;
  ahead: number;
  errors: Record<MotionMethod, number>;
  /** The one with the least error. */
  method: MotionMethod;
  /** What the network's radius is multiplied by, so that it holds the truth nine times in ten. */
  radiusFactor: number;
}

export interface MotionPart {
  shape: NetworkShape;
  /** The unit of the network's outputs at each gap length. */
  misses: number[];
  gaps: GapFigures[];
  steps: number;
}

/** A column's mean misses on validation. The network predicts it only if it did better than no change. */
export interface ColumnFigures extends ColumnScale {
  name: string;
  learnedError: number;
  classicError: number;
}

export interface ColumnPart {
  owner: ModelName;
  shape: NetworkShape;
  columns: ColumnFigures[];
  steps: number;
}

/** What is stored beside a forecast's weights. */
export interface ForecastManifest {
  format: 'aif-forecast';
  version: number;
  layout: Layout;
  training: {
    dataHash: string;
    seed: number;
    backend: string;
    rows: number;
    heldOut: 'matches' | 'players' | 'ends';
    heldOutRows: number;
  };
  outline: Outline;
  view: View;
  scaling: Scaling;
  tuning: ClassicTuning;
  /** A game with no positions has none. */
  motion: MotionPart | null;
  /** One for each AI AIM that has other columns to predict. */
  columns: ColumnPart[];
}

/** The file of a network's weights, as little-endian floats. */
export function weightsFile(network: ModelName | 'motion'): string {
  return `forecast-${network}.bin`;
}

export function readForecastManifest(stored: StoredModel): Promise<ForecastManifest> {
  return readModelPart(stored, FORECAST_FILE, 'aif-forecast', FORECAST_VERSION);
}
