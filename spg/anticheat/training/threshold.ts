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
