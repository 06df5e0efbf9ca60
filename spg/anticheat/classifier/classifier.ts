import { decayFactor } from '../ewma.js';
import type { Tree } from './random-forest.js';

/** The layer that learns from labels. */
export interface Classifier {
  /** As `Windows` takes them. */
  switches: number[];
  trees: Tree[];
  /** The forest's mean vote on honest play that it had not seen. */
  usual: number;
  /** The `likeness` at which a player is flagged. */
  limit: number;
}

/** A player's votes so far, each weighted by how much of its window was real. */
export interface Votes {
  sum: number;
  weight: number;
}

/** Labels are given to a whole play, so their evidence is kept for far longer than the twin's. */
const HALF_LIFE_SECONDS = 600;
/** Every player starts with so many honest windows, so that a few odd ones flag nobody. */
const PRESUMED_WINDOWS = 3;

export function addVote(votes: Votes, vote: number, weight: number, seconds: number): void {
  const kept = decayFactor(seconds, HALF_LIFE_SECONDS);
  votes.sum = votes.sum * kept + vote * weight;
  votes.weight = votes.weight * kept + weight;
}

/** A corrected player casts no vote, so their flag fades as one of the twin's layer does. */
export function decayVotes(votes: Votes, seconds: number): void {
  votes.sum *= decayFactor(seconds);
  votes.weight *= decayFactor(seconds);
}

/** From 0 to 1: how like the labelled cheats a player's windows are. */
export function likeness({ sum, weight }: Votes, usual: number): number {
  return (sum + PRESUMED_WINDOWS * usual) / (weight + PRESUMED_WINDOWS);
}
