// What `aif audit --json` prints. The doc comments of these keys go into the reference page.
import type { Estimate } from '../../evaluation/result.js';
import type { UnseenValue } from '../../twin/history/unseen.js';
import type { FalseAlarmBudget } from '../budget.js';
import type { StaleSignal } from '../staleness/stale-signals.js';
import type { Layer } from '../monitor/player-evidence.js';

/** The second of play that raised a flag. */
export interface Excerpt {
  /** The tick of each row. */
  ticks: number[];
  /** The names of the position columns. */
  axes: string[];
  /** The true position in each row, or null where the row is no evidence. */
  path: (number[] | null)[];
  /** The `path` that the twin predicted from some of those rows up to the next of them, with its last `radius`. */
  predictions: { row: number; path: number[][]; radius: number }[];
  /** The other columns that changed most. */
  columns: { name: string; values: (number | null)[] }[];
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
  /** The play that raised the flag. Only the first three flags have it, and only from `auditPlay` with `details`. */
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
  /** Why the player was flagged, in plain words, with the strongest reason first. */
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
}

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
