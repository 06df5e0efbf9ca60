// What `aif audit --json` prints. The doc comments of these keys go into the reference page.
import type { Estimate } from '../../evaluation/result.js';
import type { UnseenValue } from '../../twin/history/unseen.js';
import type { FalseAlarmBudget } from '../budget.js';
import type { StaleSignal } from '../staleness/stale-signals.js';
import type { Layer } from '../monitor/player-evidence.js';

/** The second of play that added most to a signal's evidence. */
export interface Excerpt {
  /** The tick of each row. */
  ticks: number[];
  /** The names of the position columns. */
  axes: string[];
  /** The true position in each row, or null where the row is no evidence. */
  path: (number[] | null)[];
  /**
   * The `path` that the twin predicted from some of those rows up to the next of them, with its last `radius`.
   * It is empty for a signal that the path does not explain.
   */
  predictions: { row: number; path: number[][]; radius: number }[];
  /** The other columns that bear on the signal. */
  columns: { name: string; values: (number | null)[] }[];
  /** If the signal is taken from one quantity, its `label` and `values`, with the honest range from `low` to `high`. */
  trace?: { label: string; values: (number | null)[]; low: (number | null)[]; high: (number | null)[] };
}

/** A signal at one tick of a match. The range and the limits close in as the evidence adds up. */
export interface EvidencePoint {
  tick: number;
  /** The value as a share of the way to its limit. */
  score: number;
  /** The player's running mean. */
  value: number;
  /** The bottom of the range of most honest players. */
  low: number;
  /** The top of that range. */
  high: number;
  /** The value below which a player is flagged, if there is one. */
  lowLimit: number | null;
  /** The value above which a player is flagged, if there is one. */
  highLimit: number | null;
}

/** A signal that raised a flag, or made a high score. */
export interface SignalEvidence {
  /** `twin` for a signal, and `labels` for the classifier. */
  layer: Exclude<Layer, 'rules'>;
  /** The signal's name, or `likeness` for the classifier. */
  name: string;
  /** What its value is. */
  label: string;
  /** Its highest score. */
  score: number;
  /** The reason for that score, in plain words. Null for the classifier. */
  reason: string | null;
  /** The signal over the match. */
  points: EvidencePoint[];
  /** The play that shows it best. Absent for the classifier. */
  excerpt?: Excerpt;
}

export interface Flag {
  /** The tick at which the evidence began to build up. */
  fromTick: number;
  /** The tick at which the flag was raised. */
  tick: number;
  /** The last tick at which the flag held. */
  toTick: number;
  /** The highest score while the flag held. */
  score: number;
  /** The reasons for that score, in plain words. */
  reasons: string[];
  /** The excerpt of the signal that raised the flag. Only the first three have it, from `auditPlay` with `details`. */
  excerpt?: Excerpt;
}

export interface PlayerAudit {
  /** The match's name in the recording. A live match or a trace is named `1`. */
  match: string;
  player: string;
  /**
   * The player's highest score. Higher is more suspect, and 1 or more is a flag. If the model has a classifier, a
   * player who was never flagged has the score at the end of their play.
   */
  score: number;
  /** Whether the score reached 1 at any time. */
  flagged: boolean;
  /**
   * Why the player was flagged, in plain words, with the strongest reason first. A score of 0.5 or more with no flag
   * has its reason too, which begins with "not flagged".
   */
  reasons: string[];
  /** The highest score of each layer: `rules`, `twin` and `labels`. */
  layers: Record<Layer, number>;
  /** The highest score of each signal of the twin layer, by the signal's name. */
  signs: Record<string, number>;
  /** The player's first tick. */
  firstTick: number;
  /** The last tick at which the player was scored. */
  lastTick: number;
  /** How much of their play counted as evidence. A low score on little play says little. */
  seconds: number;
  /** The share of their ticks that the model judged. Only a live match gives it, since `aif audit` judges all. */
  share?: number;
  /** How many rows of their input the gateway refused or clamped, by rule. */
  violations: Record<string, number>;
  /** Each period in which the player was flagged. */
  flags: Flag[];
  /** The category values in their play that training never saw. Absent if there are none. */
  unseen?: UnseenValue[];
  /** How many rows were set aside for a placeholder position, such as -9999. Absent if there are none. */
  placeholders?: number;
  /** The player's label in the recording, if they have one. It plays no part in the score. */
  label?: string;
  /** The score over time, as pairs of a tick and a score. Only `auditPlay` with `details` gives it. */
  timeline?: [number, number][];
  /** The signals behind a flag or a high score, with the strongest first. Only `auditPlay` with `details` gives them. */
  evidence?: SignalEvidence[];
}

/** From this score on, a player's score is explained even if they were not flagged. */
export const HIGH_SCORE = 0.5;

/** A player with fewer seconds of evidence is not judged, since their low score says nothing. */
export const FEWEST_SECONDS = 5;

export function isJudged({ flagged, seconds }: PlayerAudit): boolean {
  return flagged || seconds >= FEWEST_SECONDS;
}

export interface LabelCheck {
  /** How many `players` have no label, and how many of those are `flagged`. */
  honest: { players: number; flagged: number };
  /** How many `players` have a label, and how many of those are `flagged`. */
  labelled: { players: number; flagged: number };
  /** The area under the ROC curve: the chance that a labelled player outscores an honest one. Null if none is honest. */
  auc: Estimate | null;
}

export interface Audit {
  /** The path of the recording or the trace. */
  source: string;
  /** The game's name, if the source gives one. */
  game: string | null;
  /** Ticks a second. */
  tickRate: number;
  /** The model whose detector was used. */
  model: FalseAlarmBudget & {
    path: string;
    version: string;
    /** The layers that were used. `rules` counts only for a trace. */
    layers: Layer[];
  };
  /** Every player of every match, with the most suspect first. */
  players: PlayerAudit[];
  /** How many players were flagged, or had at least five seconds of evidence. */
  judged: number;
  /** The category values that training never saw, over all players. */
  unseen: UnseenValue[];
  /** The signals on which most players depart from the model in the same way, as after a patch. They raised no flag. */
  stale: StaleSignal[];
  /** How the scores agree with the recording's labels. Null if it has none. */
  labels: LabelCheck | null;
  /** What could not be judged, and what to bear in mind. */
  notes: string[];
}
