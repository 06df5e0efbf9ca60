// Measures of how the view follows a target. Each gives a deviation from what an aimbot does, so a person's are large.
// In each row, a smoothed aimbot turns by a fixed share of its present error, which is its gain.
import type { Button } from './buttons.js';
import { pressesOf } from './snaps.js';
import { least, tabulate, type TargetSeries, type ViewSeries } from './view-series.js';

/** The indexes from `from` up to, but not including, `to`. */
interface Window {
  from: number;
  to: number;
}

/** A window spans the longer of these. */
interface WindowLength {
  seconds: number;
  rows: number;
}

/** A straight line that is fitted to the turns of a window. */
interface Fit {
  gain: number;
  /** The sum of the squares of what it leaves unexplained. */
  residual: number;
}

const STEADY_WINDOW = { seconds: 0.25, rows: 6 };
const REACTION_WINDOW = { seconds: 0.3, rows: 7 };
/** An aimbot may act only while a button is held, which can be as short as this. */
const PRESS_WINDOW = { seconds: 0.08, rows: 3 };
/** Each row is in about this many windows. */
const OVERLAP = 5;
/** The view follows a target if it ends a window within this many degrees of it. */
const MAX_ERROR = 15;
const MIN_GAIN_PER_SECOND = 1;
/** An aimbot that locks on has a gain of 1, and so has a game's own bot once it faces its target. */
export const MAX_GAIN = { locked: 1.1, smoothed: 0.8 };
/** Any gain explains a constant turn, so its speed must vary by this many degrees a second. */
const MIN_SPEED_VARIATION = 3;
/** No person's hand answers what their eyes saw less than this long ago. */
const REACTION_SECONDS = 0.12;
/** A target swerves if it gets this many degrees from where it was heading a reaction time before. */
const MIN_SWERVE = 0.2;
/** Turns and errors are averaged over this time, which keeps an aimbot's gain and removes much of the jitter that it adds. */
const JITTER_SECONDS = 0.05;

/** The least deviation among the block's windows and targets, or NaN if none of them shows anything. */
function bestWindow(
  series: ViewSeries,
  length: WindowLength,
  deviationsOf: (target: TargetSeries, windows: Window[]) => number[],
): number {
  const rows = series.rowsIn(length.seconds, length.rows);
  const windows: Window[] = [];
  for (let to = series.end; to > Math.max(series.start, rows); to -= Math.ceil(rows / OVERLAP))
    windows.push({ from: to - rows, to });
  const unfrozen = windows.filter(
    (window) => sumOver(window, (index) => Number(series.mayCatchUp(index))) === 0,
  );
  return least(
    series.targets.map((target) => {
      const near = unfrozen.filter(({ to }) => Math.abs(target.error[to - 1]!) < MAX_ERROR);
      return near.length > 0 ? least(deviationsOf(target, near)) : NaN;
    }),
  );
}

/** Fits turns to errors by least squares, with a constant term or without. */
function fitTurns(turns: number[], errors: number[], { from, to }: Window, hasConstant: boolean): Fit {
  let x = 0;
  let y = 0;
  let xx = 0;
  let xy = 0;
  let yy = 0;
  for (let index = from; index < to; index++) {
    x += errors[index]!;
    y += turns[index]!;
    xx += errors[index]! ** 2;
    xy += errors[index]! * turns[index]!;
    yy += turns[index]! ** 2;
  }
  const centring = hasConstant ? 1 / (to - from) : 0;
  const covariance = xy - centring * x * y;
  const gain = covariance / (xx - centring * x * x);
  return { gain, residual: Math.max(0, yy - centring * y * y - gain * covariance) };
}

/** What an aimbot that sees any of these errors leaves unexplained. It is infinite if no aimbot has the gain. */
function aimbotResidual(
  { rowsPerSecond }: ViewSeries,
  turns: number[],
  seen: number[][],
  window: Window,
  maxGain: number,
): number {
  const residuals = seen.map((errors) => {
    const { gain, residual } = fitTurns(turns, errors, window, false);
    return gain * rowsPerSecond >= MIN_GAIN_PER_SECOND && gain <= maxGain ? residual : Infinity;
  });
  return least(residuals);
}

