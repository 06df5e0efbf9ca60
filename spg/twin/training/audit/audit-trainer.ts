import { createRandom, type Random } from '../../../../netcode/random.js';
import type { AiName } from '../../../game/columns.js';
import { sum } from '../../../statistics.js';
import { GIVEN_OWNERS, withGivenColumns } from '../../audit/given-columns.js';
import { FeatureExtractor } from '../../features/extractor.js';
import { RowFormat } from '../../history/row-format.js';
import { storedColumnHead } from '../../layers/column-network.js';
import type { Weights } from '../../layers/create-predictors.js';
import { Network } from '../../layers/network.js';
import {
  auditCopyOf,
  type AuditNetworkInfo,
  type NetworkName,
  storedShape,
  type TwinManifest,
} from '../../model-files/manifest.js';
import { storedMotionHead } from '../../pe-ai/predict-motion.js';
import { writeScenes } from '../../scenes.js';
import { BATCH_SIZE, inBatches, type TrainingBatch } from '../batch.js';
import type { DataSplit } from '../data/split.js';
import { Learner } from '../learner.js';
import type { Objective } from '../tasks/task.js';
import { type Step, StepSampler } from './step-sampler.js';
import { stepColumnObjective, stepMotionObjective, stepRadiusFactor } from './step-tasks.js';

/** Everything that fine-tuning for audits needs. It is plain data, so it can go to a thread. */
export interface AuditJob {
  manifest: TwinManifest;
  /** The forecast networks. A network whose audit copy is here too goes on from that. */
  weights: Weights;
  dataset: DataSplit;
  networks: NetworkName[];
  /** How many held-out steps choose the weights and calibrate the radius. */
  heldOutSteps: number;
}

export interface AuditNetwork {
  info: AuditNetworkInfo;
  weights: Float32Array;
}

/** The learning rate, as a share of the forecast's. An earlier model's copy has less to learn, and little play to do it on. */
const RATE_FACTOR = { fromForecast: 0.5, fromEarlierCopy: 0.15 };
const RANDOM_STREAM = { training: 5, validation: 6 };

/** Fine-tunes copies of some forecast networks for audits, on the same steps, in one thread. */
export class AuditTrainer {
  private readonly extractor: FeatureExtractor;
  private readonly training: StepSampler;
  private readonly random: Random;
  private readonly learners: Learner[];
  private readonly heldOut: Step[][];
  /** For each batch of held-out steps, the batch of each learner. */
  private readonly validation: TrainingBatch[][];

  constructor(private readonly job: AuditJob) {
    const { manifest, weights, dataset, networks } = job;
    const { seed } = manifest.training;
    const format = new RowFormat(manifest.layout, manifest.outline);
    this.extractor = new FeatureExtractor(format, manifest.features);
    const owned = format.columns.filter(
      ({ owner, kind }) => kind !== 'position' && networks.includes(owner!),
    );
    this.training = new StepSampler(format, dataset.training, owned);
    this.random = createRandom(seed, RANDOM_STREAM.training);
    this.learners = networks.map((name) => {
      const earlier = weights[auditCopyOf(name)];
      const rateFactor = earlier ? RATE_FACTOR.fromEarlierCopy : RATE_FACTOR.fromForecast;
      return new Learner(name, this.createObjective(name), earlier ?? weights[name]!, { rateFactor });
    });
    const heldOut = new StepSampler(format, dataset.validation, owned);
    this.heldOut = inBatches(heldOut.draw(job.heldOutSteps, createRandom(seed, RANDOM_STREAM.validation)));
    this.validation = this.heldOut.map((steps) => this.createBatches(steps));
  }

  train(steps: number): void {
    for (let step = 0; step < steps && this.learners.length > 0; step++) {
      const drawn = this.training.draw(BATCH_SIZE, this.random);
      if (drawn.length === 0) continue;
      this.createBatches(drawn, this.random).forEach((batch, at) => this.learners[at]!.step(batch));
    }
  }

  validate(): number[] {
    return this.learners.map((learner, at) => learner.validate(this.validation.map((each) => each[at]!)));
  }

  /** Returns the networks that do better on the held-out steps than the forecast does with nothing given. */
  finish(): AuditNetwork[] {
    const { extractor, heldOut } = this;
    const errors = this.validate();
    const plain = heldOut.map((steps) => ({
      samplePoints: steps,
      features: extractor.extract(writeScenes(extractor.format, steps)),
      gaps: steps.map(({ gap }) => gap),
    }));
    const totalWeight = sum(heldOut.flat().map(({ weight }) => weight));
    return this.learners.flatMap((learner, at) => {
      const { name: network, best: weights } = learner;
      const error = errors[at]! / totalWeight;
      const forecastError = learner.errorWith(this.job.weights[network]!, plain) / totalWeight;
      if (!(error < forecastError)) return [];
      const radiusFactor = network === 'motion' ? this.calibrateRadius(learner, at) : undefined;
      return { info: { network, error, forecastError, radiusFactor }, weights };
    });
  }

  private calibrateRadius({ task, best }: Learner, at: number): number {
    const network = new Network(task.shape, best);
    const answers = this.validation.map((each) => ({
      batch: each[at]!,
      outputs: network.run(each[at]!.features),
    }));
    network.dispose();
    return stepRadiusFactor(this.extractor, storedMotionHead(this.job.manifest, this.extractor), answers);
  }

  /** A batch for each learner. Those that are given the same columns share one. */
  private createBatches(steps: Step[], random?: Random): TrainingBatch[] {
    const { extractor } = this;
    const scenes = writeScenes(extractor.format, steps, { isAudit: true });
    const gaps = steps.map(({ gap }) => gap);
    const batches = new Map<AiName[], TrainingBatch>();
    return this.learners.map(({ name }) => {
      const owners = GIVEN_OWNERS[name]!;
      if (!batches.has(owners)) {
        const features = extractor.extract(withGivenColumns(extractor.format, scenes, owners), random);
        batches.set(owners, { samplePoints: steps, features, gaps });
      }
      return batches.get(owners)!;
    });
  }

  private createObjective(name: NetworkName): Objective {
    const { extractor } = this;
    const { manifest } = this.job;
    const shape = storedShape(manifest, name)!;
    if (name === 'motion')
      return stepMotionObjective(extractor, shape, storedMotionHead(manifest, extractor));
    const { columns } = manifest.columns.find(({ owner }) => owner === name)!;
    return stepColumnObjective(extractor, shape, storedColumnHead(extractor.format, columns));
  }
}
