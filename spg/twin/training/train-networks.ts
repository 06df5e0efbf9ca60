// The course of the networks' training. The clock decides one thing alone, which is the number of steps. All else
// follows from the data, the seed and that number, so giving the number again gives the same model again.
import type { Layout } from '../../game/layout.generated.js';
import { clamp } from '../../game/layout.js';
import { UNTUNED } from '../classic.js';
import { RowFormat } from '../history/row-format.js';
import type { Weights } from '../load-networks.js';
import { type Manifest, MANIFEST_VERSION } from '../manifest.js';
import { WINDOW_ROWS } from '../timing.js';
import type { Dataset } from './dataset.js';
import { BATCH_SIZE } from './examples.js';
import { measureFeatures } from './feature-set.js';
import { planNetworks } from './plan.js';
import { Samples } from './samples.js';
import { candidateViews } from './survey.js';
import { localTrainer, threadTrainer, type TrainerHandle } from './threads.js';
import type { DrawnBatch, TrainingJob } from './trainer.js';
import { tuneClassic } from './tune-classic.js';

export interface Schedule {
  /** It is rounded up to whole batches. */
  mostSamples: number;
  /** The share of the time that is taken by now, by `toCome` more samples, and by what must follow. Infinity stops at once. */
  timeShare(samples: number, sampleMs: number, toCome?: number): number;
  onProgress(share: number): void;
  nowMs(): number;
}

export interface TrainedTwin {
  manifest: Manifest;
  weights: Weights;
}

/** The two threads wait for each other after so many steps. */
const STEPS_A_ROUND = 8;
/** Each view of the game is tried for so many steps. */
const TRIAL_STEPS = 64;
/** Validation comes at this step, and then whenever the steps have grown by this factor. */
const VALIDATION = { firstStep: 64, growth: 1.4 };
const SPOTS = { survey: 8000, scaling: 4000, tuning: 2000 };

/** Measuring looks at more play the longer training is, and so stays a small share of it. */
function heldOutSpots(steps: number, most: number): number {
  return clamp(Math.round((steps * BATCH_SIZE) / 50), 2000, most);
}

/** Has `round` take steps on all trainers, until there are `most` or the time is up. Gives their number. */
async function takeSteps(
  trainers: TrainerHandle[],
  round: (steps: number) => Promise<unknown>,
  most: number,
  schedule: Schedule,
): Promise<number> {
  const startMs = schedule.nowMs();
  let [steps, validateAt, timeShare] = [0, VALIDATION.firstStep, 0];
  while (steps < most && timeShare < 1) {
    if (steps >= validateAt) {
      await Promise.all(trainers.map((trainer) => trainer.validate(heldOutSpots(steps, 12_000))));
      validateAt = steps * VALIDATION.growth;
    }
    const count = Math.min(STEPS_A_ROUND, most - steps);
    await round(count);
    const samples = (steps += count) * BATCH_SIZE;
    timeShare = schedule.timeShare(samples, (schedule.nowMs() - startMs) / samples);
    schedule.onProgress(Math.max(timeShare, samples / schedule.mostSamples));
  }
  return steps;
}

function withNetworks(job: TrainingJob, isMotion: boolean): TrainingJob {
  return { ...job, networks: job.networks.filter(({ name }) => (name === 'motion') === isMotion) };
}

/** Trains the motion network briefly on each of two views, and gives the one that does better. */
async function tryViews(
  trainers: TrainerHandle[],
  jobs: TrainingJob[],
  most: number,
  schedule: Schedule,
): Promise<{ best: number; steps: number }> {
  await Promise.all(trainers.map((trainer, at) => trainer.start(jobs[at]!)));
  const round = (count: number): Promise<unknown> =>
    Promise.all(trainers.map((trainer) => trainer.train(count)));
  const steps = await takeSteps(trainers, round, most, {
    ...schedule,
    // Training proper takes at least as many steps again.
    timeShare: (samples, sampleMs) => schedule.timeShare(samples, sampleMs, samples),
    onProgress: () => {},
  });
  const errors = await Promise.all(trainers.map(async (trainer) => (await trainer.validate(4000))[0]!));
  return { best: errors.indexOf(Math.min(...errors)), steps };
}

/** Finds how best to see the game, then trains and calibrates all of the twin's networks. */
export async function trainNetworks(
  layout: Layout,
  dataset: Dataset,
  { seed, backend }: { seed: number; backend: string },
  schedule: Schedule,
): Promise<TrainedTwin> {
  const [local, thread] = [localTrainer(), threadTrainer()];
  const trainers = [local, thread];
  try {
    const { hash: dataHash, rows, heldOut, outline } = dataset;
    const format = new RowFormat(layout, outline);
    const training = new Samples(dataset.training);
    const tuning = format.axes.length > 0 ? tuneClassic(format, training.spread(SPOTS.tuning)) : UNTUNED;
    const jobs = candidateViews(format, training.spread(SPOTS.survey)).map((view): TrainingJob => {
      const { singleRows, ...features } = measureFeatures(format, view, training.spread(SPOTS.scaling));
      return {
        layout,
        dataset,
        features,
        tuning,
        seed,
        networks: planNetworks(format, { singleRows, ...features }, training.count),
      };
    });

    let [job, most, fewest] = [jobs[0]!, Math.ceil(schedule.mostSamples / BATCH_SIZE), 0];
    if (jobs.length > 1) {
      const motionAlone = jobs.map((each) => withNetworks(each, true));
      const { best, steps } = await tryViews(trainers, motionAlone, Math.min(most, TRIAL_STEPS), schedule);
      // A repeat tries the views for as many steps as it has, up to the whole trial. So these must agree with that.
      [job, most, fewest] = [jobs[best]!, steps < TRIAL_STEPS ? steps : most, steps];
    }
    await Promise.all([local.start(withNetworks(job, true)), thread.start(withNetworks(job, false))]);
    // The second thread works out the features. Motion, which costs most, learns from them here a round later.
    let drawn: DrawnBatch[] = [];
    const round = async (count: number): Promise<unknown> =>
      ([drawn] = await Promise.all([thread.train(count), local.learn(drawn)]));
    const steps = await takeSteps(trainers, round, most, {
      ...schedule,
      timeShare(samples, sampleMs) {
        const share = schedule.timeShare(samples, sampleMs);
        return samples < fewest * BATCH_SIZE && share < Infinity ? Math.min(share, 0.99) : share;
      },
    });
    await local.learn(drawn);
    await Promise.all(trainers.map((trainer) => trainer.validate(heldOutSpots(steps, 12_000))));
    const trained = (
      await Promise.all(trainers.map((trainer) => trainer.finish(heldOutSpots(steps, 30_000))))
    ).flat();

    const parts = job.networks.map(({ name }) => trained.find((network) => network.name === name)!.parts);
    const manifest: Manifest = {
      format: 'aif-twin',
      version: MANIFEST_VERSION,
      layout,
      training: {
        dataHash,
        seed,
        backend,
        samples: steps * BATCH_SIZE,
        rows,
        heldOut,
        heldOutRows: rows - training.count,
      },
      outline,
      windowRows: WINDOW_ROWS,
      features: job.features,
      tuning,
      motion: parts.find(({ motion }) => motion)?.motion ?? null,
      drift: parts.find(({ drift }) => drift)?.drift ?? null,
      columns: parts.flatMap(({ columns = [] }) => columns),
    };
    return { manifest, weights: Object.fromEntries(trained.map(({ name, weights }) => [name, weights])) };
  } finally {
    await thread.close();
  }
}
