import { type Classifier, describeLikeness, likeness, type Votes } from '../classifier/classifier.js';
import type { Detector, ExplainedScore, SignalScore } from '../detector.js';
import { type Offences, scoreRule } from '../rules/rules.js';
import { newSums, type SignalSums } from '../signals/signal.js';

/** The detector's layers: the gateway's exact rules, anomaly detection with the twin, and the classifier of labels. */
export const LAYERS = ['rules', 'twin', 'labels'] as const;
export type Layer = (typeof LAYERS)[number];

/** The evidence against one player. It is plain data, and snapshots store these keys. */
export interface PlayerEvidence {
  /** The last tick that the twin layer has measured. */
  readTick: number;
  /** The last tick that the classifier has voted on. */
  votedTick: number;
  sums: SignalSums;
  votes: Votes;
  /** The player's violations of each rule. */
  offences: Map<string, Offences>;
  /** How much of their play was usable as evidence. */
  seconds: number;
  /** The last tick at which their score was low. A flag's evidence is said to begin there. */
  calmTick: number;
  isFlagged: boolean;
  /** The highest score of any layer when they were last assessed. The first release's snapshots lack it. */
  score?: number;
}

/** Each score is a share of its own limit, so that 1 raises a flag. */
export interface PlayerScores {
  score: number;
  layers: Record<Layer, number>;
  /** Each signal of the twin layer that counts. */
  signals: SignalScore[];
  /** Words the reasons, with the strongest first. */
  reasons: (minScore?: number) => string[];
}

/** By default, a score must reach this to be given as a reason. */
const MIN_REASON_SCORE = 0.7;
const MAX_REASONS = 4;

export function newPlayerEvidence(detector: Detector | undefined, tick: number): PlayerEvidence {
  return {
    readTick: -Infinity,
    votedTick: -Infinity,
    sums: detector?.emptySums() ?? newSums(0),
    votes: { sum: 0, weight: 0 },
    offences: new Map(),
    seconds: 0,
    calmTick: tick,
    isFlagged: false,
    score: 0,
  };
}

function scoreVotes(votes: Votes, classifier: Classifier): ExplainedScore {
  const value = likeness(votes, classifier.usual);
  return { score: value / classifier.limit, reason: () => describeLikeness(value, classifier) };
}

function maxScore(scores: ExplainedScore[]): number {
  return Math.max(0, ...scores.map(({ score }) => score));
}

/** The signals of a family say much the same, so one reason is enough for them. */
function strongestOfEachFamily(scores: SignalScore[]): SignalScore[] {
  const weakestFirst = scores.toSorted((a, b) => a.score - b.score);
  return [...new Map(weakestFirst.map((score) => [score.signal.family, score])).values()];
}

/** Scores a player's evidence. `seconds` is the match's time, to which their rule violations decay. */
export function scorePlayer(
  evidence: PlayerEvidence,
  signalScores: SignalScore[],
  classifier: Classifier | null | undefined,
  seconds: number,
): PlayerScores {
  const ruleScores = [...evidence.offences].flatMap(
    ([rule, offences]) => scoreRule(rule, offences, seconds) ?? [],
  );
  const voteScores = classifier ? [scoreVotes(evidence.votes, classifier)] : [];
  const layers = { rules: maxScore(ruleScores), twin: maxScore(signalScores), labels: maxScore(voteScores) };
  // Below its limit, the twin layer ranks players worse than a classifier does, and would only blur the ranking.
  const ignoresTwin = classifier && layers.twin < 1 && !evidence.isFlagged;
  return {
    score: Math.max(layers.rules, layers.labels, ignoresTwin ? 0 : layers.twin),
    layers,
    signals: signalScores,
    reasons: (minScore = MIN_REASON_SCORE) =>
      [...ruleScores, ...strongestOfEachFamily(signalScores), ...voteScores]
        .filter(({ score }) => score >= minScore)
        .sort((a, b) => b.score - a.score)
        .slice(0, MAX_REASONS)
        .map(({ reason }) => reason()),
  };
}

/** Keeps four decimals. It rounds down, so that a score under the limit of 1 stays under it. */
export function truncateScore(score: number): number {
  return Math.floor(score * 1e4) / 1e4;
}
