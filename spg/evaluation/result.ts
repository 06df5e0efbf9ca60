// The result of `aif evaluate`. The doc comments of its keys go into the reference page.
import type { AiName, ColumnSpec } from '../game/columns.js';
import {
  type ByClassicMethod,
  type ClassicMethod,
  classicMethods,
  type ClassicTuning,
  type MotionMethod,
} from '../twin/classic/dead-reckoning.js';
import type { UnseenValue } from '../twin/history/unseen.js';
import type { SendingSettings } from '../twin/sending/settings.js';

/** Raise this when a key is dropped or changes its meaning. Keys may be added within a version. */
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
  /** The ends of the 95% confidence interval. Null if there is only one player. */
  interval: Interval | null;
}

export interface ErrorFigures {
  /** The mean distance from the true position. */
  mean: number;
  /** The ends of the mean's 95% confidence interval. Null if there is only one player. */
  interval: Interval | null;
  /** The 95th percentile of that distance. It comes from a histogram, and is at most 0.4% too low. */
  p95: number;
}

/** How the twin's error compares with a baseline's. */
export type Finding = 'better' | 'level' | 'worse';

/** How much play a comparison rests on. Only samples in which the twin or a baseline makes an error count. */
export interface SampleSize {
  /** How many players, or seats, have at least ten such samples and one second of such play. */
  units: number;
  /** How much play those samples stand for. */
  seconds: number;
  /** How many such samples there are. */
  moments: number;
  /** Whether this is enough for a finding. If not, nothing is found better or worse. */
  isEnough: boolean;
}

/** The position errors at one gap length. Every method is measured on the same gaps. */
export interface GapFigures {
  /** The gap length in ticks. */
  ahead: number;
  /** The gap length in milliseconds. */
  ms: number;
  /**
   * How many gaps were measured. Where ticks are skipped, the true position is interpolated. A gap is left out if the
   * rows around its end are over half a second apart, or more in a game with sparse rows.
   */
  moments: number;
  /** The method that the twin used for most gaps: `learned`, or a classic one. */
  method: MotionMethod;
  /**
   * The errors of `twin`, `hold`, `linear`, `quadratic` and `damped`. A game that logs its velocity also has `velocity`
   * and `dampedVelocity`.
   */
  errors: ByMethod<ErrorFigures>;
  /** The classic method with the lowest mean error on this recording. */
  bestClassic: ClassicMethod;
  /** The twin's mean error divided by that of `linear`. Null if that method makes no error. */
  ratioToLinear: Estimate | null;
  /** The twin's mean error divided by that of `bestClassic`. Null if that method makes no error. */
  ratioToBestClassic: Estimate | null;
  /** How much play there is in which something changes, and whether that is enough for a finding. */
  evidence: SampleSize;
  /** Whether the twin is `better` than the best classic method, `level` with it or `worse`. */
  finding: Finding;
  /**
   * `coverage` is the share of gaps, from 0 to 1, in which the 90% radius held the true position. `mean` and `median`
   * are the radius's size. Null if the twin gave no radius.
   */
  radius: { coverage: Estimate; mean: number; median: number } | null;
}

export interface ColumnErrors {
  /** How many predictions were measured. */
  moments: number;
  /** The twin's error. */
  twin: number | null;
  /** The baseline's error. */
  baseline: number | null;
  /** The twin's error divided by the baseline's. */
  ratio: number | null;
}

/** One column's errors over all gap lengths together. */
export interface ColumnFigures extends ColumnErrors {
  name: string;
  kind: ColumnSpec['kind'];
  /**
   * The mean absolute error for a number, an analogue input or an angle (the short way round). The share of wrong
   * answers for a category or a button.
   */
  measure: 'mean absolute error' | 'share wrong';
  /** The same errors at each gap length. */
  gaps: (ColumnErrors & { ahead: number })[];
}

export interface AimFigures {
  /** What the AIM is compared with. Like the twin, repeat-last leaves a one-shot input at rest. */
  baseline: 'repeat-last' | 'no change';
  /**
   * The mean of its columns' ratios over all gap lengths. It leaves out a column whose baseline makes no error, and one
   * with under 20 errors unless all are such. Null if no column has a ratio.
   */
  ratio: Estimate | null;
  /** How much play there is in which something changes, and whether that is enough for a finding. */
  evidence: SampleSize;
  /** The same ratio at each gap length. */
  gaps: { ahead: number; ratio: number | null }[];
  /** The errors of each column that the AIM predicts, other than positions. */
  columns: ColumnFigures[];
}

export interface TickCost {
  /** How many players are predicted in the tick. */
  missingPlayers: number;
  /** How many ticks were timed. */
  runs: number;
  medianMs: number;
  p99Ms: number;
  /** The median divided by the length of a tick. */
  medianShareOfTick: number;
  /** The 99th percentile divided by the length of a tick. */
  p99ShareOfTick: number;
}

