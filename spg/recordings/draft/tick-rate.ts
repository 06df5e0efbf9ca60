// Measures a recording's tick rate from its times.
import { InputError } from '../../../aif/sdk/index.js';
import { quantile } from '../../../netcode/quantile.js';
import type { Mapping } from '../../game/layout.generated.js';
import { sum } from '../../statistics.js';
import { type TimeUnit, UNITS_PER_SECOND } from '../mapping/time-cell.js';
import type { MatchEntry } from '../recording.js';
import type { MappingDraft } from './draft-mapping.js';
import { type ClockColumns, statedUnit, unitOfStep } from './find-clock.js';

/** A measured rate near one of these is rounded to it, so that two recordings of one game agree. */
const USUAL_RATES = [
  1, 2, 4, 5, 8, 10, 12, 15, 16, 20, 24, 25, 30, 32, 40, 50, 60, 64, 72, 90, 100, 120, 128, 144, 165, 200,
  240, 250, 300, 360, 500, 1000,
];
const NEAR_RATE = 0.05;
/** Outside these rates, the times are most likely in another unit. A unit that the file states is trusted further. */
const LIKELY_RATE = { min: 0.1, max: 1000, maxIfStated: 10_000 };
/** If the speed changes by this share from row to row, the game does not step evenly. */
const ROUGH_SPEED = 0.03;
const MAX_STEPS = 1_000_000;
/** A step of more than this many usual ones is a pause. */
const PAUSE_STEPS = 5;
/**
 * Steps lie on a grid if most are within `error` of a multiple of the median, and `singleShare` are one median long.
 */
const ON_GRID = { error: 0.2, share: 0.9, singleShare: 0.6 };
const EXACT = { error: 0.001, share: 0.98 };

/** The steps from each row of a player to their next. */
export interface RowSteps {
  /** The steps of the column that orders the rows. */
  clock: number[];
  /** The steps of the time, if the clock counts ticks and there is a time column too. */
  time: number[];
  /** The distance moved in each of the steps of `time`. */
  distance: number[];
}

/** `timeColumn` and `positionColumns` are indexes into the matches' columns. */
export async function collectSteps(
  matches: MatchEntry[],
  timeColumn: number | undefined,
  positionColumns: number[],
): Promise<RowSteps> {
  const steps: RowSteps = { clock: [], time: [], distance: [] };
  for (const entry of matches) {
    for (const { ticks, columns } of (await entry.load()).players) {
      const times = timeColumn === undefined ? undefined : columns[timeColumn]!;
      for (let row = 1; row < ticks.length; row++) {
        if (times) {
          steps.time.push(times[row]! - times[row - 1]!);
          steps.distance.push(
            Math.hypot(
              ...positionColumns.map((column) => columns[column]![row]! - columns[column]![row - 1]!),
            ),
          );
        }
        steps.clock.push(ticks[row]! - ticks[row - 1]!);
        if (steps.clock.length === MAX_STEPS) return steps;
      }
    }
  }
  return steps;
}

/** The interval at which the logger intends to write rows. Where it skips some, a step counts as several intervals. */
function usualStep(allSteps: number[]): { step: number; isExact: boolean } {
  const upperQuartile = quantile(allSteps, 0.75)!;
  const steps = allSteps.filter((step) => step < PAUSE_STEPS * upperQuartile);
  const median = quantile(steps, 0.5)!;
  const multiples = steps.map((step) => Math.round(step / median));
  const shareWithin = (error: number): number =>
    steps.filter((step, index) => Math.abs(step / median - multiples[index]!) < error).length / steps.length;
  const singleSteps = multiples.filter((count) => count === 1).length;
  const isOnGrid =
    shareWithin(ON_GRID.error) > ON_GRID.share && singleSteps > steps.length * ON_GRID.singleShare;
  return {
    step: sum(steps) / (isOnGrid ? sum(multiples) : steps.length),
    isExact: isOnGrid && shareWithin(EXACT.error) > EXACT.share,
  };
}

/** The duration of a tick, measured over the steps that are not pauses, wraps or restarts of the time. */
function timePerTick({ clock, time }: RowSteps): number | undefined {
  const timesPerTick = time.map((step, index) => step / clock[index]!);
  const positive = timesPerTick.filter((step) => step > 0);
  const median = quantile(positive, 0.5) ?? 0;
  const regular = [...timesPerTick.keys()].filter(
    (index) => timesPerTick[index]! >= 0 && timesPerTick[index]! < PAUSE_STEPS * median,
  );
  return regular.length > 0
    ? sum(regular.map((index) => time[index]!)) / sum(regular.map((index) => clock[index]!))
    : undefined;
}

/** Whether the frames vary in length, and the players move by the time that passed and not by the frame. */
function movesByTime({ clock, time, distance }: RowSteps): boolean {
  const roughness = (steps: number[]): number => {
    const speeds = distance.map((moved, index) => moved / steps[index]!);
    const changes = speeds.slice(1).map((speed, index) => Math.abs(Math.log(speed / speeds[index]!)));
    return quantile(changes.filter(Number.isFinite), 0.5) ?? NaN;
  };
  return roughness(clock) > ROUGH_SPEED && roughness(time) < roughness(clock) / 2;
}

