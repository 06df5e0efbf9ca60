import { InputError } from '../../../aif/sdk/index.js';
import { quantile } from '../../../netcode/quantile.js';
import { parseSeconds, type TimeUnit } from '../mapping/time-cell.js';
import { type FileSample, namedLikePosition, type SampledColumn } from './sample.js';
import { looksLike, rankOf, stemOf } from './vocabulary.js';

/** A clock that is known by its values alone goes back in at most this share of the rows. */
const MAX_FALLING_SHARE = 0.05;
/** A column with this many times fewer values than another is too coarse to be the clock. */
const COARSER = 8;
const MIN_TICK_VALUES = 32;
const UNIT_NAMES: [TimeUnit, RegExp][] = [
  ['ms', /(^|[^a-z])(ms|msecs?|millis?|milliseconds?)([^a-z]|$)/],
  ['us', /(^|[^a-z])([uµμ]s|usecs?|micros?|microseconds?)([^a-z]|$)/],
  ['ns', /(^|[^a-z])(ns|nsecs?|nanos?|nanoseconds?)([^a-z]|$)/],
  ['s', /(^|[^a-z])(s|secs?|seconds?)([^a-z]|$)/],
  ['min', /(^|[^a-z])(mins?|minutes?)([^a-z]|$)/],
  ['h', /(^|[^a-z])(h|hrs?|hours?)([^a-z]|$)/],
  ['d', /(^|[^a-z])(d|days)([^a-z]|$)|^day /],
];
/** A spreadsheet's date of this century, in days. Seconds since midnight have such values too, but longer steps. */
const SERIAL_DATE = { least: 35_000, most: 73_100, longestStep: 2e-4 };
/** A column of ticks holds times if this share of its values have fractions. Fewer are mistakes. */
const FRACTION_SHARE = 0.25;
/** What a date of this century comes to: since 1970 in each unit, and since 1601 or the year 1 as Windows counts. */
const DATES: [TimeUnit, number, number][] = [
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
  const known = values.filter(Number.isFinite);
  return known.slice(1).map((value, at) => value - known[at]!);
}

function runsLikeClock(column: SampledColumn, direction: 1 | -1): boolean {
  const changes = changesOf(column).map((change) => change * direction);
  const rises = changes.filter((change) => change > 0);
  if (rises.length < changes.length / 200 || rises.length < 3) return false;
  const isSteady = quantile(rises, 0.75)! <= 4 * quantile(rises, 0.5)!;
  return isSteady && changes.filter((change) => change < 0).length <= rises.length * MAX_FALLING_SHARE;
}

/** Spreadsheets and databases number the rows, which says nothing about time. */
function numbersRows(column: SampledColumn): boolean {
  return changesOf(column).every((change) => change === 1);
}

function distinct({ values }: SampledColumn): number {
  return new Set(values).size;
}

function byName(columns: SampledColumn[], kind: 'tick' | 'time' | 'countdown'): SampledColumn[] {
  return columns
    .filter(({ name }) => rankOf(name, kind) >= 0)
    .sort((a, b) => rankOf(a.name, kind) - rankOf(b.name, kind));
}

/** A date, a countdown or a lap's time may stand beside the clock, which is finer and goes back less often. */
function bestTime(columns: SampledColumn[]): SampledColumn | undefined {
  const finest = Math.max(...columns.map(distinct));
  const fine = columns.filter((column) => distinct(column) >= finest / COARSER);
  const falls = fine.map((column) => changesOf(column).filter((change) => change < 0).length);
  return fine.find((_, at) => falls[at]! <= 2 * Math.min(...falls));
}

/** Roblox's tick() is in seconds, and .NET's Ticks are a date. A counter of 32 bits may look like a date in seconds. */
function holdsTimes(column: SampledColumn): boolean {
  const { name, values } = column;
  const fractions = values.filter((value) => Math.abs(value % 1) > 0).length;
  const isDate = ![undefined, 's'].includes(datedUnit(column));
  return isDate || fractions > (name.toLowerCase() === 'tick' ? values.length * FRACTION_SHARE : 0);
}

/** The columns that count ticks and tell the time: by their names, or else by how they rise or fall. */
export function findClocks(sample: FileSample): ClockColumns {
  const positions = namedLikePosition(sample);
  const numeric = sample.columns.filter((column) => column.isNumeric && !positions.includes(column));
  const varying = numeric.filter(
    ({ values }) => values.length < 200 || values.some((value) => value !== values[0]),
  );
  const time = bestTime(byName(varying, 'time'));
  // "frame" may be that of an animation.
  const fewest = time ? Math.min(MIN_TICK_VALUES, distinct(time) / COARSER) : 0;
  const tick = byName(numeric, 'tick').find(
    (column) => rankOf(column.name, 'tick') === 0 || distinct(column) > fewest,
  );
  if (tick && holdsTimes(tick)) return { time: time ?? tick };
  if (tick || time) return { tick, time: time === tick ? undefined : time };

  const unnamed = numeric.filter(({ name }) => stemOf(name) === undefined && !looksLike(name, 'rules'));
  const rising = unnamed.filter((column) => runsLikeClock(column, 1));
  const found =
    rising.find((column) => !numbersRows(column)) ??
    bestTime(byName(varying, 'countdown')) ??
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
  const usual = quantile(column.values.filter(Number.isFinite), 0.5) ?? 0;
  const steps = changesOf(column).map(Math.abs);
  const step = quantile(
    steps.filter((change) => change > 0),
    0.5,
  );
  const { least: first, most: last, longestStep } = SERIAL_DATE;
  if (usual >= first && usual <= last && step !== undefined && step < longestStep) return 'd';
  const [dated] = DATES.find(([, least, most]) => usual >= least && usual <= most) ?? [];
  // A counter of milliseconds or microseconds since boot passes through the same values as a date in seconds.
  return dated === 's' && (step ?? 0) > 3 ? undefined : dated;
}

/** The unit that a column of times states: by being timestamps, in its name or its row of units, or by being dates. */
export function statedUnit(column: SampledColumn): TimeUnit | undefined {
  if (column.filled.some((cell) => cell.includes(':') && parseSeconds(cell) !== undefined)) return 's';
  const text = `${column.unit} ${column.name}`.replace(/(?<=\p{Ll})(?=\p{Lu})/gu, ' ').toLowerCase();
  return UNIT_NAMES.find(([, pattern]) => pattern.test(text))?.[0] ?? datedUnit(column);
}

/** The unit in which a step between rows is a likely one for a game. A whole step of up to 3 is likely a count of ticks. */
export function unitOfStep(step: number, isWhole: boolean): TimeUnit | undefined {
  if (step < 4) return isWhole ? undefined : 's';
  return step < 2000 ? 'ms' : step < 2e6 ? 'us' : 'ns';
}