export interface PathPoint {
  /** Ticks after the gap's start. */
  ahead: number;
  /** The position on the examples' `axes`. */
  position: number[];
}

export interface ExampleGap {
  /** The gap's rank by the twin's error, among the gaps of moving players. */
  percentile: number;
  match: string;
  player: string;
  /** The tick at which the gap starts. */
  tick: number;
  /** The twin's distance from the true position at the gap's end. */
  twinError: number;
  /** The same for linear dead reckoning. */
  linearError: number;
  /** The same for the best classic method. */
  classicError: number;
  /** The twin's 90% radius at the gap's end. */
  radius: number | null;
  /** The player's path before the gap. */
  past: PathPoint[];
  /** Their true path during the gap. */
  truth: PathPoint[];
  /** The path that the twin predicted. */
  twin: PathPoint[];
  /** The path that linear dead reckoning predicted. */
  linear: PathPoint[];
  /** The path that the best classic method predicted. */
  classic: PathPoint[];
}

export interface Examples {
  /** The length of these gaps in ticks. */
  ahead: number;
  /** The two position columns with the most movement, or the only one. */
  axes: string[];
  /** The best classic method at this gap length, to which `classic` and `classicError` refer. */
  bestClassic: ClassicMethod;
  /** How many gaps the examples were picked from. */
  candidates: number;
  gaps: ExampleGap[];
}

/** What the bootstrap resamples: a player across all their matches, or one seat in one match. */
export type Unit = 'player' | 'seat';

export interface TrainedOn {
  /** How many of the recording's rows the model was trained or validated on. */
  rows: number;
  /** Whether the figures leave those rows out. They do not if too little other play would remain. */
  leftOut: boolean;
}

export interface Conclusion {
  /** Whether the twin beats the classic methods: `helps`, `mixed`, `no-gain`, `worse` or `unknown`. */
  outcome: 'helps' | 'mixed' | 'no-gain' | 'worse' | 'unknown';
  /** The outcome in one sentence. */
  headline: string;
  /** The findings behind it, in sentences. */
  reasons: string[];
}

/** The mean position errors at one gap length. Every method is measured on the same gaps. */
export interface SwapGap {
  /** The gap length in ticks. */
  ahead: number;
  /** How many gaps were measured. */
  moments: number;
  /** The mean error of each method. `twin` is the model's own, and `swapped` is null if a swapped AIM failed. */
  errors: ByMethod<number> & { swapped: number | null };
  /** The swapped twin's error minus that of the model's own, with a paired interval. */
  difference: Estimate | null;
  /** The share of gaps in which the swapped twin's radius held the true position. Null if it gave no radius. */
  coverage: number | null;
  /**
   * The share of the swapped twin's positions, from 0 to 1, that the classic method answered because PE-AI gave none or
   * gave NaN. They count in its error. Null if a swapped AIM failed.
   */
  classicShare: number | null;
}

/** One AI AIM's columns other than positions. Each figure is the mean of their errors' ratios to the baseline's. */
export interface SwapColumns {
  /** The ratio of the model's own twin. */
  twin: Estimate | null;
  /** The ratio of the swapped twin. */
  swapped: Estimate | null;
  /** The swapped twin's ratio minus that of the model's own, with a paired interval. */
  difference: Estimate | null;
}

/** A twin with swapped AI AIMs beside the model's own, on the sampled rows. */
export interface SwapFigures {
  /** Each implementation, by the AIM that it replaces. */
  implementations: Record<string, string>;
  /** Why the swapped twin has no figures, or null if it has them. */
  failure: string | null;
  /** The mean position errors of the swapped twin, the model's own and the baselines, on the same sampled gaps. */
  gaps: SwapGap[];
  /** The same comparison for each AI AIM's other columns. */
  aims: Record<AiName, SwapColumns>;
}

/** The classic senders. Quadratic may also fade, and may take the logged velocity. */
export type TrafficMethod = Exclude<ClassicMethod, 'dampedVelocity'>;

/** What one sender sends for one player, and how far off its receiver is. */
export interface TrafficPoint {
  threshold: number;
  packetsPerSecond: number;
  /** The packets' real lengths, without headers. */
  payloadBytesPerSecond: number;
  /** The same with each packet's header. */
  bytesPerSecond: number;
  /** The receiver's mean distance from the true position, on all axes, at every row and at no tick between rows. */
  meanError: number;
  /** The mean error to expect if each packet is lost with the chance `lossRatio`, and none is sent again. */
  meanErrorWithLoss: number;
}

