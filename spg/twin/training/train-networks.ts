// The training loop. The clock decides only the number of steps. Everything else follows from the data, the seed and
// that number, so the same number gives the same model again.
import type { Layout } from '../../game/layout.generated.js';
import { clamp } from '../../game/layout.js';
import { UNTUNED } from '../classic/dead-reckoning.js';
import { RowFormat } from '../history/row-format.js';
import type { Weights } from '../layers/create-predictors.js';
import { computeFingerprints } from '../model-files/fingerprints.js';
import { MANIFEST_VERSION, type TwinManifest } from '../model-files/manifest.js';
import { planNetworks } from '../networks-by-aim.js';
import { WINDOW_ROWS } from '../timing.js';
import { trainAuditNetworks } from './audit/train-audit-networks.js';
import { BATCH_SIZE } from './batch.js';
import type { Dataset } from './data/dataset.js';
import { RowSampler } from './data/row-sampler.js';
import { measureFeatures } from './feature-set.js';
import { localTrainer, threadTrainer, type TrainerHandle, type Trainers } from './threads.js';
import type { PortableBatch, TrainedNetwork, TrainingJob } from './trainer.js';
import { tuneClassic } from './tune-classic.js';
import { candidateViews } from './views/candidate-views.js';
import type { EarlierModel } from './warm-start/earlier-model.js';
import { planWarmStart } from './warm-start/warm-start.js';

interface TrainingSchedule {
  /** Training stops after this many samples, rounded up to whole batches. */
  maxSamples: number;
  /**
   * The share of the allowed time that is used, counting the work that must still follow. Training stops when it
   * reaches 1.
   */
  timeShare(samples: number, sampleMs: number): number;
  onProgress(share: number): void;
  nowMs(): number;
}

interface NetworkOptions {
  seed: number;
  backend: string;
  /** Whether to fine-tune copies of the networks for audits. The forecast networks are the same either way. */
  isForAudits: boolean;
  /** The model to go on from. The dataset must have its profile, extended. */
  from?: EarlierModel;
  signal?: AbortSignal;
}

export interface TrainedTwin {
  manifest: TwinManifest;
  weights: Weights;
}

/** The two threads wait for each other after this many steps. */
const STEPS_PER_ROUND = 8;
/** Each candidate view is trained for this many steps before one is chosen. */
const TRIAL_STEPS = 48;
/** Validation comes at this step, and then whenever the steps have grown by this factor. */
const VALIDATION = { firstStep: 64, growth: 1.4 };
/** How many sample points each preparatory step uses. */
const SAMPLE_POINTS = { views: 8000, scaling: 4000, tuning: 2000, trial: 4000 };
/** Held-out sample points: one for every `trainedPerPoint` samples trained on, within these limits. */
const HELD_OUT_POINTS = {
  trainedPerPoint: 50,
  min: 2000,
  maxForValidation: 12_000,
  maxForCalibration: 30_000,
};

/** Longer training is measured on more play, so that measuring stays a small share of the time. */
function heldOutSamplePoints(steps: number, max: number): number {
  return clamp(Math.round((steps * BATCH_SIZE) / HELD_OUT_POINTS.trainedPerPoint), HELD_OUT_POINTS.min, max);
}

function motionOnly(job: TrainingJob): TrainingJob {
  return { ...job, networks: job.networks.filter(({ name }) => name === 'motion') };
}

function withoutMotion(job: TrainingJob): TrainingJob {
  return { ...job, networks: job.networks.filter(({ name }) => name !== 'motion') };
}

/** Trains the motion network briefly on each of two views, and gives the job that does better. */
async function chooseView(trainers: TrainerHandle[], jobs: TrainingJob[]): Promise<TrainingJob> {
  const tries = trainers.map(async (trainer, at) => {
    await trainer('start', motionOnly(jobs[at]!));
    await trainer('train', TRIAL_STEPS);
    return (await trainer('validate', SAMPLE_POINTS.trial))[0]!;
  });
  const errors = await Promise.all(tries);
  return jobs[errors.indexOf(Math.min(...errors))]!;
}

/**
 * Trains both threads' networks for some steps, and returns the batches that the motion network has yet to train on.
 * The worker thread computes the features. The motion network costs most, so it only trains, one round behind.
 */
async function trainRound(
  { motion, others }: Trainers,
  steps: number,
  backlog: PortableBatch[],
): Promise<PortableBatch[]> {
  const [drawn] = await Promise.all([others('train', steps), motion('trainOn', backlog)]);
  return drawn;
}

async function validate({ motion, others }: Trainers, steps: number): Promise<void> {
  const count = heldOutSamplePoints(steps, HELD_OUT_POINTS.maxForValidation);
  await Promise.all([motion('validate', count), others('validate', count)]);
}

