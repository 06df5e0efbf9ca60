// Fits one signal's baseline to honest play: its distribution, and the z-score at which it raises a flag.
import { quantile } from '../../../netcode/quantile.js';
import { clamp } from '../../game/layout.js';
import { extent, mean, sum } from '../../statistics.js';
import { accumulate, type Baseline, type Distribution, zScore } from '../ewma.js';
import {
  newSums,
  type Side,
  type Signal,
  type SignalSums,
  sumsOfSignal,
  totalWeight,
  weightedSum,
} from '../signals/signal.js';
import { centreMargin, smallSampleMargin, thresholdFor } from './threshold.js';

/** One honest player's blocks, in order. */
export interface PlayerSeries {
  /** Series with the same number are one person's. A series without one is a person of its own. */
  person?: number;
  /** Whether the twin's networks were not trained on this play. */
  isHeldOut: boolean;
  sums: SignalSums[];
  /** For each block, the seconds since the one before. */
  seconds: number[];
}

/** A signal, with its index in the sums and the false flags that each of its sides may raise in the training play. */
export interface BudgetedSignal {
  signal: Signal;
  index: number;
  allowedFlags: number;
}

/** Play is cut into segments that last about as long as evidence does. If there is little, they are shorter. */
const SEGMENT = { maxBlocks: 90, minBlocks: 10, targetCount: 24 };
const MIN_SEGMENTS = 4;
/** No limit is a lower z-score than this. */
const MIN_LIMIT = 4;
/** The limit on a count of events is this many times the highest z-score that an honest player reached. */
const COUNT_MARGIN = 1.5;
/** A person with fewer blocks than this counts as that part of a person. */
const BLOCKS_PER_PERSON = 30;

/** The blocks of a series from `from` up to, but not including, `to`. */
interface Segment {
  series: PlayerSeries;
  from: number;
  to: number;
}

interface SegmentSummary {
  isHeldOut: boolean;
  mean: number;
  weight: number;
  /** The sum of the squared deviations of its blocks from its mean. */
  sumOfSquares: number;
}

function cutIntoSegments(players: PlayerSeries[]): Segment[] {
  const blocks = sum(players.map(({ sums }) => sums.length));
  const segmentBlocks = clamp(blocks / SEGMENT.targetCount, SEGMENT.minBlocks, SEGMENT.maxBlocks);
  return players.flatMap((series) => {
    const count = Math.max(1, Math.round(series.sums.length / segmentBlocks));
    const boundary = (at: number): number => Math.round((at * series.sums.length) / count);
    return Array.from({ length: count }, (_, at) => ({ series, from: boundary(at), to: boundary(at + 1) }));
  });
}

export function summarise({ series, from, to }: Segment, signal: number): SegmentSummary {
  const blocks = series.sums.slice(from, to);
  const weight = sum(blocks.map((sums) => totalWeight(sums, signal)));
  const mean = sum(blocks.map((sums) => weightedSum(sums, signal))) / weight;
  const sumOfSquares = sum(
    blocks.map((sums) => (weightedSum(sums, signal) - mean * totalWeight(sums, signal)) ** 2),
  );
  return { isHeldOut: series.isHeldOut, mean, weight, sumOfSquares };
}

function weightedMean(summaries: SegmentSummary[], valueOf: (summary: SegmentSummary) => number): number {
  return (
    mean(summaries.map((summary) => summary.weight * valueOf(summary))) /
    mean(summaries.map(({ weight }) => weight))
  );
}

export function wholeOf(series: PlayerSeries): Segment {
  return { series, from: 0, to: series.sums.length };
}

/** Splits a signal's variance into the parts within and between players. Returns undefined if few segments show it. */
function fitDistribution(
  segments: Segment[],
  index: number,
  { reach, minSpread, reasons, isRate }: Signal,
): Distribution | undefined {
  const all = segments.map((segment) => summarise(segment, index)).filter(({ weight }) => weight >= 1);
  if (all.length < MIN_SEGMENTS) return undefined;
  // The networks do better on the play that they were trained on, so held-out play sets the centre if there is enough.
  const heldOut = all.filter(({ isHeldOut }) => isHeldOut);
  const reference = heldOut.length >= MIN_SEGMENTS ? heldOut : all;
  const referenceMeans = reference.map((summary) => summary.mean);
  const centre = quantile(referenceMeans, 0.5)!;
  const noise = Math.sqrt(weightedMean(all, ({ sumOfSquares, weight }) => sumOfSquares / weight));
  // A one-sided signal uses the variance on that side alone: a very slow honest player says nothing of how fast one can be.
  const sideCount = Object.keys(reasons).length;
  const varianceBetween = (summaries: SegmentSummary[]): number =>
    weightedMean(summaries, (summary) => {
      const side = summary.mean > centre ? 'high' : 'low';
      const sideFactor = reasons[side] ? 2 / sideCount : 0;
      const samplingVariance = noise ** 2 / summary.weight;
      return sideFactor * (summary.mean - centre) ** 2 - samplingVariance;
    });
  const spread = Math.sqrt(Math.max(minSpread ** 2, varianceBetween(all), varianceBetween(reference)));
  return { mean: centre, spread, noise, reach, ...(isRate && { isRate }) };
}

