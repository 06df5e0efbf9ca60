import type { Random } from '../../netcode/random.js';

export function uniform(random: Random, low: number, high: number): number {
  return low + random() * (high - low);
}

/** A draw from the standard normal distribution, by the Box-Muller transform. */
export function normal(random: Random): number {
  return Math.sqrt(-2 * Math.log(1 - random())) * Math.cos(2 * Math.PI * random());
}

/** A positive draw around `median`. `spread` is the standard deviation of its logarithm. */
export function logNormal(random: Random, median: number, spread: number): number {
  return median * Math.exp(spread * normal(random));
}
