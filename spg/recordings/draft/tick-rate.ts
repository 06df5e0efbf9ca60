import { InputError } from '../../../aif/sdk/index.js';
import { quantile } from '../../../netcode/quantile.js';
import type { Mapping } from '../../game/layout.generated.js';
import { sum } from '../../statistics.js';
import { type TimeUnit, UNITS_PER_SECOND } from '../mapping/time-cell.js';
import type { MatchEntry } from '../recording.js';
import type { MappingDraft } from './draft-mapping.js';
import { statedUnit, unitOfStep } from './find-clock.js';

/** A rate that is measured near one of these is taken for it, so that two recordings of one game agree. */
const USUAL_RATES = [
  1, 2, 4, 5, 8, 10, 12, 15, 16, 20, 24, 25, 30, 32, 40, 50, 60, 64, 72, 90, 100, 120, 128, 144, 165, 200,
  240, 250, 300, 360, 500, 1000,
];
const NEAR_RATE = 0.05;
/** Outside these rates, the times are most likely in another unit. A unit that the file states is trusted further. */
const LIKELY_RATE = { least: 0.1, most: 1000, mostIfStated: 10_000 };
/** A speed that changes by this share from row to row is not that of a game that steps evenly. */
const ROUGH_SPEED = 0.03;
const MAX_STEPS = 1_000_000;
/** A step of more than this many usual ones is a pause. */
const PAUSE_STEPS = 5;

/** From each row of a player to their next. */
export interface RowSteps {
  /** Of the column that the rows are ordered by. */
  clock: number[];
  /** Of the time, where the clock counts ticks and there is a time too. */
  time: number[];
  /** Of the position, beside the time. */
  distance: number[];
}

/** The places are among the matches' columns. */
export async function stepsOf(
  matches: MatchEntry[],
  timePlace: number | undefined,
  positionPlaces: number[],
): Promise<RowSteps> {
  const steps: RowSteps = { clock: [], time: [], distance: [] };
  for (const entry of matches) {
    for (const { ticks, columns } of (await entry.load()).players) {
      const times = timePlace === undefined ? undefined : columns[timePlace]!;
      for (let row = 1; row < ticks.length; row++) {
        if (times) {
          steps.time.push(times[row]! - times[row - 1]!);
          steps.distance.push(
            Math.hypot(...positionPlaces.map((place) => columns[place]![row]! - columns[place]![row - 1]!)),
          );
        }
        if (steps.clock.push(ticks[row]! - ticks[row - 1]!) === MAX_STEPS) return steps;
      }
    }
  }
  return steps;
}

/** The time that the logger means to leave between rows. Where it skips some, a step counts as several. */
function usualStep(all: number[]): { step: number; isExact: boolean } {
  const typical = quantile(all, 0.75)!;
  const steps = all.filter((step) => step < PAUSE_STEPS * typical);
  const median = quantile(steps, 0.5)!;
  const multiples = steps.map((step) => Math.round(step / median));
  const shareWithin = (error: number): number =>
    steps.filter((step, at) => Math.abs(step / median - multiples[at]!) < error).length / steps.length;
  const isOnGrid =
    shareWithin(0.2) > 0.9 && multiples.filter((count) => count === 1).length > steps.length * 0.6;
  return {
    step: sum(steps) / (isOnGrid ? sum(multiples) : steps.length),
    isExact: isOnGrid && shareWithin(0.001) > 0.98,
  };
}

/** The time that a tick takes, from the steps that are no pause, wrap or restart of the time. */
function timeOfTick({ clock, time }: RowSteps): number | undefined {
  const each = time.map((step, at) => step / clock[at]!);
  const median =
    quantile(
      each.filter((step) => step > 0),
      0.5,
    ) ?? 0;
  const kept = [...each.keys()].filter((at) => each[at]! >= 0 && each[at]! < PAUSE_STEPS * median);
  return kept.length > 0 ? sum(kept.map((at) => time[at]!)) / sum(kept.map((at) => clock[at]!)) : undefined;
}

/** Whether the frames vary in length, and the players move by the time that passed and not by the frame. */
function movesByTime({ clock, time, distance }: RowSteps): boolean {
  const roughness = (steps: number[]): number => {
    const speeds = distance.map((moved, at) => moved / steps[at]!);
    const changes = speeds.slice(1).map((speed, at) => Math.abs(Math.log(speed / speeds[at]!)));
    return quantile(changes.filter(Number.isFinite), 0.5) ?? NaN;
  };
  return roughness(clock) > ROUGH_SPEED && roughness(time) < roughness(clock) / 2;
}

