// What `aif audit --json` prints. docs/reference.md explains each key.
import type { Estimate } from '../../evaluation/result.js';
import type { UnseenValue } from '../../twin/history/unseen.js';
import type { Layer } from '../monitor/player-evidence.js';

/** The second of play that raised a flag. */
export interface Excerpt {
  ticks: number[];
  /** The positions' names, and the true position at each tick. Null where it is not real play. */
  axes: string[];
  path: (number[] | null)[];
  /** What the twin expected from some of those places, for the ticks up to the next of them. */
  predictions: { row: number; path: number[][]; radius: number }[];
  /** The other columns that changed most. */
  columns: { name: string; values: (number | null)[] }[];
}

export interface Flag {
  /** When the evidence began to build up, when it passed the limit, and the last tick that the flag held. */
  fromTick: number;
  tick: number;
  toTick: number;
  /** At the flag's highest. */
  score: number;
  reasons: string[];
  excerpt?: Excerpt;
}

export interface PlayerAudit {
  match: string;
  player: string;
  /** Higher is more suspect, and 1 or more is a flag. */
  score: number;
  flagged: boolean;
  reasons: string[];
  /** The highest score of each layer, and of each sign of the twin's. */
  layers: Record<Layer, number>;
  signs: Record<string, number>;
  firstTick: number;
  lastTick: number;
  /** The real play that was judged. */
  seconds: number;
  /** The rows that the gateway refused or clamped, by rule. */
  violations: Record<string, number>;
  flags: Flag[];
  /** The category values in their play that training never saw. Absent if there are none. */
  unseen?: UnseenValue[];
  /** The rows that were set aside for a position such as -9999. Absent if there are none. */
  placeholders?: number;
  /** The recording's. It plays no part in the score. */
  label?: string;
  /** Ticks and scores. */
  timeline?: [number, number][];
}

/** With less real play, a low score says nothing. */
export const FEWEST_SECONDS = 5;

export function isJudged({ flagged, seconds }: PlayerAudit): boolean {
  return flagged || seconds >= FEWEST_SECONDS;
}

export interface LabelCheck {
  honest: { players: number; flagged: number };
  labelled: { players: number; flagged: number };
  auc: Estimate | null;
}

export interface Audit {
  source: string;
  game: string | null;
  tickRate: number;
  model: {
    path: string;
    version: string;
    /** What the limits aim at. */
    falseAlarmHours: number;
    /** The honest play that they were set on, which bounds what can be known of that. Null with no twin's layer. */
    honestMinutes: number | null;
    layers: Layer[];
  };
  /** The most suspect first. */
  players: PlayerAudit[];
  /** How many of them had enough real play to be judged. */
  judged: number;
  /** Of all players. */
  unseen: UnseenValue[];
  /** How the scores agree with the recording's labels, if it has any. */
  labels: LabelCheck | null;
  notes: string[];
}
