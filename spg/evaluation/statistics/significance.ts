// How much play a verdict needs. One player's moments are not independent, and nor are moments close in time.
import { sum } from '../../statistics.js';
import type { RowFormat } from '../../twin/history/row-format.js';
import type { Estimate, Finding, SampleSize } from '../result.js';

export const MIN_SAMPLE_SIZE = { units: 3, seconds: 30, moments: 200 };
/** A unit with less does not count as one. */
const LEAST_OF_A_UNIT = { seconds: 1, moments: 10 };
/** A smaller difference is no reason to run a network, however sure it is. */
const LEAST_DIFFERENCE = 0.02;
/** With fewer units than this, a bootstrap's intervals are too narrow. */
export const ENOUGH_UNITS = 10;
/** Student's t at 97.5%, by the number of units, from two on. */
const STUDENT = [12.71, 4.3, 3.18, 2.78, 2.57, 2.45, 2.36, 2.31];
const NORMAL = 1.96;

export function secondsPerRow({ profile, layout }: RowFormat): number {
  return profile.spacing / layout.tickRate;
}

export function sampleSizeOf(momentsByUnit: number[], secondsEach: number): SampleSize {
  const moments = sum(momentsByUnit);
  const least = Math.max(LEAST_OF_A_UNIT.moments, LEAST_OF_A_UNIT.seconds / secondsEach);
  const [units, seconds] = [momentsByUnit.filter((count) => count >= least).length, moments * secondsEach];
  const isEnough =
    units >= MIN_SAMPLE_SIZE.units &&
    seconds >= MIN_SAMPLE_SIZE.seconds &&
    moments >= MIN_SAMPLE_SIZE.moments;
  return { units, seconds, moments, isEnough };
}

/** Which side of `level` an estimate surely lies on, or 0. With few units, its interval is widened as Student's is. */
export function significantSign(
  { value, interval }: Estimate,
  level: number,
  { units, isEnough }: SampleSize,
): number {
  if (!interval || !isEnough) return 0;
  const widening = units < ENOUGH_UNITS ? (STUDENT[units - 2]! / NORMAL) * Math.sqrt(units / (units - 1)) : 1;
  const [low, high] = interval.map((end) => value + (end - value) * widening) as [number, number];
  return Number(low > level) - Number(high < level);
}

/** From the ratio of the twin's error to a baseline's. */
export function findingOf(ratio: Estimate, evidence: SampleSize): Finding {
  const sign = Math.abs(ratio.value - 1) >= LEAST_DIFFERENCE ? significantSign(ratio, 1, evidence) : 0;
  return sign === 0 ? 'level' : sign < 0 ? 'better' : 'worse';
}