function snapToUsualRate(measured: number, { isExact }: { isExact: boolean }): number {
  const error = (rate: number): number => Math.abs(rate / measured - 1);
  const nearest = USUAL_RATES.reduce((best, rate) => (error(rate) < error(best) ? rate : best));
  // Rows that are exactly 16 ms apart are 62.5 a second, and at any other rate some would find no tick.
  if (isExact) return error(nearest) < 1e-4 ? nearest : Number(measured.toPrecision(6));
  return error(nearest) <= NEAR_RATE ? nearest : Number(measured.toPrecision(2));
}

export interface TickRateGuess {
  tickRate: number;
  /** The mapping, with the final choice of the clock column and its unit. */
  mapping: Mapping;
  checks: string[];
}

interface MeasuredRate {
  /** The unit of the time column. It is undefined if there is no such column, or if it seems to count ticks. */
  unit: TimeUnit | undefined;
  /** Whether the file states that unit, as opposed to its being guessed. */
  isUnitStated: boolean;
  /** Ticks a second, or rows a second if no column counts ticks. */
  rate: number | undefined;
}

function measureRate({ time, tick }: ClockColumns, steps: RowSteps): MeasuredRate {
  const betweenRows = !tick && steps.clock.length > 0 ? usualStep(steps.clock) : undefined;
  const step = tick ? timePerTick(steps) : betweenRows?.step;
  const stated = time && statedUnit(time);
  const unit =
    stated ?? (time && step ? unitOfStep(step, { isWhole: !time.hasFractions && step >= 1 }) : undefined);
  const isExact = betweenRows?.isExact ?? false;
  const rate = unit && step ? snapToUsualRate(UNITS_PER_SECOND[unit] / step, { isExact }) : undefined;
  return { unit, isUnitStated: stated !== undefined, rate };
}

/** Throws if the measured rate is implausible, and otherwise returns the questions that it raises. */
function checkMeasuredRate(
  name: string,
  { time, tick }: ClockColumns,
  { unit, isUnitStated, rate }: MeasuredRate,
  givenRate: number | undefined,
): string[] {
  if (!rate) return [];
  const column = `"${time!.name}"`;
  const rateText = `${rate} ${tick ? 'ticks' : 'rows'} a second`;
  const likelyMax = isUnitStated ? LIKELY_RATE.maxIfStated : LIKELY_RATE.max;
  const isTooHigh = rate > Math.max(likelyMax, (givenRate ?? 0) * (1 + NEAR_RATE));
  const isTooLow = givenRate === undefined && rate < LIKELY_RATE.min;
  const needsTimes = !tick || givenRate === undefined;
  if (needsTimes && (isTooHigh || isTooLow))
    throw new InputError(
      `${name}: ${column}, read in ${unit}, makes ${rateText}, so it is most likely in another unit. Name that in the header, as in "time_ms", "time_min" or "time_days". If the rate is right, give it with --tick-rate.`,
    );

  const checks = isUnitStated ? [] : [`Is ${column} in ${unit}? That makes ${rateText}.`];
  if (givenRate === undefined) return checks;
  // A logger may write fewer rows than there are ticks, so a lower rate of rows is no mismatch.
  const mismatch = tick ? Math.abs(givenRate / rate - 1) : rate / givenRate - 1;
  if (mismatch > NEAR_RATE)
    checks.push(`${column} shows ${rateText}, and not ${givenRate}. Is --tick-rate right?`);
  return checks;
}

/** Gives a time column its unit in the mapping, or maps it as the tick column if it turns out to count ticks. */
function withTimeUnit({ mapping, clocks }: MappingDraft, unit: TimeUnit | undefined): Mapping {
  if (clocks.tick) return mapping;
  const { time, ...rest } = mapping;
  const countsTicks = unit === undefined && !clocks.time!.hasFractions;
  return countsTicks ? { ...rest, tick: time! } : { ...mapping, timeUnit: unit ?? 's' };
}

function rateOf(
  name: string,
  draft: MappingDraft,
  steps: RowSteps,
  givenRate: number | undefined,
): TickRateGuess {
  const { clocks } = draft;
  const measured = measureRate(clocks, steps);
  const tickRate = givenRate ?? measured.rate;
  if (!tickRate) {
    const cause = measured.unit
      ? 'has too few rows to show a tick rate'
      : `"${(clocks.tick ?? clocks.time)!.name}" counts ticks, and no column tells how long one is`;
    throw new InputError(`${name}: ${cause}. Give the ticks in a second, as in --tick-rate 60.`);
  }
  const checks = checkMeasuredRate(name, clocks, measured, givenRate);
  return { tickRate, mapping: withTimeUnit(draft, measured.unit), checks };
}

/** Returns the tick rate that the user gave, or else the one that the times show. */
export function findTickRate(
  name: string,
  draft: MappingDraft,
  loggedSteps: RowSteps,
  givenRate: number | undefined,
): TickRateGuess {
  const { tick, ...rest } = draft.mapping;
  const { time } = draft.clocks;
  // Ticks always rise, so a time that falls beside them counts down.
  const countsDown = sum(loggedSteps.time.map((step) => Math.sign(step) || 0)) < 0;
  const steps = countsDown ? { ...loggedSteps, time: loggedSteps.time.map((step) => -step) } : loggedSteps;
  if (tick === undefined || !time || givenRate !== undefined || !movesByTime(steps))
    return rateOf(name, draft, steps, givenRate);
  // The frames vary in length, so the time replaces the frame counter as the clock.
  const mapping = { ...rest, time: time.name, ...(countsDown && { countsDown }) };
  const byTime = { ...draft, mapping, clocks: { time } };
  return rateOf(name, byTime, { ...steps, clock: steps.time.filter((step) => step > 0) }, givenRate);
}
