import { setImmediate } from 'node:timers/promises';
import { createRandom, type Random } from '../../../netcode/random.js';
import { Network } from '../network.js';
import type { Spot } from '../track.js';
import { Descent, firstWeights } from './descent.js';
import type { Samples } from './samples.js';
import type { Task } from './task.js';

export const BATCH_SIZE = 256;
const VALIDATIONS = 12;
/** After this many validations in a row with no network doing better, training winds down. */
const PATIENCE = 3;
/** Of the plan. Weights settle only as the rate falls, so even an early stop ends with that. */
const WIND_DOWN_SHARE = 0.08;
const WARM_UP_SHARE = 0.03;
const STEPS_BETWEEN_BREATHS = 4;

export interface Pace {
  /** How much of the time allowed has gone, from 0 to 1. */
  timeShare: () => number;
  onProgress: (share: number) => void;
}

export interface Course<Material> {
  /** They are all trained on the same samples, so that features are worked out once. */
  tasks: Task<Material>[];
  /** Training passes `random`, to vary its samples. */
  prepare(spots: Spot[], random?: Random): Material;
  training: Samples;
  validation: Spot[];
  /** The plan. On a machine that keeps up with it, the clock plays no part, and the seed alone decides the result. */
  samples: number;
  seed: number;
}

export interface Fit {
  /** For each task, the weights that did best on validation, and how they did. */
  best: { weights: Float32Array; error: number }[];
  steps: number;
  end: 'planned' | 'converged' | 'clock';
}

export function inBatches<T>(items: T[]): T[][] {
  const size = 4 * BATCH_SIZE;
  return Array.from({ length: Math.ceil(items.length / size) }, (_, at) =>
    items.slice(at * size, (at + 1) * size),
  );
}

/** Trains some networks. The first candidate is the untrained one, which is the classic method. */
export async function fit<Material>(course: Course<Material>, pace: Pace): Promise<Fit> {
  const random = createRandom(course.seed, 3);
  const exam = inBatches(course.validation).map((spots) => course.prepare(spots));
  const pupils = course.tasks.map((task) => {
    const weights = firstWeights(task.shape, random);
    const lessons = exam.map((material) => task.lesson(material));
    return {
      task,
      weights,
      lessons,
      descent: new Descent(task.shape, weights),
      best: { weights, error: Infinity },
    };
  });
  const isBetter = (pupil: (typeof pupils)[number]): boolean => {
    const network = new Network(pupil.task.shape, pupil.weights);
    const error = pupil.lessons.reduce((sum, lesson) => sum + lesson.error(network.run(lesson.batch)), 0);
    network.dispose();
    if (!(error < pupil.best.error)) return false;
    pupil.best = { weights: pupil.weights.slice(), error };
    return true;
  };
  pupils.forEach(isBetter);

  const planned = Math.max(1, Math.round(course.samples / BATCH_SIZE));
  let end: Fit['end'] = 'planned';
  let steps = 0;
  for (let share = 0, stride = 1 / planned, validations = 0, failures = 0; share < 1;) {
    const material = course.prepare(course.training.drawn(BATCH_SIZE, random), random);
    for (const { task, descent } of pupils)
      descent.step(task.lesson(material), task.rate * Math.min((share + stride) / WARM_UP_SHARE, 1 - share));
    steps++;
    share += stride * (1 + 1e-9);
    // On a slow machine the clock takes over, but only in the second half, so that a slow start changes nothing.
    const byClock = Math.min(1, 2 * pace.timeShare() - 1);
    if (byClock > share) [share, end] = [byClock, 'clock'];
    if (Math.floor(share * VALIDATIONS) > validations) {
      validations = Math.floor(share * VALIDATIONS);
      failures = pupils.filter(isBetter).length > 0 ? 0 : failures + 1;
      const windDown = (1 - share) / (WIND_DOWN_SHARE * planned);
      if (failures === PATIENCE && end === 'planned' && windDown > stride)
        [stride, end] = [windDown, 'converged'];
    }
    if (steps % STEPS_BETWEEN_BREATHS !== 0) continue;
    pace.onProgress(Math.min(1, share));
    await setImmediate();
  }
  return { best: pupils.map(({ best }) => best), steps, end };
}
