import { classicPosition, UNTUNED } from '../classic.js';
import type { ClassicMethod, ClassicTuning } from '../forecast.js';
import type { RowFormat } from '../row-format.js';
import { cellOf, type Spot } from '../track.js';
import { truePosition } from '../truth.js';

/** Among the timing's gap lengths: a tenth, a fifth and half of a second, in a game of 60 ticks. */
const TUNED_KNOTS = [4, 6, 10];
const GAINS = [0.5, 0.65, 0.8, 0.9, 0.95, 1, 1.05];
/** In the shortest of those gaps. */
const HALF_LIVES = [0.25, 0.5, 0.75, 1, 1.5, 2, 3, 4, 6, 8, 16, 32, 128, 1024];
/** Linear is the yardstick, so it keeps the shorter window unless a longer one is better by more than chance. */
const LINEAR_SLACK = 1.02;

export function distance(a: ArrayLike<number>, b: ArrayLike<number>): number {
  let squared = 0;
  for (let axis = 0; axis < a.length; axis++) squared += (a[axis]! - b[axis]!) ** 2;
  return Math.sqrt(squared);
}

/** The spots that have a truth so many ticks on, and a position now. */
export function withTruth(
  format: RowFormat,
  spots: Spot[],
  ahead: number,
): { spot: Spot; truth: number[] }[] {
  return spots.flatMap((spot) => {
    const truth: number[] = [];
    const isKnown =
      truePosition(format, spot, ahead, truth) && classicPosition(format, spot, 'hold', UNTUNED, 0);
    return isKnown ? [{ spot, truth }] : [];
  });
}

export function classicError(
  format: RowFormat,
  cases: ReturnType<typeof withTruth>,
  method: ClassicMethod,
  tuning: ClassicTuning,
  ahead: number,
): number {
  let sum = 0;
  for (const { spot, truth } of cases)
    sum += distance(classicPosition(format, spot, method, tuning, ahead)!, truth);
  return sum / Math.max(1, cases.length);
}

/** Gives each classic method the settings with which it does best on these spots, one setting at a time. */
export function tuneClassic(format: RowFormat, spots: Spot[]): ClassicTuning {
  const { aheads, lags } = format.timing;
  const windows = [...new Set([1, ...lags.slice(0, 7)])];
  const examsOn = (some: Spot[]): { ahead: number; cases: ReturnType<typeof withTruth> }[] =>
    TUNED_KNOTS.map((knot) => ({ ahead: aheads[knot]!, cases: withTruth(format, some, aheads[knot]!) }));
  const all = examsOn(spots);
  // A teleport costs linear the same in all with any window, but in a sample a few such moments would decide.
  const calm = examsOn(spots.filter((spot) => cellOf(format, spot, format.runAt) >= windows.at(-1)!));
  let tuning = UNTUNED;
  function tune<Method extends keyof ClassicTuning>(
    method: Method,
    setting: keyof ClassicTuning[Method],
    values: number[],
  ): void {
    const tries = values.map((value) => {
      const tried = { ...tuning, [method]: { ...tuning[method], [setting]: value } };
      const error = (method === 'linear' ? calm : all).reduce(
        (sum, { ahead, cases }) => sum + classicError(format, cases, method, tried, ahead) / ahead,
        0,
      );
      return { tried, error };
    });
    const enough = Math.min(...tries.map(({ error }) => error)) * (method === 'linear' ? LINEAR_SLACK : 1);
    tuning = (tries.find(({ error }) => error <= enough) ?? tries[0]!).tried;
  }
  const halfLives = HALF_LIVES.map((count) => count * all[0]!.ahead);
  tune('linear', 'velocityTicks', windows);
  tune('quadratic', 'velocityTicks', [...windows, ...lags.slice(7)]);
  tune('damped', 'halfLifeTicks', halfLives);
  tune('damped', 'velocityTicks', windows);
  tune('damped', 'gain', GAINS);
  tune('damped', 'halfLifeTicks', halfLives);
  return tuning;
}
