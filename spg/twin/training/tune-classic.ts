import { mean, sum } from '../../statistics.js';
import {
  type ClassicMethod,
  type ClassicMove,
  type ClassicTuning,
  DeadReckoning,
  UNTUNED,
} from '../classic.js';
import { compile } from '../features/compile.js';
import { RowWindow } from '../features/window.js';
import type { RowFormat } from '../history/row-format.js';
import type { Spot } from '../history/track.js';
import { trueMove } from '../history/truth.js';
import { writeScenes } from '../scenes.js';

/** Among the timing's gap lengths: a tenth, a fifth and half of a second, in a game of 60 ticks. */
const TUNED_KNOTS = [4, 6, 10];
const GAINS = [0.5, 0.65, 0.8, 0.9, 0.95, 1, 1.05];
/** In the shortest of those gaps. */
const HALF_LIVES = [0.25, 0.5, 0.75, 1, 1.5, 2, 3, 4, 6, 8, 16, 32, 128, 1024];
/** Linear is the yardstick, so it keeps the shorter window unless a longer one is better by more than chance. */
const LINEAR_SLACK = 1.02;

/** The distance from a true move to the one that has these values on its axes. */
export function missBy(truth: Float64Array, moveOn: (axis: number) => number): number {
  let squared = 0;
  for (let axis = 0; axis < truth.length; axis++) squared += (moveOn(axis) - truth[axis]!) ** 2;
  return Math.sqrt(squared);
}

/** Gives what measures a method's mean error on these spots, at each of the gaps. */
export function classicErrors(
  format: RowFormat,
  spots: Spot[],
  gaps: number[],
): (method: ClassicMethod, tuning: ClassicTuning) => number[] {
  const scenes = writeScenes(format, spots);
  const cases = gaps.map((gap) =>
    spots.flatMap((spot, scene) => {
      const truth = new Float64Array(format.axes.length);
      return trueMove(format, spot, gap, truth) ? { scene, truth } : [];
    }),
  );
  const byWindow = new Map<number, ClassicMove>();
  return (method, tuning) => {
    const window = { velocityTicks: method === 'hold' ? 1 : tuning[method].velocityTicks };
    const alike = { linear: window, quadratic: window, damped: { ...tuning.damped, ...window } };
    const move = byWindow.get(window.velocityTicks) ?? new DeadReckoning(format, alike).of(scenes);
    byWindow.set(window.velocityTicks, move);
    return gaps.map((gap, at) =>
      mean(
        cases[at]!.map(({ scene, truth }) =>
          missBy(truth, (axis) => move(method, scene, axis, gap, tuning.damped)),
        ),
      ),
    );
  };
}

/** Gives each classic method the settings with which it does best on these spots, one setting at a time. */
export function tuneClassic(format: RowFormat, spots: Spot[]): ClassicTuning {
  const { aheads, lags } = format.timing;
  const windows = [...new Set([1, ...lags.slice(0, 7)])];
  const gaps = TUNED_KNOTS.map((knot) => aheads[knot]!);
  const onAll = classicErrors(format, spots, gaps);
  // A teleport costs linear the same in all with any window, but in a sample a few such moments would decide.
  const { runs } = compile(format, { runs: [new RowWindow(format, 'own').run] })(writeScenes(format, spots));
  const onCalm = classicErrors(
    format,
    spots.filter((_, at) => runs[at]! >= windows.at(-1)!),
    gaps,
  );
  let tuning = UNTUNED;
  function tune<Method extends keyof ClassicTuning>(
    method: Method,
    setting: keyof ClassicTuning[Method],
    values: number[],
  ): void {
    const tries = values.map((value) => {
      const tried = { ...tuning, [method]: { ...tuning[method], [setting]: value } };
      const errors = (method === 'linear' ? onCalm : onAll)(method, tried);
      return { tried, error: sum(errors.map((error, at) => error / gaps[at]!)) };
    });
    const enough = Math.min(...tries.map(({ error }) => error)) * (method === 'linear' ? LINEAR_SLACK : 1);
    tuning = (tries.find(({ error }) => error <= enough) ?? tries[0]!).tried;
  }
  const halfLives = HALF_LIVES.map((count) => count * gaps[0]!);
  tune('linear', 'velocityTicks', windows);
  tune('quadratic', 'velocityTicks', [...windows, ...lags.slice(7)]);
  tune('damped', 'halfLifeTicks', halfLives);
  tune('damped', 'velocityTicks', windows);
  tune('damped', 'gain', GAINS);
  tune('damped', 'halfLifeTicks', halfLives);
  return tuning;
}
