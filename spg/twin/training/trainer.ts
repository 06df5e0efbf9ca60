import { createRandom, type Random } from '../../../netcode/random.js';
import type { Layout } from '../../game/layout.generated.js';
import { sum } from '../../statistics.js';
import type { ClassicTuning } from '../classic/dead-reckoning.js';
import { FeatureExtractor, type FeatureSet } from '../features/extractor.js';
import { RowFormat } from '../history/row-format.js';
import type { SamplePoint } from '../history/track.js';
import type { NetworkName } from '../model/manifest.js';
import { Network } from '../network/network.js';
import { BATCH_SIZE, createBatch, inBatches, type TrainingBatch } from './batch.js';
import type { Dataset } from './data/dataset.js';
import { RowSampler } from './data/row-sampler.js';
import { initialWeights, Optimizer } from './optimizer.js';
import type { PlannedNetwork } from './plan.js';
import { columnTask } from './tasks/column-task.js';
import { driftTask } from './tasks/drift-task.js';
import { motionTask } from './tasks/motion-task.js';
import type { Task, TrainedParts } from './tasks/task.js';

/** It is plain data, so it can go to a thread. */
export interface TrainingJob {
  layout: Layout;
  dataset: Dataset;
  features: FeatureSet;
  tuning: ClassicTuning;
  networks: PlannedNetwork[];
  seed: number;
}

/** Examples as plain data, with each spot as its place among the training rows. */
export type DrawnBatch = Omit<TrainingBatch, 'samplePoints'> & { places: number[] };

export interface TrainedNetwork {
  name: NetworkName;
  weights: Float32Array;
  parts: TrainedParts;
}

/** Over the root of the layers' width. */
const LEARNING_RATE = 0.04;
const WARM_UP_STEPS = 20;
/** The average leans on about the last so-manieth of the steps. */
const AVERAGING_POWER = 8;
const STEPS_BETWEEN_AVERAGES = 4;
/** After their first steps, the networks for columns take turns, so that their thread keeps up with that of motion. */
const COLUMNS = { fullSteps: 400, every: 3 };
const MEASURED_SAMPLE_POINTS = 4000;

/** One network in training. */
class Learner {
  /** The average of the weights so far is what is validated and kept. */
  private readonly average: Float32Array;
  private readonly weights: Float32Array;
  private readonly optimizer: Optimizer;
  private steps = 0;
  best: Float32Array;

  constructor(
    readonly name: NetworkName,
    readonly task: Task,
    random: Random,
    OptimizerClass: typeof Optimizer,
  ) {
    this.weights = initialWeights(task.shape, random);
    [this.average, this.best] = [this.weights.slice(), this.weights.slice()];
    this.optimizer = new OptimizerClass(task.shape, this.weights);
  }

  /**
   * The rate goes by the step alone, and averaging takes the place of a rate that falls to zero. So training need not
   * know its end: the clock can stop it at any step, and that number of steps gives the same weights again.
   */
  step(examples: TrainingBatch): void {
    const { weights, average, task } = this;
    const step = ++this.steps;
    const rate = LEARNING_RATE / Math.sqrt(task.shape.widths[1]!);
    this.optimizer.step(task, examples, rate * Math.min(1, step / WARM_UP_STEPS));
    if (step % STEPS_BETWEEN_AVERAGES !== 0) return;
    const share = (AVERAGING_POWER + 1) / (AVERAGING_POWER + step / STEPS_BETWEEN_AVERAGES);
    for (let at = 0; at < weights.length; at++) average[at]! += share * (weights[at]! - average[at]!);
  }

  /** Keeps the average if it does better than the best so far, which at first is the classic method. */
  validate(batches: TrainingBatch[]): number {
    const [best, latest] = [this.best, this.average].map((weights) => {
      const network = new Network(this.task.shape, weights);
      const errors = batches.map((examples) =>
        this.task.error(examples, network.run(examples.batch, examples.gaps)),
      );
      network.dispose();
      return sum(errors);
    }) as [number, number];
    if (latest < best) this.best = this.average.slice();
    return Math.min(best, latest);
  }
}

/** Trains some networks on the same samples, in one thread. */
export class Trainer {
  private readonly features: FeatureExtractor;
  private readonly training: RowSampler;
  private readonly heldOut: RowSampler;
  private readonly random: Random;
  private readonly learners: Learner[];
  private validation: TrainingBatch[] = [];
  private steps = 0;

  /** A benchmark passes another optimizer, to compare it with ours. */
  constructor(
    { layout, dataset, features, tuning, networks, seed }: TrainingJob,
    OptimizerClass = Optimizer,
  ) {
    this.features = new FeatureExtractor(new RowFormat(layout, dataset.profile), features);
    this.training = new RowSampler(dataset.training);
    this.heldOut = new RowSampler(dataset.validation);
    this.random = createRandom(seed, 3);
    const samplePoints = this.training.evenSample(MEASURED_SAMPLE_POINTS);
    this.learners = networks.map(
      (network) =>
        new Learner(network.name, this.taskOf(network, samplePoints, tuning), this.random, OptimizerClass),
    );
  }

  /** Gives the batches that it drew, which another trainer of the same job may then learn from. */
  train(steps: number): DrawnBatch[] {
    return Array.from({ length: steps }, () => {
      const places = this.training.randomIndexes(BATCH_SIZE, this.random);
      const { batch, gaps } = createBatch(
        this.features,
        places.map((place) => this.training.at(place)),
        this.random,
      );
      this.learn([{ places, batch, gaps }]);
      return { places, batch, gaps };
    });
  }

  learn(drawn: DrawnBatch[]): void {
    for (const { places, batch, gaps } of drawn) {
      const examples = { samplePoints: places.map((place) => this.training.at(place)), batch, gaps };
      this.steps++;
      for (const [at, learner] of this.learners.entries()) {
        const rests =
          learner.task.shape.longestGap &&
          this.steps > COLUMNS.fullSteps &&
          (this.steps + at) % COLUMNS.every !== 0;
        if (!rests) learner.step(examples);
      }
    }
  }

  /** Gives each network's least error so far, on so many held-out sample points. */
  validate(count: number): number[] {
    const samplePoints = this.heldOut.evenSample(count);
    if (samplePoints.length !== sum(this.validation.map(({ batch }) => batch.rows)))
      this.validation = inBatches(samplePoints).map((some) => createBatch(this.features, some));
    return this.learners.map((learner) => learner.validate(this.validation));
  }

  /** The best weights, measured on so many held-out sample points. */
  finish(samplePoints: number): TrainedNetwork[] {
    const heldOut = this.heldOut.evenSample(samplePoints);
    return this.learners.map(({ name, task, best: weights }) => {
      const network = new Network(task.shape, weights);
      const parts = task.describe(network, heldOut);
      network.dispose();
      return { name, weights, parts };
    });
  }

  private taskOf({ name, shape }: PlannedNetwork, samplePoints: SamplePoint[], tuning: ClassicTuning): Task {
    if (name === 'motion') return motionTask(this.features, shape, samplePoints, tuning);
    if (name === 'drift') return driftTask(this.features, shape, samplePoints);
    return columnTask(this.features, shape, samplePoints, name);
  }
}
