import { quantile } from '../../../netcode/quantile.js';
import { sum } from '../../statistics.js';
import { UNITS_PER_SECOND } from '../mapping/time-cell.js';
import { datedUnit, statedUnit, unitOfStep } from './find-clock.js';
import { GroupingScorer } from './grouping-scorer.js';
import { type FileSample, namedLikePosition, type SampledColumn } from './sample.js';
import { rankOf, stemOf, wordsOf } from './vocabulary.js';

/** Rows are in order if this many more of their steps go one way than the other, as a share of all. */
const CLEAR_TREND = 0.8;
/** A countdown starts from a multiple of this. */
const ROUND_START_SECONDS = 30;
/** A clock that ends below this share of its first value has come to its own start, or to its end. */
const NEAR_ZERO_SHARE = 0.05;

export interface Countdown {
  countsDown: boolean;
  /** What to confirm, where the rows could be read either way. */
  checks: string[];
}

/** 1 if nearly all that are not 0 are above it, -1 if they are below, and otherwise 0. */
function trendOf(changes: number[]): number {
  const signs = changes.map(Math.sign).filter((sign) => Math.abs(sign) === 1);
  const total = sum(signs);
  return Math.abs(total) > signs.length * CLEAR_TREND ? Math.sign(total) : 0;
}

function changesOver(pairs: [number, number][], { values }: SampledColumn): number[] {
  return pairs.map(([before, row]) => values[row]! - values[before]!);
}

/** 1 if other columns show that the oldest row is first, and -1 the newest: by counting, or as a velocity. */
function orderOfRows(sample: FileSample, pairs: [number, number][], time: SampledColumn): number {
  const axisOf = ({ name }: SampledColumn): string | undefined =>
    wordsOf(name).find((word) => /^[xyz]$/.test(word));
  const byVelocity = sample.columns
    .filter(({ name }) => /(^| )(v|vel|velocity)$/.test(stemOf(name) ?? ''))
    .map((velocity) => {
      const position = namedLikePosition(sample).find((column) => axisOf(column) === axisOf(velocity));
      const moves = position ? changesOver(pairs, position) : [];
      return trendOf(moves.map((move, at) => move * velocity.values[pairs[at]![1]]!));
    });
  const byCounter = sample.columns
    .filter(
      (column) => column !== time && (rankOf(column.name, 'round') >= 0 || rankOf(column.name, 'tick') >= 0),
    )
    .map((counter) => trendOf(changesOver(pairs, counter)));
  return Math.sign(sum([...byVelocity, ...byCounter]));
}

/** A log that is sorted newest first starts at any time, and mostly ends near 0. */
function startsLikeCountdown(time: SampledColumn, changes: number[]): boolean {
  const step = -quantile(
    changes.filter((change) => change < 0),
    0.5,
  )!;
  const unit = statedUnit(time) ?? unitOfStep(step, !time.hasFractions) ?? 's';
  const seconds = time.values.filter(Number.isFinite).map((value) => value / UNITS_PER_SECOND[unit]);
  return seconds[0]! % ROUND_START_SECONDS === 0 && seconds.at(-1)! > seconds[0]! * NEAR_ZERO_SHARE;
}

/** A time that falls down the file either counts down, or is sorted newest first. `players` tell the players apart. */
export function findCountdown(sample: FileSample, time: SampledColumn, players: SampledColumn[]): Countdown {
  if (rankOf(time.name, 'countdown') >= 0) return { countsDown: true, checks: [] };
  const pairs = new GroupingScorer(sample, time).successiveRows(players);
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
