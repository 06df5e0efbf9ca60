import { sum } from '../../statistics.js';
import { Network } from '../layers/network.js';
import type { NetworkName } from '../model-files/manifest.js';
import type { TrainingBatch } from './batch.js';
import { Optimizer } from './optimizer.js';
import type { Objective } from './tasks/task.js';

/** The learning rate is this divided by the square root of the width of the hidden layers. */
const LEARNING_RATE = 0.04;
const WARM_UP_STEPS = 20;
/**
 * Polynomial-decay averaging of the weights. With a power of n, the average mostly reflects the last nth of the steps.
 */
const AVERAGING_POWER = 8;
const STEPS_BETWEEN_AVERAGES = 4;

/** One network in training, with its optimizer and its best weights so far. */
export class Learner<Task extends Objective = Objective> {
  /** A running average of the weights, which is what is validated and saved. */
  private readonly average: Float32Array;
  private readonly weights: Float32Array;
  private readonly optimizer: Optimizer;
  private readonly rate: number;
  private steps = 0;
  best: Float32Array;

  constructor(
    readonly name: NetworkName,
    readonly task: Task,
    start: Float32Array,
    { rateFactor = 1, OptimizerClass = Optimizer } = {},
  ) {
    this.rate = rateFactor * (LEARNING_RATE / Math.sqrt(task.shape.widths[1]!));
    this.weights = start.slice();
    this.average = this.weights.slice();
    this.best = this.weights.slice();
    this.optimizer = new OptimizerClass(task.shape, this.weights);
  }

  /**
   * The learning rate depends only on the step, and weight averaging takes the place of a decay to zero. So training
   * need not know when it will end: the clock can stop it at any step, and that number of steps gives the same weights
   * again.
   */
  step(batch: TrainingBatch): void {
    const { weights, average, task, rate } = this;
    const step = ++this.steps;
    this.optimizer.step(task, batch, rate * Math.min(1, step / WARM_UP_STEPS));
    if (step % STEPS_BETWEEN_AVERAGES !== 0) return;
    const share = (AVERAGING_POWER + 1) / (AVERAGING_POWER + step / STEPS_BETWEEN_AVERAGES);
    for (let at = 0; at < weights.length; at++) average[at]! += share * (weights[at]! - average[at]!);
  }

  /**
   * Saves the average if it beats the best weights so far, which at first are those it started from. Returns the least
   * error.
   */
  validate(batches: TrainingBatch[]): number {
    const bestError = this.errorWith(this.best, batches);
    const averageError = this.errorWith(this.average, batches);
    if (averageError < bestError) this.best = this.average.slice();
    return Math.min(bestError, averageError);
  }

  errorWith(weights: Float32Array, batches: TrainingBatch[]): number {
    const network = new Network(this.task.shape, weights);
    const errors = batches.map((batch) => this.task.error(batch, network.run(batch.features, batch.gaps)));
    network.dispose();
    return sum(errors);
  }
}
