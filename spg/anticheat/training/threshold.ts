import { mean } from '../../statistics.js';

export const DEFAULT_FALSE_ALARM_HOURS = 20;
const TAIL_SHARE = 0.1;
const MIN_TAIL_PEAKS = 3;

/**
 * The threshold that honest play exceeds `allowedFlags` times in as much play as gave these peaks. That is usually far
 * less than once, so it extrapolates with an exponential tail that is fitted to the highest peaks (peaks over threshold).
 */
export function thresholdFor(peaks: number[], allowedFlags: number): number {
  const descending = peaks.toSorted((a, b) => b - a);
  const last = descending.length - 1;
  const observed = descending[Math.min(last, Math.floor(allowedFlags))]!;
  const tailCount = Math.min(last, Math.max(MIN_TAIL_PEAKS, Math.round(TAIL_SHARE * descending.length)));
  if (allowedFlags >= tailCount) return observed;
  const tailStart = descending[tailCount]!;
  const meanExcess = mean(descending.slice(0, tailCount)) - tailStart;
  return Math.max(tailStart + meanExcess * Math.log(tailCount / allowedFlags), observed);
}

/** A signal's `minSpread` is prior knowledge of how people differ, and is worth about this many degrees of freedom. */
const PRIOR_DEGREES = 10;

/** The quantile of Student's t that is as rare as the normal score `z`. It is within 2% from 8 degrees of freedom on. */
function studentQuantile(z: number, degrees: number): number {
  return Math.sqrt(degrees * Math.expm1((z ** 2 * (degrees - 1.5)) / (degrees - 1) ** 2));
}

/** The factor by which a new person's deviation grows, because the centre was estimated from so few `people`. */
export function centreMargin(people: number): number {
  return Math.sqrt(1 + 1 / Math.max(1, people));
}

/**
 * The factor by which a limit of about `z` must widen, because its centre and spread were estimated from so few
 * `people`. A new person's z-score then follows Student's t, as in a prediction interval, and not the normal curve.
 */
export function smallSampleMargin(people: number, z: number): number {
  const degrees = PRIOR_DEGREES + Math.max(0, people - 1);
  return (studentQuantile(z, degrees) / z) * centreMargin(people);
}