/** An aimbot answers the error as it was before that row's turn. */
function beforeTurns({ turn }: ViewSeries, errors: number[]): number[] {
  return errors.map((error, index) => error + turn[index]!);
}

/** The sum of each value and those before it, `rows` in all. */
function movingSums(values: number[], rows: number): number[] {
  return tabulate(values.length, (index) => {
    let total = index + 1 < rows ? NaN : 0;
    for (let at = Math.max(0, index + 1 - rows); at <= index; at++) total += values[at]!;
    return total;
  });
}

function sumOver({ from, to }: Window, valueAt: (index: number) => number): number {
  let total = 0;
  for (let index = from; index < to; index++) total += valueAt(index);
  return total;
}

/** What an aimbot leaves unexplained, as a share of how much the turns vary. */
function unsteadinessIn(
  series: ViewSeries,
  { laggedErrors }: TargetSeries,
  windows: Window[],
  maxGain: number,
): number[] {
  const { turn, rowsPerSecond } = series;
  const seen = laggedErrors.map((errors) => beforeTurns(series, errors));
  return windows.map((window) => {
    const rows = window.to - window.from;
    const meanTurn = sumOver(window, (index) => turn[index]!) / rows;
    const variation = sumOver(window, (index) => (turn[index]! - meanTurn) ** 2);
    if (!(Math.sqrt(variation / rows) * rowsPerSecond >= MIN_SPEED_VARIATION)) return NaN;
    return Math.sqrt(aimbotResidual(series, turn, seen, window, maxGain) / variation);
  });
}

/** The unsteadiness of the block's steadiest window. */
export function unsteadiness(series: ViewSeries, maxGain: number): number {
  return bestWindow(series, STEADY_WINDOW, (target, windows) =>
    unsteadinessIn(series, target, windows, maxGain),
  );
}

/** For each press, the unsteadiness of the rows that start with it or with the next. */
export function unsteadinessAtPresses(series: ViewSeries, button: Button): number[] {
  const rows = series.rowsIn(PRESS_WINDOW.seconds, PRESS_WINDOW.rows);
  // So few rows fit some gain by chance if the view moves in only one of them.
  const mayBeFrozen = (index: number): boolean => series.turn[index] === 0 || series.mayCatchUp(index);
  return pressesOf(series, button, rows).map((press) => {
    const windows = [press, press + 1]
      .map((from) => ({ from, to: from + rows }))
      .filter((window) => sumOver(window, (index) => Number(mayBeFrozen(index))) === 0);
    return least(
      series.targets.flatMap((target) => unsteadinessIn(series, target, windows, MAX_GAIN.smoothed)),
    );
  });
}

/** At each index, how far a target is from where it was heading `rows` before. */
function swervesOf({ targetStep }: TargetSeries, rows: number): number[] {
  return movingSums(targetStep, rows).map((moved, index) =>
    index < rows ? NaN : moved - rows * targetStep[index - rows]!,
  );
}

/**
 * While a target swerves, what its present position leaves unexplained of the turns, against what its position as a
 * person could foresee it does. No skill brings this far below 1, since that takes a faster reaction than a person has.
 */
export function reactionRatio(series: ViewSeries): number {
  const smooth = (values: number[]): number[] => movingSums(values, series.rowsIn(JITTER_SECONDS, 1));
  const turns = smooth(series.turn);
  return bestWindow(series, REACTION_WINDOW, (target, windows) => {
    const swerves = swervesOf(target, series.rowsIn(REACTION_SECONDS, 1));
    const seen = target.laggedErrors.map((errors) => smooth(beforeTurns(series, errors)));
    const foreseen = smooth(beforeTurns(series, target.error).map((error, index) => error - swerves[index]!));
    return windows.map((window) => {
      if (!swerves.slice(window.from, window.to).some((degrees) => Math.abs(degrees) >= MIN_SWERVE))
        return NaN;
      const personResidual = fitTurns(turns, foreseen, window, true).residual;
      return Math.sqrt(aimbotResidual(series, turns, seen, window, MAX_GAIN.locked) / personResidual);
    });
  });
}
