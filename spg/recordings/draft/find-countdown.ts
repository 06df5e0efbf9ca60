// A time that falls from row to row either counts down, or belongs to a log that is sorted newest first. This tells
// which.
import { quantile } from '../../../netcode/quantile.js';
import { sum } from '../../statistics.js';
import { UNITS_PER_SECOND } from '../mapping/time-cell.js';
import { datedUnit, statedUnit, unitOfStep } from './find-clock.js';
import { GroupingScorer } from './grouping-scorer.js';
import { type FileSample, namedLikePosition, type SampledColumn } from './sample.js';
import { rankOf, stemOf, wordsOf } from './vocabulary.js';

/** A trend is clear if the rises outnumber the falls, or the reverse, by this share of all the changes. */
const CLEAR_TREND = 0.8;
/** A countdown starts from a multiple of this. */
const ROUND_START_SECONDS = 30;
/** A clock that ends below this share of its first value has come to its own start, or to its end. */
const NEAR_ZERO_SHARE = 0.05;

export interface Countdown {
  countsDown: boolean;
  /** Questions for the user, if the rows could be read either way. */
  checks: string[];
}

/** Returns 1 if nearly all the non-zero changes are positive, -1 if nearly all are negative, and otherwise 0. */
function trendOf(changes: number[]): number {
  const signs = changes.map(Math.sign).filter((sign) => Math.abs(sign) === 1);
  const total = sum(signs);
  return Math.abs(total) > signs.length * CLEAR_TREND ? Math.sign(total) : 0;
}

function changesOver(pairs: [number, number][], { values }: SampledColumn): number[] {
  return pairs.map(([previous, row]) => values[row]! - values[previous]!);
}

/** Returns 1 if counters or velocities show that the oldest row is first, -1 if the newest is, and otherwise 0. */
function orderOfRows(sample: FileSample, pairs: [number, number][], time: SampledColumn): number {
  const axisOf = ({ name }: SampledColumn): string | undefined =>
    wordsOf(name).find((word) => /^[xyz]$/.test(word));
  const byVelocity = sample.columns
    .filter(({ name }) => /(^| )(v|vel|velocity)$/.test(stemOf(name) ?? ''))
    .map((velocity) => {
      const position = namedLikePosition(sample).find((column) => axisOf(column) === axisOf(velocity));
      const moves = position ? changesOver(pairs, position) : [];
      const velocities = pairs.map(([, row]) => velocity.values[row]!);
      return trendOf(moves.map((move, index) => move * velocities[index]!));
    });
  const byCounter = sample.columns
    .filter(
      (column) => column !== time && (rankOf(column.name, 'round') >= 0 || rankOf(column.name, 'tick') >= 0),
    )
    .map((counter) => trendOf(changesOver(pairs, counter)));
  return Math.sign(sum([...byVelocity, ...byCounter]));
}

/**
 * A countdown starts at a round number. A log that is sorted newest first starts at any time, and mostly ends near 0.
 */
function startsLikeCountdown(time: SampledColumn, changes: number[]): boolean {
  const falls = changes.filter((change) => change < 0);
  const step = -quantile(falls, 0.5)!;
  const unit = statedUnit(time) ?? unitOfStep(step, { isWhole: !time.hasFractions }) ?? 's';
  const seconds = time.values.filter(Number.isFinite).map((value) => value / UNITS_PER_SECOND[unit]);
  return seconds[0]! % ROUND_START_SECONDS === 0 && seconds.at(-1)! > seconds[0]! * NEAR_ZERO_SHARE;
}

/** `playerKeys` are the columns that separate the players. */
export function findCountdown(
  sample: FileSample,
  time: SampledColumn,
  playerKeys: SampledColumn[],
): Countdown {
  if (rankOf(time.name, 'countdown') >= 0) return { countsDown: true, checks: [] };
  const pairs = new GroupingScorer(sample, time).successiveRows(playerKeys);
  const changes = changesOver(pairs, time);
  if (trendOf(changes) >= 0 || datedUnit(time)) return { countsDown: false, checks: [] };
  const order = orderOfRows(sample, pairs, time);
  if (order !== 0) return { countsDown: order > 0, checks: [] };

  const countsDown =
    startsLikeCountdown(time, changes) || wordsOf(time.name).some((word) => /^(clock|timer)$/.test(word));
  const check = countsDown
    ? `Does "${time.name}" count down? If the newest row is first instead, remove "countsDown" from "mapping".`
    : `Is the newest row first? If "${time.name}" counts down instead, add "countsDown": true to "mapping".`;
  return { countsDown, checks: [check] };
}
