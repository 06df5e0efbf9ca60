import { setImmediate } from 'node:timers/promises';
import * as tf from '@tensorflow/tfjs-core';
import type { LayersModel } from '@tensorflow/tfjs-layers';
import { createRandom, type Random } from '../../netcode/random.js';
import type { Episode, Split } from './episodes.js';
import { createNetwork } from './network.js';
import type { Task } from './task.js';

export const BATCH_SIZE = 256;
const MAX_VALIDATION_SAMPLES = 16_384;
const VALIDATIONS = 8;
const WARM_UP_SHARE = 0.03;
const STEPS_BETWEEN_BREATHS = 16;
/** Even a few seconds of play get this many steps, if there is time for them. */
const FEWEST_STEPS = 300;

/** The samples of some episodes, as pairs of an episode's index and a tick. */
export class Samples {
  private readonly pairs: Uint32Array;

  constructor(
    private readonly task: Task,
    private readonly episodes: Episode[],
  ) {
    const pairs = new Uint32Array(2 * episodes.reduce((sum, { ticks }) => sum + ticks, 0));
    let length = 0;
    episodes.forEach((episode, index) => {
      for (let tick = 0; tick < episode.ticks; tick++) {
        if (!task.isSample(episode, tick)) continue;
        pairs[length++] = index;
        pairs[length++] = tick;
      }
    });
    this.pairs = pairs.subarray(0, length);
  }

  get count(): number {
    return this.pairs.length / 2;
  }

  /** `pick` gives each row's place among the samples, from 0 to 1. */
  batch(
    rows: number,
    pick: (row: number) => number,
    random?: Random,
  ): [features: tf.Tensor2D, targets: tf.Tensor2D] {
    const { task, pairs } = this;
    const batch = {
      features: new Float32Array(rows * task.featureCount),
      targets: new Float32Array(rows * task.targetCount),
    };
    for (let row = 0; row < rows; row++) {
      const at = 2 * Math.floor(pick(row) * this.count);
      task.fill(this.episodes[pairs[at]!]!, pairs[at + 1]!, batch, row, random);
    }
    return [
      tf.tensor2d(batch.features, [rows, task.featureCount]),
      tf.tensor2d(batch.targets, [rows, task.targetCount]),
    ];
  }
}

export interface FitOptions {
  seed: number;
  /** The plan. On a machine that keeps up with it, the clock plays no part, and the seed alone decides the result. */
  maxSteps: number;
  /** How much of the time allowed has gone, from 0 to 1. */
  timeShare(): number;
  onProgress(share: number): void;
}

export interface Fit {
  network: LayersModel;
  samples: number;
  steps: number;
  /** Whether the clock played no part. */
  isWhole: boolean;
  /** On the validation data. */
  learnedError: number;
  classicError: number;
}

/** Adam keeps its rate in a field that its type hides. */
function setRate(optimizer: tf.Optimizer, learningRate: number): void {
  Object.assign(optimizer, { learningRate });
}

function step(
  task: Task,
  network: LayersModel,
  optimizer: tf.Optimizer,
  samples: Samples,
  random: Random,
): void {
  const variables = network.trainableWeights.map((weight) => weight.read() as tf.Variable);
  tf.tidy(() => {
    const [features, targets] = samples.batch(BATCH_SIZE, random, random);
    optimizer.minimize(() => task.loss(network.apply(features) as tf.Tensor2D, targets), false, variables);
  });
}

/**
 * Trains one network, and keeps the weights that did best on validation. The first candidate is the untrained
 * network, which is the classic method, so a model that learns nothing useful does no harm.
 */
export async function fit(
  task: Task,
  { training, validation }: Split<Samples>,
  options: FitOptions,
): Promise<Fit> {
  const network = createNetwork(task, options.seed);
  const optimizer = tf.train.adam(task.learningRate, 0.9, 0.99);
  const random = createRandom(options.seed, 1);
  const rows = Math.min(validation.count, MAX_VALIDATION_SAMPLES);
  const [features, targets] = validation.batch(rows, (row) => (row + 0.5) / rows);
  const validate = (): number =>
    tf.tidy(() => task.error(network.apply(features) as tf.Tensor2D, targets).dataSync()[0]!);
  const copyWeights = (): tf.Tensor[] => network.getWeights().map((weight) => tf.clone(weight));

  const classicError = validate();
  let best = { error: classicError, weights: copyWeights() };
  const planned = Math.min(
    options.maxSteps,
    Math.max(FEWEST_STEPS, Math.ceil((task.maxEpochs * training.count) / BATCH_SIZE)),
  );
  let steps = 0;
  let isWhole = true;
  for (let share = 0, validations = 0; share < 1;) {
    setRate(optimizer, task.learningRate * Math.min((share + 1 / planned) / WARM_UP_SHARE, 1 - share));
    step(task, network, optimizer, training, random);
    // On a slow machine the clock takes over, but only in the second half, so that a slow start changes nothing.
    share = Math.min(1, Math.max(++steps / planned, 2 * options.timeShare() - 1));
    isWhole &&= share === steps / planned;
    if (Math.floor(share * VALIDATIONS) > validations) {
      validations = Math.floor(share * VALIDATIONS);
      const error = validate();
      if (error < best.error) {
        tf.dispose(best.weights);
        best = { error, weights: copyWeights() };
      }
    }
    if (steps % STEPS_BETWEEN_BREATHS !== 0) continue;
    options.onProgress(share);
    await setImmediate();
  }
  network.setWeights(best.weights);
  tf.dispose([features, targets, ...best.weights]);
  optimizer.dispose();
  return { network, samples: training.count, steps, isWhole, learnedError: best.error, classicError };
}
