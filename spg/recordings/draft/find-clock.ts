// Finds the columns of a sample that count ticks and tell the time, and the unit of the time.
import { InputError } from '../../../aif/sdk/index.js';
import { quantile } from '../../../netcode/quantile.js';
import { parseSeconds, type TimeUnit } from '../mapping/time-cell.js';
import { type FileSample, namedLikePosition, type SampledColumn } from './sample.js';
import { looksLike, rankedAs, rankOf, stemOf } from './vocabulary.js';

/** A column that is recognised as a clock only by its values may go back in at most this share of its steps. */
const MAX_FALLING_SHARE = 0.05;
/** A column with this many times fewer values than another is too coarse to be the clock. */
const MAX_COARSENESS = 8;
/** A column named like a frame counter needs this many values, or it may be the frame of an animation. */
const MIN_TICK_VALUES = 32;
/** A clock that many players share advances at least once in this many rows. */
const MAX_ROWS_PER_TICK = 200;
/** A clock is steady if three quarters of its steps are at most this many times the median. */
const MAX_STEP_SPREAD = 4;
const MAX_STEP_SECONDS = 3;
const UNIT_NAMES: [TimeUnit, RegExp][] = [
  ['ms', /(^|[^a-z])(ms|msecs?|millis?|milliseconds?)([^a-z]|$)/],
  ['us', /(^|[^a-z])([uµμ]s|usecs?|micros?|microseconds?)([^a-z]|$)/],
  ['ns', /(^|[^a-z])(ns|nsecs?|nanos?|nanoseconds?)([^a-z]|$)/],
  ['s', /(^|[^a-z])(s|secs?|seconds?)([^a-z]|$)/],
  ['min', /(^|[^a-z])(mins?|minutes?)([^a-z]|$)/],
  ['h', /(^|[^a-z])(h|hrs?|hours?)([^a-z]|$)/],
  ['d', /(^|[^a-z])(d|days)([^a-z]|$)|^day /],
];
/** The range of a spreadsheet's dates, in days. Seconds since midnight take such values too, but with longer steps. */
const SERIAL_DATE = { min: 35_000, max: 73_100, maxStep: 2e-4 };
/** A column of ticks holds times if this share of its values have fractions. Fewer are mistakes. */
const FRACTION_SHARE = 0.25;
/** The range of this century's dates in each unit. They count from 1970, or for Windows from 1601 or the year 1. */
const DATES: [unit: TimeUnit, min: number, max: number][] = [
  ['s', 9e8, 4.2e9],
  ['ms', 9e11, 4.2e12],
  ['us', 9e14, 4.2e15],
  ['100ns', 1.2e17, 6.7e17],
  ['ns', 9e17, 4.2e18],
];

export interface ClockColumns {
  tick?: SampledColumn | undefined;
  time?: SampledColumn | undefined;
}

function changesOf({ values }: SampledColumn): number[] {
  const finite = values.filter(Number.isFinite);
  return finite.slice(1).map((value, index) => value - finite[index]!);
}

function runsLikeClock(column: SampledColumn, direction: 1 | -1): boolean {
  const changes = changesOf(column).map((change) => change * direction);
  const rises = changes.filter((change) => change > 0);
  if (rises.length < changes.length / MAX_ROWS_PER_TICK || rises.length < 3) return false;
  const isSteady = quantile(rises, 0.75)! <= MAX_STEP_SPREAD * quantile(rises, 0.5)!;
  return isSteady && changes.filter((change) => change < 0).length <= rises.length * MAX_FALLING_SHARE;
}

/** Spreadsheets and databases number the rows, which says nothing about time. */
function isRowNumber(column: SampledColumn): boolean {
  return changesOf(column).every((change) => change === 1);
}

function countDistinct({ values }: SampledColumn): number {
  return new Set(values).size;
}

/**
 * Picks the real clock among columns named like times. Unlike a date, a countdown or a lap time, it is fine and
 * seldom goes back.
 */
function bestTime(columns: SampledColumn[]): SampledColumn | undefined {
  const finest = Math.max(...columns.map(countDistinct));
  const fine = columns.filter((column) => countDistinct(column) >= finest / MAX_COARSENESS);
  const falls = fine.map((column) => changesOf(column).filter((change) => change < 0).length);
  return fine.find((_, index) => falls[index]! <= 2 * Math.min(...falls));
}

