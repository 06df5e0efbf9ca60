// The sequential test is an EWMA control chart: each signal has an exponentially weighted mean for each player, and
// the standard error of that mean shrinks as their play adds up.
import { bisect } from './bisect.js';
import { type Side, type SignalSums, totalWeight, weightedSum } from './signals/signal.js';

const HALF_LIFE_SECONDS = 60;
/** The highest z-score that one block can give, so that one odd second never raises a flag. */
const MAX_Z_OF_ONE_BLOCK = 2;
/** Events that are nearly certain vary less than Poisson counts, whose dispersion is 1, but are trusted no further. */
const MIN_DISPERSION = 0.5;
/** Every player starts with this many events that came as expected, so that a short lucky streak flags nobody. */
const PRIOR_EVENTS = 3;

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

/**
 * The z-score of a count of events, as the signed root of its negative binomial deviance. A count cannot be negative, so
 * none at all is only a few standard deviations below the mean, however unlikely it is.
 */
function devianceZ({ mean, spread, noise }: Distribution, weight: number, total: number): number {
  // Events that come in bursts count as fewer, and the players' own rates follow a gamma distribution of this shape.
  const dispersion = Math.max(MIN_DISPERSION, noise ** 2 / mean);
  const shape = (mean / spread) ** 2;
  const observed = PRIOR_EVENTS + total / dispersion;
  const expected = PRIOR_EVENTS + (mean * weight) / dispersion;
  const ownTerm = observed * Math.log(observed / expected);
  const deviance = 2 * (ownTerm - (observed + shape) * Math.log((observed + shape) / (expected + shape)));
  return Math.sign(observed - expected) * Math.sqrt(Math.max(0, deviance)) || 0;
}

function zOfSum(distribution: Distribution, weight: number, total: number): number {
  if (distribution.isRate) return devianceZ(distribution, weight, total);
  return (total - distribution.mean * weight) / deviationOfSum(distribution, weight);
}

/** How far a signal is above its honest mean, in standard deviations. With no evidence, the result is 0. */
export function zScore(sums: SignalSums, signal: number, distribution: Distribution): number {
  return zOfSum(distribution, totalWeight(sums, signal), weightedSum(sums, signal));
}

/** The inverse of `zScore`: the mean value that has this z-score, after evidence of this weight. A rate stops at 0. */
export function valueAtZ(distribution: Distribution, weight: number, z: number): number {
  const normal = distribution.mean + (z * deviationOfSum(distribution, weight)) / weight;
  if (!distribution.isRate) return normal;
  const high = Math.max(distribution.mean, normal) * (1 + z * z);
  return bisect(0, high, (value) => zOfSum(distribution, weight, value * weight) < z);
}
