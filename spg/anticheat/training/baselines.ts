// Fits each signal's baseline to honest play: its distribution, and the z-score at which it raises a flag.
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
import { thresholdFor } from './threshold.js';

/** One honest player's blocks, in order. */
export interface PlayerSeries {
  /** Whether the twin's networks were not trained on this play. */
  isHeldOut: boolean;
  sums: SignalSums[];
  /** For each block, the seconds since the one before. */
  seconds: number[];
}

/** Play is cut into segments that last about as long as evidence does. If there is little, they are shorter. */
const SEGMENT = { maxBlocks: 90, minBlocks: 10, targetCount: 24 };
const MIN_SEGMENTS = 4;
/** No limit is a lower z-score than this. */
const MIN_LIMIT = 4;
/** The limit on a count of events is this many times the highest z-score that an honest player reached. */
const COUNT_MARGIN = 1.5;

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

function summarise({ series, from, to }: Segment, signal: number): SegmentSummary {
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

/** Splits a signal's variance into the parts within and between players. Returns undefined if few segments show it. */
function fitDistribution(
  segments: Segment[],
  index: number,
  { reach, minSpread, reasons }: Signal,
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
  return { mean: centre, spread, noise, reach };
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

/**
 * Returns the baseline of each signal that the play shows, by name. `allowedFlags` is how many false flags the budget
 * allows in as much play as `players` hold. It is divided among the families, their signals, and those signals' sides.
 */
export function fitBaselines(
  signals: Signal[],
  players: PlayerSeries[],
  allowedFlags: number,
): Record<string, Baseline> {
  const segments = cutIntoSegments(players);
  const familyCount = new Set(signals.map(({ family }) => family)).size;
  const baselines: Record<string, Baseline> = {};
  for (const [index, signal] of signals.entries()) {
    const distribution = fitDistribution(segments, index, signal);
    if (!distribution) continue;
    const sides = Object.keys(signal.reasons) as Side[];
    const familySize = signals.filter(({ family }) => family === signal.family).length;
    const allowedPerSide = allowedFlags / familyCount / sides.length / familySize;
    const peaks = peakZScores(segments, index, distribution);
    const limits: Baseline['limits'] = {};
    for (const side of sides) {
      const limit = signal.isCount
        ? COUNT_MARGIN * extent(peaks[side]).max
        : thresholdFor(peaks[side], allowedPerSide);
      limits[side] = Math.max(MIN_LIMIT, limit);
    }
    baselines[signal.name] = { ...distribution, limits };
  }
  return baselines;
}