/**
 * Whether a column named like ticks holds times. Roblox's tick() is in seconds, and .NET's Ticks are a date. A date
 * in seconds does not count, since a 32-bit counter may look like one.
 */
function holdsTimes(column: SampledColumn): boolean {
  const { name, values } = column;
  const fractions = values.filter((value) => Math.abs(value % 1) > 0).length;
  const isDate = ![undefined, 's'].includes(datedUnit(column));
  const toleratedFractions = name.toLowerCase() === 'tick' ? values.length * FRACTION_SHARE : 0;
  return isDate || fractions > toleratedFractions;
}

/** Finds the clock columns by their names, or else by how steadily they rise or fall. */
export function findClocks(sample: FileSample): ClockColumns {
  const positions = namedLikePosition(sample);
  const numeric = sample.columns.filter((column) => column.isNumeric && !positions.includes(column));
  const varying = numeric.filter(
    ({ values }) => values.length < MAX_ROWS_PER_TICK || values.some((value) => value !== values[0]),
  );
  const time = bestTime(rankedAs(varying, 'time'));
  const minTickValues = time ? Math.min(MIN_TICK_VALUES, countDistinct(time) / MAX_COARSENESS) : 0;
  const tick = rankedAs(numeric, 'tick').find(
    (column) => rankOf(column.name, 'tick') === 0 || countDistinct(column) > minTickValues,
  );
  if (tick && holdsTimes(tick)) return { time: time ?? tick };
  if (tick || time) return { tick, time: time === tick ? undefined : time };

  const unnamed = numeric.filter(({ name }) => stemOf(name) === undefined && !looksLike(name, 'rules'));
  const rising = unnamed.filter((column) => runsLikeClock(column, 1));
  const found =
    rising.find((column) => !isRowNumber(column)) ??
    bestTime(rankedAs(varying, 'countdown')) ??
    rising[0] ??
    unnamed.find((column) => runsLikeClock(column, -1));
  if (found) return { time: found };
  const names = sample.columns.slice(0, 12).map(({ name }) => name.slice(0, 40));
  throw new InputError(
    `${sample.file.shownAs}: no column counts ticks or tells the time, among ${names.join(', ')}. Log one, called "tick" or "time".`,
  );
}

/** The unit in which a column's numbers are dates of this century. */
export function datedUnit(column: SampledColumn): TimeUnit | undefined {
  const median = quantile(column.values.filter(Number.isFinite), 0.5) ?? 0;
  const steps = changesOf(column)
    .map(Math.abs)
    .filter((change) => change > 0);
  const step = quantile(steps, 0.5);
  const isSerialDate = median >= SERIAL_DATE.min && median <= SERIAL_DATE.max;
  if (isSerialDate && step !== undefined && step < SERIAL_DATE.maxStep) return 'd';
  const [unit] = DATES.find(([, min, max]) => median >= min && median <= max) ?? [];
  // A counter of milliseconds or microseconds since boot passes through the same values as a date in seconds.
  return unit === 's' && (step ?? 0) > MAX_STEP_SECONDS ? undefined : unit;
}

/** The unit that a column of times states, by being timestamps, by its name or row of units, or by being dates. */
export function statedUnit(column: SampledColumn): TimeUnit | undefined {
  if (column.filled.some((cell) => cell.includes(':') && parseSeconds(cell) !== undefined)) return 's';
  const text = `${column.unit} ${column.name}`.replace(/(?<=\p{Ll})(?=\p{Lu})/gu, ' ').toLowerCase();
  return UNIT_NAMES.find(([, pattern]) => pattern.test(text))?.[0] ?? datedUnit(column);
}

/**
 * Guesses the unit that makes a step between rows plausible for a game. A whole step of up to 3 likely counts ticks,
 * and has none.
 */
export function unitOfStep(step: number, { isWhole }: { isWhole: boolean }): TimeUnit | undefined {
  if (step < 4) return isWhole ? undefined : 's';
  if (step < 2000) return 'ms';
  return step < 2e6 ? 'us' : 'ns';
}
