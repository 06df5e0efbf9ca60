// The course of the networks' training. The clock decides one thing alone, which is the number of steps. All else
// follows from the data, the seed and that number, so giving the number again gives the same model again.
import type { Layout } from '../../game/layout.generated.js';
import { clamp } from '../../game/layout.js';
import { UNTUNED } from '../classic/dead-reckoning.js';
import { RowFormat } from '../history/row-format.js';
import { computeFingerprints } from '../model/fingerprints.js';
import { MANIFEST_VERSION, type TwinManifest } from '../model/manifest.js';
import type { Weights } from '../network/load-networks.js';
import { WINDOW_ROWS } from '../timing.js';
import { BATCH_SIZE } from './batch.js';
import { candidateViews } from './candidate-views.js';
import type { Dataset } from './data/dataset.js';
import { RowSampler } from './data/row-sampler.js';
import { measureFeatures } from './feature-set.js';
import { planNetworks } from './plan.js';
import { localTrainer, threadTrainer, type TrainerHandle } from './threads.js';
import type { DrawnBatch, TrainingJob } from './trainer.js';
import { tuneClassic } from './tune-classic.js';

export interface Schedule {
  /** It is rounded up to whole batches. */
  mostSamples: number;
  /** The share of the time that is taken by now, and by what must follow so many samples that each took `sampleMs`. */
  timeShare(samples: number, sampleMs: number): number;
  onProgress(share: number): void;
  nowMs(): number;
}

export interface TrainedTwin {
  manifest: TwinManifest;
  weights: Weights;
}

/** The two threads wait for each other after so many steps. */
const STEPS_A_ROUND = 8;
/** Each view of the game is tried for so many steps. */
const TRIAL_STEPS = 48;
/** Validation comes at this step, and then whenever the steps have grown by this factor. */
const VALIDATION = { firstStep: 64, growth: 1.4 };
const SAMPLE_POINTS = { survey: 8000, scaling: 4000, tuning: 2000, trial: 4000 };

/** Measuring looks at more play the longer training is, and so stays a small share of it. */
function heldOutSamplePoints(steps: number, most: number): number {
  return clamp(Math.round((steps * BATCH_SIZE) / 50), 2000, most);
}

function withNetworks(job: TrainingJob, isMotion: boolean): TrainingJob {
  return { ...job, networks: job.networks.filter(({ name }) => (name === 'motion') === isMotion) };
}

/** Trains the motion network briefly on each of two views, and gives the job that does better. */
async function tryViews(trainers: TrainerHandle[], jobs: TrainingJob[]): Promise<TrainingJob> {
  const tries = trainers.map(async (trainer, at) => {
    await trainer('start', withNetworks(jobs[at]!, true));
    await trainer('train', TRIAL_STEPS);
    return (await trainer('validate', SAMPLE_POINTS.trial))[0]!;
  });
  const errors = await Promise.all(tries);
  return jobs[errors.indexOf(Math.min(...errors))]!;
}

/** Takes steps until the samples or the time are used up, and gives their number. */
async function takeSteps(
  [local, thread]: [TrainerHandle, TrainerHandle],
  schedule: Schedule,
): Promise<number> {
  const [startMs, most] = [schedule.nowMs(), Math.ceil(schedule.mostSamples / BATCH_SIZE)];
  let [steps, validateAt, timeShare, drawn] = [0, VALIDATION.firstStep, 0, [] as DrawnBatch[]];
  const validate = (): Promise<unknown> =>
    Promise.all([local, thread].map((each) => each('validate', heldOutSamplePoints(steps, 12_000))));
  while (steps < most && timeShare < 1) {
    if (steps >= validateAt) {
      await validate();
      validateAt = steps * VALIDATION.growth;
    }
    const count = Math.min(STEPS_A_ROUND, most - steps);
    // The second thread works out the features. Motion, which costs most, learns from them here a round later.
    [drawn] = await Promise.all([thread('train', count), local('learn', drawn)]);
    const samples = (steps += count) * BATCH_SIZE;
    timeShare = schedule.timeShare(samples, (schedule.nowMs() - startMs) / samples);
    schedule.onProgress(Math.max(timeShare, steps / most));
  }
  await local('learn', drawn);
  await validate();
  return steps;
}

/** Finds how best to see the game, then trains and calibrates all of the twin's networks. */
export async function trainNetworks(
  layout: Layout,
  dataset: Dataset,
  { seed, backend }: { seed: number; backend: string },
  schedule: Schedule,
): Promise<TrainedTwin> {
  const [thread, worker] = threadTrainer();
  const trainers: [TrainerHandle, TrainerHandle] = [localTrainer(), thread];
  try {
    const { hash: dataHash, rows, heldOut, profile } = dataset;
    const format = new RowFormat(layout, profile);
    const training = new RowSampler(dataset.training);
    const tuning =
      format.axes.length > 0 ? tuneClassic(format, training.evenSample(SAMPLE_POINTS.tuning)) : UNTUNED;
    const jobs = candidateViews(format, training.evenSample(SAMPLE_POINTS.survey)).map(
      (view): TrainingJob => {
        const features = measureFeatures(format, view, training.evenSample(SAMPLE_POINTS.scaling));
        return {
          layout,
          dataset,
          features,
          tuning,
          seed,
          networks: planNetworks(format, features, training.count),
        };
      },
    );
    const job = jobs.length > 1 ? await tryViews(trainers, jobs) : jobs[0]!;
    await Promise.all(trainers.map((trainer) => trainer('start', withNetworks(job, trainer !== thread))));
    const steps = await takeSteps(trainers, schedule);
    const finished = trainers.map((trainer) => trainer('finish', heldOutSamplePoints(steps, 30_000)));
    const trained = (await Promise.all(finished)).flat();

    const parts = job.networks.map(({ name }) => trained.find((network) => network.name === name)!.parts);
    const { view, numbers, tables } = job.features;
    const [samples, heldOutRows] = [steps * BATCH_SIZE, rows - training.count];
    const tracks = new Set([...dataset.training, ...dataset.validation].map(({ track }) => track));
    const manifest: TwinManifest = {
      format: 'aif-twin',
      version: MANIFEST_VERSION,
      layout,
      training: { dataHash, seed, backend, samples, rows, heldOut, heldOutRows },
      outline: profile,
      windowRows: WINDOW_ROWS,
      features: { view, numbers, tables },
      tuning,
      motion: parts.find(({ motion }) => motion)?.motion ?? null,
      drift: parts.find(({ drift }) => drift)?.drift ?? null,
      columns: parts.flatMap(({ columns = [] }) => columns),
      fingerprints: computeFingerprints(format, [...tracks]),
    };
    return { manifest, weights: Object.fromEntries(trained.map(({ name, weights }) => [name, weights])) };
  } finally {
    await worker.terminate();
  }
}