function usualRate(measured: number, isExact: boolean): number {
  const error = (rate: number): number => Math.abs(rate / measured - 1);
  const nearest = USUAL_RATES.reduce((best, rate) => (error(rate) < error(best) ? rate : best));
  // Rows that are exactly 16 ms apart are 62.5 a second, and at any other rate some would find no tick.
  if (isExact) return error(nearest) < 1e-4 ? nearest : Number(measured.toPrecision(6));
  return error(nearest) <= NEAR_RATE ? nearest : Number(measured.toPrecision(2));
}

export interface TickRateGuess {
  tickRate: number;
  /** With the clock's final form. */
  mapping: Mapping;
  checks: string[];
}

function rateOf(
  name: string,
  { mapping, clocks }: MappingDraft,
  steps: RowSteps,
  given: number | undefined,
): TickRateGuess {
  const { time, tick } = clocks;
  const ofRows = !tick && steps.clock.length > 0 ? usualStep(steps.clock) : undefined;
  const step = tick ? timeOfTick(steps) : ofRows?.step;
  const stated = time && statedUnit(time);
  const unit: TimeUnit | undefined =
    stated ?? (time && step ? unitOfStep(step, !time.hasFractions && step >= 1) : undefined);
  const measured = unit && step && usualRate(UNITS_PER_SECOND[unit] / step, ofRows?.isExact ?? false);
  const tickRate = given ?? measured;
  if (!tickRate) {
    const cause = unit
      ? 'has too few rows to show a tick rate'
      : `"${(tick ?? time)!.name}" counts ticks, and no column tells how long one is`;
    throw new InputError(`${name}: ${cause}. Give the ticks in a second, as in --tick-rate 60.`);
  }
  const most = Math.max(stated ? LIKELY_RATE.mostIfStated : LIKELY_RATE.most, (given ?? 0) * (1 + NEAR_RATE));
  const isUsed = !tick || given === undefined;
  if (measured && isUsed && (measured > most || (given === undefined && measured < LIKELY_RATE.least)))
    throw new InputError(
      `${name}: "${time!.name}", read in ${unit}, makes ${measured} ${tick ? 'ticks' : 'rows'} a second, so it is most likely in another unit. Name that in the header, as in "time_ms", "time_min" or "time_days". If the rate is right, give it with --tick-rate.`,
    );
  const checks: string[] = [];
  if (measured && !stated)
    checks.push(`Is "${time!.name}" in ${unit}? That makes ${measured} ${tick ? 'ticks' : 'rows'} a second.`);
  if (measured && (tick ? Math.abs(tickRate / measured - 1) : measured / tickRate - 1) > NEAR_RATE)
    checks.push(
      `"${time!.name}" shows ${measured} ${tick ? 'ticks' : 'rows'} a second, and not ${tickRate}. Is --tick-rate right?`,
    );
  if (tick) return { tickRate, mapping, checks };
  const { time: column, ...rest } = mapping;
  const isCount = unit === undefined && !time!.hasFractions;
  return {
    tickRate,
    mapping: isCount ? { ...rest, tick: column! } : { ...mapping, timeUnit: unit ?? 's' },
    checks,
  };
}

/** The tick rate that was given, or else the one that the times show. */
export function findTickRate(
  name: string,
  draft: MappingDraft,
  logged: RowSteps,
  given: number | undefined,
): TickRateGuess {
  const { tick, ...rest } = draft.mapping;
  const { time } = draft.clocks;
  // Ticks always rise, so a time that falls beside them counts down.
  const countsDown = sum(logged.time.map((step) => Math.sign(step) || 0)) < 0;
  const steps = countsDown ? { ...logged, time: logged.time.map((step) => -step) } : logged;
  if (tick === undefined || !time || given !== undefined || !movesByTime(steps))
    return rateOf(name, draft, steps, given);
  const mapping = { ...rest, time: time.name, ...(countsDown && { countsDown }) };
  const byTime = { ...draft, mapping, clocks: { time } };
  return rateOf(name, byTime, { ...steps, clock: steps.time.filter((step) => step > 0) }, given);
}
