// The fine texture of aim over a whole window. A hand on a mouse moves in whole counts, and often rests.
import { quantiles, finite, type RowSeries, shareOf } from './summary-statistics.js';
import type { AimMotion } from './aim-motion.js';

/** Only moves of up to this many counts are compared with the count, since its error grows with each. */
const MAX_COUNTS = 8;
/** The smallest move may be of up to this many counts. */
const MAX_COUNTS_OF_SMALLEST = 2;
const CANDIDATE_MOVES = 4;
const MIN_MOVES = 8;
const LAGS = [1, 2, 4];
/** A move is a whole number of counts if it is within this share of a count from one. */
const COUNT_TOLERANCE = 0.1;

/** The share of the small moves that are a whole number of `count`. `sizes` are in rising order. */
function shareOnGrid(sizes: Float64Array, count: number): number {
  let small = 0;
  let onGrid = 0;
  for (; sizes[small]! < (MAX_COUNTS + 0.5) * count; small++) {
    const counts = sizes[small]! / count;
    if (counts > 0.5 && Math.abs(counts - Math.round(counts)) < COUNT_TOLERANCE) onGrid++;
  }
  return small < MIN_MOVES ? NaN : onGrid / small;
}

/** Finds the turn that one count of the mouse gives, and says how well the moves fit it. An aimbot's moves need not. */
function gridFeatures(moves: RowSeries[]): number[] {
  const sizes = new Float64Array(([] as number[]).concat(...moves))
    .map(Math.abs)
    .filter((size) => size > 0)
    .sort();
  // The very smallest move may be a glitch, so a few of the smallest are tried.
  const candidates = Array.from({ length: CANDIDATE_MOVES }, (_, at) => sizes[at * at] ?? NaN).flatMap(
    (size) => Array.from({ length: MAX_COUNTS_OF_SMALLEST }, (_, at) => size / (at + 1)),
  );
  const [best] = candidates
    .map((count) => ({ count, share: shareOnGrid(sizes, count) }))
    .filter(({ share }) => share >= 0)
    .sort((a, b) => b.share - a.share);
  return [best?.share ?? NaN, sizes[0]! / (best?.count ?? NaN)];
}

/** The mean length of the runs of rows that meet a condition. */
function meanRun(series: RowSeries, isMet: (value: number) => boolean): number {
  const starts = series.filter((value, row) => isMet(value) && !isMet(series[row - 1] ?? NaN)).length;
  return series.filter(isMet).length / starts;
}

/** From -1 to 1, how often a series has the same sign as `lag` rows before, where neither value is 0. */
function signAgreement(series: RowSeries, lag: number): number {
  let agreement = 0;
  let pairs = 0;
  for (let row = lag; row < series.length; row++) {
    const sign = Math.sign(series[row]! * series[row - lag]!) || 0;
    agreement += sign;
    pairs += Math.abs(sign);
  }
  return agreement / pairs;
}

export function textureFeatures(
  { velocity, acceleration, jerk, speed }: AimMotion,
  moves: RowSeries[],
): number[] {
  const movingAxes = speed.map((size, row) =>
    size > 0 ? velocity.filter((axis) => axis[row] !== 0).length : NaN,
  );
  return [
    ...gridFeatures(moves),
    shareOf(finite(movingAxes), (count) => count === 1),
    meanRun(speed, (size) => size === 0),
    meanRun(speed, (size) => size > 0),
    ...jerk.flatMap((axis) => quantiles(finite(axis).map(Math.abs)).slice(2)),
    ...[...velocity, ...acceleration].flatMap((axis) => LAGS.map((lag) => signAgreement(axis, lag))),
  ];
}
