import { mean } from '../../statistics.js';

export const DEFAULT_FALSE_ALARM_HOURS = 20;
const TAIL_SHARE = 0.1;
const FEWEST_IN_TAIL = 3;

/**
 * The level that honest play passes `allowed` times in as much play as gave these peaks. That is usually far less
 * than once, so the highest peaks are taken to fall off exponentially.
 */
export function thresholdFor(peaks: number[], allowed: number): number {
  const sorted = peaks.toSorted((a, b) => b - a);
  const count = Math.min(sorted.length - 1, Math.max(FEWEST_IN_TAIL, Math.round(TAIL_SHARE * sorted.length)));
  if (allowed >= count) return sorted[Math.min(sorted.length - 1, Math.floor(allowed))]!;
  const base = sorted[count]!;
  const level = base + (mean(sorted.slice(0, count)) - base) * Math.log(count / allowed);
  return Math.max(level, sorted[Math.floor(allowed)]!);
}
