import { createRandom, type Random } from '../../../netcode/random.js';
import type { Layout } from '../../game/layout.generated.js';
import { sum } from '../../statistics.js';
import type { ClassicTuning } from '../classic/dead-reckoning.js';
import { FeatureExtractor } from '../features/extractor.js';
import type { FeatureSet } from '../features/model-features.js';
import { RowFormat } from '../history/row-format.js';
import type { SamplePoint } from '../history/track.js';
import type { PlannedNetwork } from '../layers/ai-networks.js';
import type { Weights } from '../layers/create-predictors.js';
import { Network } from '../layers/network.js';
import type { NetworkName } from '../model-files/manifest.js';
import { BATCH_SIZE, createBatch, inBatches, type TrainingBatch } from './batch.js';
import type { Dataset } from './data/dataset.js';
import { RowSampler } from './data/row-sampler.js';
import { Learner } from './learner.js';
import { initialWeights, Optimizer } from './optimizer.js';
import { columnTask } from './tasks/column-task.js';
import { driftTask } from './tasks/drift-task.js';
import { motionTask } from './tasks/motion-task.js';
import type { Task, TrainedParts } from './tasks/task.js';

/** Everything that a trainer needs. It is plain data, so it can go to a thread. */
export interface TrainingJob {
  layout: Layout;
  dataset: Dataset;
  features: FeatureSet;
  tuning: ClassicTuning;
  networks: PlannedNetwork[];
  seed: number;
  /** The model to go on from, with its weights moved to fit `networks`. Its outputs keep their units. */
  earlier?: { manifest: TrainedParts; weights: Weights };
}

/** A batch that can go to another thread, with each sample point as its index among the training rows. */
export type PortableBatch = Omit<TrainingBatch, 'samplePoints'> & { indexes: number[] };

export interface TrainedNetwork {
  name: NetworkName;
  weights: Float32Array;
  parts: TrainedParts;
}

/**
 * After `fullSteps`, each column network trains on only one batch in `every`, so that their thread keeps up with
 * motion's.
 */
const COLUMN_SCHEDULE = { fullSteps: 400, every: 3 };
/** How many sample points a task measures the units of its outputs on. */
const MEASURED_SAMPLE_POINTS = 4000;
/** Trained weights take smaller steps, so that they keep what a little new play does not show. */
const WARM_RATE_FACTOR = 0.25;

function createTask(
  extractor: FeatureExtractor,
  { name, shape }: PlannedNetwork,
  samplePoints: SamplePoint[],
  { tuning, earlier }: TrainingJob,
): Task {
  if (name === 'motion') return motionTask(extractor, shape, samplePoints, tuning, earlier?.manifest);
  if (name === 'drift') return driftTask(extractor, shape, samplePoints, earlier?.manifest);
  return columnTask(extractor, shape, samplePoints, name, earlier?.manifest);
}

/** Trains several networks on the same batches, in one thread. Adding noise to the features measured no better. */
export class Trainer {
  private readonly extractor: FeatureExtractor;
  private readonly training: RowSampler;
  private readonly heldOut: RowSampler;
  private readonly random: Random;
  private readonly learners: Learner<Task>[];
  private validation: TrainingBatch[] = [];
  private steps = 0;

  /** A benchmark passes another optimizer, to compare it with ours. */
  constructor(job: TrainingJob, OptimizerClass = Optimizer) {
    const { layout, dataset, features, networks, seed, earlier } = job;
    this.extractor = new FeatureExtractor(new RowFormat(layout, dataset.profile), features);
    this.training = new RowSampler(dataset.training);
    this.heldOut = new RowSampler(dataset.validation);
    this.random = createRandom(seed, 3);
    const samplePoints = this.training.evenSample(MEASURED_SAMPLE_POINTS);
    this.learners = networks.map((network) => {
      const task = createTask(this.extractor, network, samplePoints, job);
      const start = earlier?.weights[network.name];
      const options = { rateFactor: start ? WARM_RATE_FACTOR : 1, OptimizerClass };
      return new Learner(network.name, task, start ?? initialWeights(network.shape, this.random), options);
    });
  }

  /** Draws batches and trains on them. It returns them, so that another trainer of the same job can use them too. */
  train(steps: number): PortableBatch[] {
    const batches: PortableBatch[] = [];
    for (let step = 0; step < steps; step++) {
      const indexes = this.training.randomIndexes(BATCH_SIZE, this.random);
      const batch = createBatch(this.extractor, this.samplePointsAt(indexes), this.random);
      this.step(batch);
      batches.push({ indexes, features: batch.features, gaps: batch.gaps });
    }
    return batches;
  }

  /** Trains on batches that another trainer has drawn. */
  trainOn(batches: PortableBatch[]): void {
    for (const { indexes, features, gaps } of batches)
      this.step({ samplePoints: this.samplePointsAt(indexes), features, gaps });
  }

  /** Validates on `count` held-out sample points, and returns each network's least error so far. */
  validate(count: number): number[] {
    const samplePoints = this.heldOut.evenSample(count);
    if (samplePoints.length !== sum(this.validation.map(({ features }) => features.rows)))
      this.validation = inBatches(samplePoints).map((points) => createBatch(this.extractor, points));
    return this.learners.map((learner) => learner.validate(this.validation));
  }

  /** Returns each network's best weights, with its manifest entries measured on `count` held-out sample points. */
  finish(count: number): TrainedNetwork[] {
    const heldOut = this.heldOut.evenSample(count);
    return this.learners.map(({ name, task, best: weights }) => {
      const network = new Network(task.shape, weights);
      const parts = task.evaluate(network, heldOut);
      network.dispose();
      return { name, weights, parts };
    });
  }

  private step(batch: TrainingBatch): void {
    const step = ++this.steps;
    for (const [at, learner] of this.learners.entries()) {
      const isColumnNetwork = learner.task.shape.longestGap !== undefined;
      const isItsTurn = step <= COLUMN_SCHEDULE.fullSteps || (step + at) % COLUMN_SCHEDULE.every === 0;
      if (!isColumnNetwork || isItsTurn) learner.step(batch);
    }
  }

  private samplePointsAt(indexes: number[]): SamplePoint[] {
    return indexes.map((index) => this.training.at(index));
  }
}
