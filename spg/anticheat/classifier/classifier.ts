// The layer that learns from labelled cheats. A random forest and a regression vote on each window, and a player's
// votes are averaged.
import { decayFactor } from '../ewma.js';
import { formatWholePercent } from '../signals/signal.js';
import { type RankTerm, regressionVote } from './logistic-regression.js';
import { forestVote, type Tree } from './random-forest.js';
import type { FeatureSettings } from './window-features.js';

/** These keys are stored in detector.json. */
export interface Classifier extends FeatureSettings {
  trees: Tree[];
  /** Older detectors have the forest alone. */
  regression?: RankTerm[];
  /** The mean vote on honest play that was held out. */
  usual: number;
  /** The range of `likeness` that holds 95% of the honest players. Older detectors lack it. */
  usualRange?: [number, number];
  /** The `likeness` at which a player is flagged. */
  limit: number;
}

/** A player's votes so far. Each is weighted by how much of its window was usable. */
export interface Votes {
  sum: number;
  weight: number;
}

/** A label applies to all of a player's match, so votes decay far more slowly than the twin layer's evidence. */
const VOTE_HALF_LIFE_SECONDS = 600;
/** Every player starts with a prior of this many honest windows, so that a few odd ones flag nobody. */
const PRIOR_WINDOWS = 3;

export function combineVotes(ofForest: number, ofRegression: number): number {
  return (ofForest + ofRegression) / 2;
}

/** How like the labelled cheats a window is, from 0 to 1. */
export function voteOn({ trees, regression }: Classifier, features: Float32Array): number {
  const vote = forestVote(trees, features);
  return regression ? combineVotes(vote, regressionVote(regression, features)) : vote;
}

export function addVote(votes: Votes, vote: number, weight: number, seconds: number): void {
  const decay = decayFactor(seconds, VOTE_HALF_LIFE_SECONDS);
  votes.sum = votes.sum * decay + vote * weight;
  votes.weight = votes.weight * decay + weight;
}

/** A player who is being corrected gets no votes. This lets their flag decay as fast as a flag of the twin layer. */
export function decayVotes(votes: Votes, seconds: number): void {
  const decay = decayFactor(seconds);
  votes.sum *= decay;
  votes.weight *= decay;
}

/** A player's mean vote, shrunk towards the honest mean. It says how like the labelled cheats they play, from 0 to 1. */
export function likeness({ sum, weight }: Votes, honestMean: number): number {
  return (sum + PRIOR_WINDOWS * honestMean) / (weight + PRIOR_WINDOWS);
}

/** Where the classes overlap, an ordinary honest player has a high score, and their reason must not accuse them. */
export function describeLikeness(value: number, { usual, usualRange, limit }: Classifier): string {
  const figures = `a likeness of ${formatWholePercent(value)}, where honest players average ${formatWholePercent(usual)}`;
  const isUsual = value < limit && value <= (usualRange?.[1] ?? usual);
  return `${isUsual ? 'is as like the labelled cheats as honest players can be' : 'plays like the labelled cheats'}: ${figures}`;
}