/** The twin at one threshold, beside the classic method that has the same mean error for the fewest bytes. */
export interface TrafficLevel {
  /** What the twin sends, and its error. */
  twin: TrafficPoint;
  bestClassic: TrafficMethod;
  /** That method's bytes with headers, interpolated along its curve. */
  classicBytesPerSecond: number;
  classicPacketsPerSecond: number;
  /** The twin's bytes divided by that method's. */
  ratio: Estimate;
  /** The same ratio without headers, against the method that is then best. */
  ratioWithoutHeaders: number;
  /** The same ratio with headers, at equal mean error under loss, against the method that is then best. */
  ratioWithLoss: number;
  /** The tuned settings, which `TwinSender` and `TwinReceiver` take as they are. */
  settings: SendingSettings;
}

export interface TrafficFigures {
  /** The form of the twin's updates: `path` or `window`. */
  form: SendingSettings['form'];
  /** What is added to each packet for IPv4 and UDP. */
  headerBytes: number;
  /** Every sender sends after this many ticks in any case. */
  heartbeatTicks: number;
  /** The share of packets that the figures with loss assume to be lost. */
  lossRatio: number;
  /**
   * The play that was measured: unbroken runs of up to 20 seconds, spread evenly over the recording, from `units`
   * players or seats. Every sender's settings are tuned on the first quarter of each run.
   */
  sample: { runs: number; units: number; rows: number; seconds: number };
  /** The geometric mean of the levels' ratios. */
  ratio: Estimate;
  /** The same mean without headers. */
  ratioWithoutHeaders: number;
  /** The same mean under loss. */
  ratioWithLoss: number;
  /**
   * Five thresholds, from one at which untuned linear dead reckoning sends 15 packets a second, or 60% of the rows if
   * that is less, to one at which it sends 3. Each has the `settings` for a `TwinSender`. Those of the path form also
   * have `knots` and `snapShare`, and those of the window form `model`, `rowsBack`, `pastQuantum` and `columns`.
   */
  levels: TrafficLevel[];
  /** Each method's measurements at the levels' thresholds, and at one more beyond each end. */
  curves: { method: 'twin' | TrafficMethod; points: TrafficPoint[] }[];
}

/** What `aif evaluate --json` prints. A figure that cannot be measured is null. Keys may be added within a version. */
export interface Evaluation {
  /** Always "aif-evaluation". */
  format: 'aif-evaluation';
  /** The version of this document's format, which is 1. */
  version: typeof EVALUATION_VERSION;
  /** The recording's path, game and tick rate, and how many matches and rows it has. */
  recording: { path: string; game: string | null; tickRate: number; matches: number; rows: number };
  /** The model's folder and version. */
  model: { path: string; version: string | null };
  /**
   * How many of the rows the model was trained on, and whether they were left out. Null for a model that has no
   * fingerprints of its training data.
   */
  trainedOn: TrainedOn | null;
  /** The category values that training never saw, the commonest first. Their rows are measured like any others. */
  unseen: UnseenValue[];
  /** The gap lengths that were asked for, in ticks. */
  aheads: number[];
  /** The position columns that distance is measured on. */
  axes: string[];
  /**
   * The baselines' settings. `velocityTicks` is the span over which a method measures velocity. A damped method also
   * has a `gain` and `halfLifeTicks`. If the model knows of no logged velocity, one is sought in the recording and
   * tuned there.
   */
  tuning: ClassicTuning;
  /** How the confidence intervals were made. */
  bootstrap: {
    /** What is resampled: `player` or `seat`. Ids count as seats if there are several matches and one has every id. */
    unit: Unit;
    /** How many of them there are. With one, there are no intervals. */
    units: number;
    /** Whether there are under 10, which makes the intervals too narrow. */
    tooFew: boolean;
    resamples: number;
    seed: number;
  };
  /** The position errors, with one entry for each gap length at which some row has a true position. */
  gaps: GapFigures[];
  /** How many rows `aims` and `swap` were measured on. */
  sampledRows: number;
  /** The errors in the columns other than positions, for `gse-ai`, `pe-ai`, `be-ai` and `re-ai`, on an even sample of rows. */
  aims: Record<AiName, AimFigures>;
  /** The bytes that sending by threshold takes, with the twin and with the classic methods. Null if nobody moves, or with `--traffic-rows 0`. */
  traffic: TrafficFigures | null;
  /** Present only with `--swap`. Every other figure is of the model's own twin. */
  swap?: SwapFigures;
  /**
   * The paths that the report draws, at the gap length nearest to 250 ms. They are the gaps at percentiles 10, 30, 50,
   * 70, 90 and 99 of the twin's error, from an even sample of 10,000 rows, without the gaps that have no movement and
   * the quarter of the rest that have least. Null if nobody moves.
   */
  examples: Examples | null;
  /**
   * The time that the four AI AIMs take for 1, 8 and 64 missing players of the largest match, at the gap length nearest
   * to 250 ms. It includes building their scenes, but not transport or storing rows. It is the only figure that differs
   * from run to run.
   */
  cost: { processor: string; tickMs: number; ticks: TickCost[] };
  /** What could not be measured, and what to bear in mind. */
  notes: string[];
  /** Whether the twin helps, and why. */
  verdict: Conclusion;
}