/** Trains until the samples or the time are used up, and returns the number of steps. */
async function trainUntilDone(trainers: Trainers, schedule: TrainingSchedule): Promise<number> {
  const startMs = schedule.nowMs();
  const maxSteps = Math.ceil(schedule.maxSamples / BATCH_SIZE);
  let steps = 0;
  let nextValidation = VALIDATION.firstStep;
  let timeShare = 0;
  let backlog: PortableBatch[] = [];
  while (steps < maxSteps && timeShare < 1) {
    if (steps >= nextValidation) {
      await validate(trainers, steps);
      nextValidation = steps * VALIDATION.growth;
    }
    const roundSteps = Math.min(STEPS_PER_ROUND, maxSteps - steps);
    backlog = await trainRound(trainers, roundSteps, backlog);
    steps += roundSteps;

    const samples = steps * BATCH_SIZE;
    timeShare = schedule.timeShare(samples, (schedule.nowMs() - startMs) / samples);
    schedule.onProgress(Math.max(timeShare, steps / maxSteps));
  }
  await trainers.motion('trainOn', backlog);
  await validate(trainers, steps);
  return steps;
}

/** Tunes the classic methods, and gives a job for each candidate view of the game. An earlier model has chosen its view. */
function candidateJobs(layout: Layout, dataset: Dataset, { seed, from }: NetworkOptions): TrainingJob[] {
  const format = new RowFormat(layout, dataset.profile);
  const training = new RowSampler(dataset.training);
  const tuning =
    format.axes.length > 0 ? tuneClassic(format, training.evenSample(SAMPLE_POINTS.tuning)) : UNTUNED;
  const samplePoints = training.evenSample(SAMPLE_POINTS.views);
  if (from) return [{ layout, dataset, tuning, seed, ...planWarmStart(from, format, samplePoints) }];
  return candidateViews(format, samplePoints).map((view) => {
    const features = measureFeatures(format, view, training.evenSample(SAMPLE_POINTS.scaling));
    const networks = planNetworks(format, features, training.count);
    return { layout, dataset, features, tuning, seed, networks };
  });
}

function buildManifest(
  { layout, dataset, features, tuning, seed, networks }: TrainingJob,
  trained: TrainedNetwork[],
  { backend, from }: NetworkOptions,
  samples: number,
): TwinManifest {
  const { hash: dataHash, rows, heldOut, profile } = dataset;
  const { view, numbers, tables } = features;
  const heldOutRows = rows - new RowSampler(dataset.training).count;
  const parts = networks.map(({ name }) => trained.find((network) => network.name === name)!.parts);
  const tracks = new Set([...dataset.training, ...dataset.validation].map(({ track }) => track));
  return {
    format: 'aif-twin',
    version: MANIFEST_VERSION,
    layout,
    training: { dataHash, seed, backend, samples, from: from?.version, rows, heldOut, heldOutRows },
    outline: { ...profile, absent: undefined },
    windowRows: WINDOW_ROWS,
    features: { view, numbers, tables },
    tuning,
    motion: parts.find(({ motion }) => motion)?.motion ?? null,
    drift: parts.find(({ drift }) => drift)?.drift ?? null,
    columns: parts.flatMap(({ columns = [] }) => columns),
    fingerprints: computeFingerprints(
      new RowFormat(layout, profile),
      [...tracks],
      from?.manifest.fingerprints,
    ),
  };
}

/** Chooses the features, then trains and calibrates all of the twin's networks. */
export async function trainNetworks(
  layout: Layout,
  dataset: Dataset,
  options: NetworkOptions,
  schedule: TrainingSchedule,
): Promise<TrainedTwin> {
  const [others, worker] = threadTrainer();
  const motion = localTrainer();
  try {
    const jobs = candidateJobs(layout, dataset, options);
    const job = jobs.length > 1 ? await chooseView([motion, others], jobs) : jobs[0]!;
    await Promise.all([motion('start', motionOnly(job)), others('start', withoutMotion(job))]);
    const steps = await trainUntilDone({ motion, others }, schedule);
    const count = heldOutSamplePoints(steps, HELD_OUT_POINTS.maxForCalibration);
    const trained = (await Promise.all([motion('finish', count), others('finish', count)])).flat();
    const twin = {
      manifest: buildManifest(job, trained, options, steps * BATCH_SIZE),
      weights: Object.fromEntries(trained.map(({ name, weights }) => [name, weights])),
    };
    if (!options.isForAudits) return twin;
    const audits = { earlier: job.earlier?.weights, signal: options.signal };
    return await trainAuditNetworks({ motion, others }, twin, dataset, audits);
  } finally {
    await worker.terminate();
  }
}