/**
 * Runs the sequential test over each player, and returns the largest z-score of each segment on each side. Every
 * segment counts here, held out or not, since the held-out ones are too few to show a tail.
 */
function peakZScores(segments: Segment[], index: number, distribution: Distribution): Record<Side, number[]> {
  const peaks: Record<Side, number[]> = { high: [], low: [] };
  const running = newSums(1);
  for (const { series, from, to } of segments) {
    // The test runs on from one segment to the next of the same player.
    if (from === 0) running.fill(0);
    let high = 0;
    let low = 0;
    for (let at = from; at < to; at++) {
      accumulate(running, sumsOfSignal(series.sums[at]!, index), series.seconds[at]!);
      const z = zScore(running, 0, distribution);
      high = Math.max(high, z);
      low = Math.max(low, -z);
    }
    peaks.high.push(high);
    peaks.low.push(low);
  }
  return peaks;
}

function sidesOf({ reasons }: Signal): Side[] {
  return Object.keys(reasons) as Side[];
}

/** A baseline with the limit that `limitOf` gives on each side on which the signal counts. */
export function withLimits(
  distribution: Distribution,
  signal: Signal,
  limitOf: (side: Side) => number,
): Baseline {
  return {
    ...distribution,
    limits: Object.fromEntries(sidesOf(signal).map((side) => [side, limitOf(side)])),
  };
}

/** A player's highest score on a signal, where 1 is its limit. */
export function peakScore(series: PlayerSeries, index: number, baseline: Baseline): number {
  const { high, low } = peakZScores([wholeOf(series)], index, baseline);
  const { limits } = baseline;
  return Math.max(high[0]! / (limits.high ?? Infinity), low[0]! / (limits.low ?? Infinity));
}

/** Groups the series by person, in order of appearance. */
export function byPerson<Series extends PlayerSeries>(players: Series[]): Series[][] {
  const people = new Map<number | Series, Series[]>();
  for (const series of players) {
    const person = series.person ?? series;
    people.set(person, [...(people.get(person) ?? []), series]);
  }
  return [...people.values()];
}

/** How many people show a signal. More play of the same people says no more about how people differ. */
export function countPeople(players: PlayerSeries[], index: number): number {
  const showing = players.filter(({ sums }) => sums.some((block) => totalWeight(block, index) > 0));
  const blocks = byPerson(showing).map((own) => sum(own.map(({ sums }) => sums.length)));
  return sum(blocks.map((count) => Math.min(1, count / BLOCKS_PER_PERSON)));
}

/** The z-score that honest players with these peaks would pass `allowedFlags` times. */
function limitAbove(peaks: number[], { isCount, isRate }: Signal, allowedFlags: number): number {
  if (isCount) return COUNT_MARGIN * extent(peaks).max;
  if (!isRate) return thresholdFor(peaks, allowedFlags);
  // A rate's z-score is the root of a deviance, and it is the deviance that has an exponential tail.
  return Math.sqrt(
    thresholdFor(
      peaks.map((z) => z * z),
      allowedFlags,
    ),
  );
}

/** Returns undefined if the play hardly shows the signal. The fewer `people` there are, the wider the limits. */
export function fitBaseline(
  players: PlayerSeries[],
  { signal, index, allowedFlags }: BudgetedSignal,
  people = countPeople(players, index),
): Baseline | undefined {
  const segments = cutIntoSegments(players);
  const distribution = fitDistribution(segments, index, signal);
  if (!distribution) return undefined;
  const peaks = peakZScores(segments, index, distribution);
  // The z-score of a few rare events hardly depends on the spread, so an error in the spread does not matter to it.
  const margin = signal.isCount ? centreMargin(people) : smallSampleMargin(people, MIN_LIMIT);
  return withLimits(
    distribution,
    signal,
    (side) => margin * Math.max(MIN_LIMIT, limitAbove(peaks[side], signal, allowedFlags)),
  );
}
