import type { AiName, ColumnSpec } from '../game/columns.js';
import {
  type ByClassicMethod,
  type ClassicMethod,
  classicMethods,
  type ClassicTuning,
  type MotionMethod,
} from '../twin/classic/dead-reckoning.js';
import type { UnseenValue } from '../twin/history/unseen.js';

// What `aif evaluate --json` prints. A figure that cannot be measured is null, never NaN.

/** Raise it when a key is dropped or changes its meaning. Keys may be added. */
export const EVALUATION_VERSION = 1;

export type Method = 'twin' | ClassicMethod;
/** A figure for the twin, and for each classic method that the game has. */
export type ByMethod<Figure> = { twin: Figure } & ByClassicMethod<Figure>;

export function methodsOf(tuning: ClassicTuning): Method[] {
  return ['twin', ...classicMethods(tuning)];
}

/** The ends of a 95% confidence interval. */
export type Interval = [low: number, high: number];

export interface Estimate {
  value: number;
  /** Null with a single player. */
  interval: Interval | null;
}

export interface ErrorFigures {
  mean: number;
  interval: Interval | null;
  p95: number;
}

/** How the twin's error compares with a baseline's. */
export type Finding = 'better' | 'level' | 'worse';

/** The play that a comparison rests on: the moments at which the player moved, or the twin erred. */
export interface SampleSize {
  /** Those with more than a trace of such play. */
  units: number;
  seconds: number;
  moments: number;
  /** If not, nothing is found better or worse. */
  isEnough: boolean;
}

/** The position errors at one gap length, all from the same moments. */
export interface GapFigures {
  ahead: number;
  ms: number;
  moments: number;
  /** What the twin used at most of them. */
  method: MotionMethod;
  errors: ByMethod<ErrorFigures>;
  /** The classic method with the least mean error on this recording. */
  bestClassic: ClassicMethod;
  /** Null where that method makes no error. */
  ratioToLinear: Estimate | null;
  ratioToBestClassic: Estimate | null;
  evidence: SampleSize;
  finding: Finding;
  /** The share of moments at which the 90% radius held the truth, and its size. Null with no radius. */
  radius: { coverage: Estimate; mean: number; median: number } | null;
}

export interface ColumnErrors {
  moments: number;
  twin: number | null;
  baseline: number | null;
  ratio: number | null;
}

/** Over all gap lengths together, and then at each. */
export interface ColumnFigures extends ColumnErrors {
  name: string;
  kind: ColumnSpec['kind'];
  measure: 'mean absolute error' | 'share wrong';
  gaps: (ColumnErrors & { ahead: number })[];
}

export interface AimFigures {
  baseline: 'repeat-last' | 'no change';
  /** The mean of its columns' ratios. Null if none has one. */
  ratio: Estimate | null;
  evidence: SampleSize;
  gaps: { ahead: number; ratio: number | null }[];
  columns: ColumnFigures[];
}

export interface TickCost {
  missingPlayers: number;
  runs: number;
  medianMs: number;
  p99Ms: number;
  medianShareOfTick: number;
  p99ShareOfTick: number;
}

export interface PathPoint {
  /** Ticks after the gap's start. */
  ahead: number;
  /** On the examples' `axes`. */
  position: number[];
}

export interface ExampleGap {
  /** Its rank by the twin's error, among the gaps of moving players. */
  percentile: number;
  match: string;
  player: string;
  tick: number;
  twinError: number;
  linearError: number;
  classicError: number;
  radius: number | null;
  past: PathPoint[];
  truth: PathPoint[];
  twin: PathPoint[];
  linear: PathPoint[];
  classic: PathPoint[];
}

export interface Examples {
  ahead: number;
  /** The two position columns of most movement, or the only one. */
  axes: string[];
  /** The best classic method at this gap length, which `classic` and `classicError` are of. */
  bestClassic: ClassicMethod;
  /** How many gaps they were picked from. */
  candidates: number;
  gaps: ExampleGap[];
}

/** What the bootstrap draws: a player across all their matches, or a player's seat in one match. */
export type Unit = 'player' | 'seat';

/** The rows of a recording that the model was trained or validated on. */
export interface TrainedOn {
  rows: number;
  /** Whether the figures leave them out. They do not if too little else would remain. */
  leftOut: boolean;
}

export interface Conclusion {
  outcome: 'helps' | 'mixed' | 'no-gain' | 'worse' | 'unknown';
  headline: string;
  reasons: string[];
}

/** The mean position errors at one gap length, all from the same moments. */
export interface SwapGap {
  ahead: number;
  moments: number;
  /** `twin` is the model's own. `swapped` is null if a newcomer failed. */
  errors: ByMethod<number> & { swapped: number | null };
  /** The swapped twin's error less that of the model's own. */
  difference: Estimate | null;
  /** The share of moments at which the swapped twin's radius held the truth. Null if it gave none. */
  coverage: number | null;
}

/** One AI AIM's columns other than positions, as the mean of their errors' ratios to the baseline's. */
export interface SwapColumns {
  twin: Estimate | null;
  swapped: Estimate | null;
  difference: Estimate | null;
}

/** A twin with other people's AI AIMs, beside the model's own, on the sampled rows. */
export interface SwapFigures {
  /** Each implementation, by the AIM that it replaces. */
  implementations: Record<string, string>;
  /** Why the newcomers have no figures, if they have none. */
  failure: string | null;
  gaps: SwapGap[];
  aims: Record<AiName, SwapColumns>;
}

export interface Evaluation {
  format: 'aif-evaluation';
  version: typeof EVALUATION_VERSION;
  recording: { path: string; game: string | null; tickRate: number; matches: number; rows: number };
  model: { path: string; version: string | null };
  /** Null for a model that keeps no fingerprints of its play. */
  trainedOn: TrainedOn | null;
  /** The category values that the model was not trained on, the commonest first. */
  unseen: UnseenValue[];
  /** The gap lengths asked for. One at which no row has a true position is absent from `gaps`. */
  aheads: number[];
  /** The position columns that distance is measured on. */
  axes: string[];
  /** The baselines as they were run. */
  tuning: ClassicTuning;
  bootstrap: { unit: Unit; units: number; tooFew: boolean; resamples: number; seed: number };
  gaps: GapFigures[];
  /** How many rows `aims` was measured on. */
  sampledRows: number;
  aims: Record<AiName, AimFigures>;
  /** Only with `--swap`. All other figures are of the model's own twin. */
  swap?: SwapFigures;
  examples: Examples | null;
  cost: { processor: string; tickMs: number; ticks: TickCost[] };
  /** What could not be measured, and what to bear in mind. */
  notes: string[];
  verdict: Conclusion;
}
