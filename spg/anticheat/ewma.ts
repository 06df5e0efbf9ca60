// The sequential test is an EWMA control chart: each signal has an exponentially weighted mean for each player, and
// the standard error of that mean shrinks as their play adds up.
import { type Side, type SignalSums, totalWeight, weightedSum } from './signals/signal.js';

const HALF_LIFE_SECONDS = 60;
/** The highest z-score that one block can give, so that one odd second never raises a flag. */
const MAX_Z_OF_ONE_BLOCK = 2;

/** How a signal is distributed in honest play. These keys are stored in detector.json. */
export interface Distribution {
  mean: number;
  /** The standard deviation between honest players. No amount of play shrinks it. */
  spread: number;
  /** The standard deviation between the blocks of one player. */
  noise: number;
  /** The furthest that one block can be from the mean. */
  reach: number;
  /** Whether the signal's value is a rate of events. */
  isRate?: boolean;
}

/** A signal's distribution in honest play, with its control limits. */
export interface Baseline extends Distribution {
  /** The z-score at which a player is flagged, for each side on which the signal counts. */
  limits: Partial<Record<Side, number>>;
}

/** The share of its weight that evidence still has after `seconds`. */
export function decayFactor(seconds: number, halfLifeSeconds = HALF_LIFE_SECONDS): number {
  return 2 ** (-Math.max(0, seconds) / halfLifeSeconds);
}

/** Decays a player's running `sums` by the time since their last block, and adds the sums of a new block. */
export function accumulate(sums: SignalSums, blockSums: SignalSums, seconds: number): void {
  const decay = decayFactor(seconds);
  for (let at = 0; at < sums.length; at++) sums[at] = sums[at]! * decay + blockSums[at]!;
}

/** The standard deviation of an honest player's weighted sum, after evidence of this weight. */
function deviationOfSum({ spread, noise, reach }: Distribution, weight: number): number {
  const betweenPlayers = (spread * weight) ** 2;
  const betweenBlocks = noise ** 2 * weight;
  const minVariance = (reach / MAX_Z_OF_ONE_BLOCK) ** 2;
  return Math.sqrt(betweenPlayers + betweenBlocks + minVariance);
}

/** How far a signal is above its honest mean, in standard deviations. With no evidence, the result is 0. */
export function zScore(sums: SignalSums, signal: number, distribution: Distribution): number {
  const weight = totalWeight(sums, signal);
  return (weightedSum(sums, signal) - distribution.mean * weight) / deviationOfSum(distribution, weight);
}

/** The inverse of `zScore`: the mean value that has this z-score, after evidence of this weight. */
export function valueAtZ(distribution: Distribution, weight: number, z: number): number {
  return distribution.mean + (z * deviationOfSum(distribution, weight)) / weight;
}
