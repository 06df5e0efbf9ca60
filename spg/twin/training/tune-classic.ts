// Tunes the classic methods for a game, so that the twin is compared with, and falls back on, the best of them.
import { inliers, mean, sum } from '../../statistics.js';
import {
  type ClassicMethod,
  type ClassicMove,
  type ClassicTuning,
  DeadReckoning,
  UNTUNED,
  UNTUNED_DAMPING,
} from '../classic/dead-reckoning.js';
import { SPAN_STEPS } from '../classic/logged-velocity.js';
import type { RowFormat } from '../history/row-format.js';
import type { SamplePoint } from '../history/track.js';
import { trueMove } from '../history/truth.js';
import { writeScenes } from '../scenes.js';
import { findVelocity } from './find-velocity.js';

/** The indexes of the horizons to tune at: a tenth, a fifth and a half of a second, in a game of 60 ticks a second. */
const TUNED_HORIZONS = [4, 6, 10];
const GAINS = [0.5, 0.65, 0.8, 0.9, 0.95, 1, 1.05];
/** The half-lives to try, as multiples of the shortest of those horizons. */
const HALF_LIVES = [0.25, 0.5, 0.75, 1, 1.5, 2, 3, 4, 6, 8, 16, 32, 128, 1024];
/** Linear keeps the shorter window, as a game's own would, unless a longer one is better by more than this factor. */
const LINEAR_SLACK = 1.02;
/** This many of the shortest lags are tried as velocity windows. Quadratic also tries the longer ones. */
const SHORT_LAGS = 7;

/** The distance between a true move and a predicted one, which `moveOn` gives axis by axis. */
export function distanceToTruth(truth: Float64Array, moveOn: (axis: number) => number): number {
  let squared = 0;
  for (let axis = 0; axis < truth.length; axis++) squared += (moveOn(axis) - truth[axis]!) ** 2;
  return Math.sqrt(squared);
}

/**
 * Returns a function that measures a method's mean error at each of the gaps. Outliers such as teleports are left out.
 */
export function classicErrors(
  format: RowFormat,
  samplePoints: SamplePoint[],
  gaps: number[],
): (method: ClassicMethod, tuning: ClassicTuning) => number[] {
  const scenes = writeScenes(format, samplePoints);
  const cases = gaps.map((gap) =>
    samplePoints.flatMap((samplePoint, scene) => {
      const truth = new Float64Array(format.axes.length);
      return trueMove(format, samplePoint, gap, truth) ? { scene, truth } : [];
    }),
  );
  const moves = new Map<string, ClassicMove>();
  return (method, tuning) => {
    // One `DeadReckoning` serves all methods that use the same window, with any damping, so it is cached by the window.
    const { velocityTicks } = method === 'linear' || method === 'quadratic' ? tuning[method] : tuning.damped;
    const window = { velocityTicks };
    const sameWindows = {
      ...tuning,
      linear: window,
      quadratic: window,
      damped: { ...tuning.damped, ...window },
    };
    const key = JSON.stringify([velocityTicks, tuning.velocity?.sources]);
    const move = moves.get(key) ?? new DeadReckoning(format, sameWindows).forScenes(scenes);
    moves.set(key, move);
    return gaps.map((gap, at) => {
      const errors = cases[at]!.map(({ scene, truth }) =>
        distanceToTruth(truth, (axis) => move(method, scene, axis, gap, tuning)),
      );
      return mean(inliers(errors));
    });
  };
}

/** Tunes the classic methods by coordinate descent: a grid search over one setting at a time. */
class Tuner {
  readonly halfLives: number[];
  private readonly gaps: number[];
  private readonly errorsOf: ReturnType<typeof classicErrors>;

  constructor(
    format: RowFormat,
    samplePoints: SamplePoint[],
    public tuning: ClassicTuning,
  ) {
    this.gaps = TUNED_HORIZONS.map((horizon) => format.timing.horizons[horizon]!);
    this.halfLives = HALF_LIVES.map((count) => count * this.gaps[0]!);
    this.errorsOf = classicErrors(format, samplePoints, this.gaps);
  }

  tune<Part extends keyof ClassicTuning>(
    part: Part,
    setting: keyof NonNullable<ClassicTuning[Part]>,
    values: number[],
  ): void {
    const trials = values.map((value) => {
      const candidate = { ...this.tuning, [part]: { ...this.tuning[part], [setting]: value } };
      const errors = this.errorsOf(part === 'velocity' ? 'dampedVelocity' : part, candidate);
      return { candidate, error: sum(errors.map((error, at) => error / this.gaps[at]!)) };
    });
    const acceptableError =
      Math.min(...trials.map(({ error }) => error)) * (part === 'linear' ? LINEAR_SLACK : 1);
    this.tuning = (trials.find(({ error }) => error <= acceptableError) ?? trials[0]!).candidate;
  }
}

/** Adds to the tuning any velocity that the game logs, with its best damping. */
export function withLoggedVelocity(
  format: RowFormat,
  samplePoints: SamplePoint[],
  tuning: ClassicTuning,
): ClassicTuning {
  const sources = findVelocity(format, writeScenes(format, samplePoints, { windowRows: SPAN_STEPS + 1 }));
  if (sources.length === 0) return tuning;
  const tuner = new Tuner(format, samplePoints, { ...tuning, velocity: { sources, ...UNTUNED_DAMPING } });
  tuner.tune('velocity', 'halfLifeTicks', tuner.halfLives);
  tuner.tune('velocity', 'gain', GAINS);
  tuner.tune('velocity', 'halfLifeTicks', tuner.halfLives);
  return tuner.tuning;
}

export function tuneClassic(format: RowFormat, samplePoints: SamplePoint[]): ClassicTuning {
  const { lags } = format.timing;
  const windows = [...new Set([1, ...lags.slice(0, SHORT_LAGS)])];
  const tuner = new Tuner(format, samplePoints, UNTUNED);
  tuner.tune('linear', 'velocityTicks', windows);
  tuner.tune('quadratic', 'velocityTicks', [...windows, ...lags.slice(SHORT_LAGS)]);
  tuner.tune('damped', 'halfLifeTicks', tuner.halfLives);
  tuner.tune('damped', 'velocityTicks', windows);
  tuner.tune('damped', 'gain', GAINS);
  tuner.tune('damped', 'halfLifeTicks', tuner.halfLives);
  return withLoggedVelocity(format, samplePoints, tuner.tuning);
}
