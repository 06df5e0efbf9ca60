// What is known against one player. It is plain data, so it can go into a snapshot.
import { likeness, type Votes } from '../classifier/classifier.js';
import type { Detector } from '../detector.js';
import { type Offences, scoreRule } from '../rules/rules.js';
import { formatWholePercent, type SignalSums } from '../signals/signal.js';

export const LAYERS = ['rules', 'twin', 'labels'] as const;
export type Layer = (typeof LAYERS)[number];

export interface PlayerEvidence {
  /** The last ticks that the twin's layer and the classifier have read. */
  readTick: number;
  votedTick: number;
  sums: SignalSums;
  votes: Votes;
  offences: Map<string, Offences>;
  /** How much of their play was real, and could be judged. */
  seconds: number;
  /** The last tick at which there was little against them. */
  calmTick: number;
  isFlagged: boolean;
}

/** Where a player stands. Each score is a share of its own limit, so 1 is a flag. */
export interface PlayerScores {
  score: number;
  layers: Record<Layer, number>;
  /** Of every sign of the twin's layer. */
  signals: Record<string, number>;
  /** The strongest first. */
  reasons: () => string[];
}

/** A lesser finding is named beside the strongest from this score on. */
const NAMED_FROM = 0.7;
const MAX_REASONS = 4;

export function newPlayerEvidence(detector: Detector | undefined, tick: number): PlayerEvidence {
  return {
    readTick: -Infinity,
    votedTick: -Infinity,
    sums: detector?.emptySums() ?? new Float64Array(0),
    votes: { sum: 0, weight: 0 },
    offences: new Map(),
    seconds: 0,
    calmTick: tick,
    isFlagged: false,
  };
}

export function scorePlayer(
  dossier: PlayerEvidence,
  detector: Detector | undefined,
  seconds: number,
): PlayerScores {
  const classifier = detector?.manifest.labels;
  const like = classifier ? likeness(dossier.votes, classifier.usual) : 0;
  const reason = (): string =>
    `plays like the labelled cheats: a likeness of ${formatWholePercent(like)}, where honest players average ${formatWholePercent(classifier!.usual)}`;
  const found = {
    rules: [...dossier.offences].flatMap(([rule, offences]) => scoreRule(rule, offences, seconds) ?? []),
    twin: detector?.scoreSignals(dossier.sums) ?? [],
    labels: classifier ? [{ score: like / classifier.limit, reason }] : [],
  };
  const [rules = 0, twin = 0, labels = 0] = LAYERS.map((layer) =>
    Math.max(0, ...found[layer].map(({ score }) => score)),
  );
  return {
    // Below its limit the twin's layer ranks players worse than the classifier does, and would only blur that.
    score: Math.max(rules, labels, classifier && twin < 1 && !dossier.isFlagged ? 0 : twin),
    layers: { rules, twin, labels },
    signals: Object.fromEntries(found.twin.map(({ signal, score }) => [signal, score])),
    reasons: () =>
      LAYERS.flatMap((layer) => found[layer])
        .filter(({ score }) => score >= NAMED_FROM)
        .sort((a, b) => b.score - a.score)
        .slice(0, MAX_REASONS)
        .map(({ reason }) => reason()),
  };
}
