// Decides whether a difference between two errors is significant. One player's samples are not independent, and nor
// are samples that are close in time, so a comparison needs enough players and enough seconds as well as enough samples.
import { sum } from '../../statistics.js';
import type { RowFormat } from '../../twin/history/row-format.js';
import type { Estimate, Finding, Interval, SampleSize } from '../result.js';
import { Z_95 } from './bootstrap.js';

export const MIN_SAMPLE_SIZE = { units: 3, seconds: 30, moments: 200 };
/** A unit with less play than this does not count as a unit. */
const MIN_PER_UNIT = { seconds: 1, samples: 10 };
/** A smaller relative difference is no reason to run a network, however significant it is. */
const MIN_EFFECT = 0.02;
/** With fewer units than this, a bootstrap's intervals are too narrow. */
export const ENOUGH_UNITS = 10;
/** The 97.5th percentile of Student's t, for 2 to 9 units. */
const STUDENT_T = [12.71, 4.3, 3.18, 2.78, 2.57, 2.45, 2.36, 2.31];

export function secondsPerRow({ profile, layout }: RowFormat): number {
  return profile.spacing / layout.tickRate;
}

export function sampleSizeOf(samplesByUnit: number[], secondsPerSample: number): SampleSize {
  const samples = sum(samplesByUnit);
  const seconds = samples * secondsPerSample;
  const minSamples = Math.max(MIN_PER_UNIT.samples, MIN_PER_UNIT.seconds / secondsPerSample);
  const units = samplesByUnit.filter((count) => count >= minSamples).length;
  const isEnough =
    units >= MIN_SAMPLE_SIZE.units &&
    seconds >= MIN_SAMPLE_SIZE.seconds &&
    samples >= MIN_SAMPLE_SIZE.moments;
  return { units, seconds, moments: samples, isEnough };
}

/** How much wider a t interval is than a bootstrap's interval from so few units. */
function smallSampleFactor(units: number): number {
  return units < ENOUGH_UNITS ? (STUDENT_T[units - 2]! / Z_95) * Math.sqrt(units / (units - 1)) : 1;
}

/** Returns 1 if an estimate is significantly above `reference`, -1 if it is significantly below, and otherwise 0. */
export function significantSign(
  { value, interval }: Estimate,
  reference: number,
  { units, isEnough }: SampleSize,
): number {
  if (!interval || !isEnough) return 0;
  const factor = smallSampleFactor(units);
  const [low, high] = interval.map((end) => value + (end - value) * factor) as Interval;
  return Number(low > reference) - Number(high < reference);
}

/** Judges the ratio of the twin's error to a baseline's. */
export function findingOf(ratio: Estimate, size: SampleSize): Finding {
  const sign = Math.abs(ratio.value - 1) >= MIN_EFFECT ? significantSign(ratio, 1, size) : 0;
  if (sign === 0) return 'level';
  return sign < 0 ? 'better' : 'worse';
}
