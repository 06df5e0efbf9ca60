// The sequential test: a chart of each sign's exponentially weighted mean, with limits that narrow as play adds up.
import type { SignalSums, Side } from './signals/signal.js';

export const HALF_LIFE_SECONDS = 60;
/** In deviations: the most that one block can give. */
const ONE_BLOCK = 2;

/** What a sign is like in honest play. */
export interface Baseline {
  mean: number;
  /** How far one honest player's mean is from another's. No amount of play shrinks it. */
  spread: number;
  /** How far one block is from its player's mean. */
  noise: number;
  reach: number;
  /** The deviations at which a player is flagged. */
  limits: Partial<Record<Side, number>>;
}

/** What is left of evidence after so many seconds. */
export function decayFactor(seconds: number, halfLife = HALF_LIFE_SECONDS): number {
  return 2 ** (-Math.max(0, seconds) / halfLife);
}

/** Lets `sums` fade, and adds a block's reading to them. */
export function accumulate(sums: SignalSums, reading: SignalSums, seconds: number): void {
  const kept = decayFactor(seconds);
  for (let at = 0; at < sums.length; at++) sums[at] = sums[at]! * kept + reading[at]!;
}

/** How far a sign is above its honest mean, in standard deviations. It is 0 with no evidence. */
export function zScore(
  sums: SignalSums,
  signal: number,
  { mean, spread, noise, reach }: Omit<Baseline, 'limits'>,
): number {
  const weight = sums[2 * signal + 1]!;
  const variance = (spread * weight) ** 2 + noise ** 2 * weight + (reach / ONE_BLOCK) ** 2;
  return (sums[2 * signal]! - mean * weight) / Math.sqrt(variance);
}
