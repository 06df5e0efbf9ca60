// The parts of a forecast's training. A job and its result are plain data, so either thread can do any.
import { learnTwinLayer, type TwinLayerJob } from '../../audit/training/twin-layer.js';
import type { Layout } from '../../game/layout.generated.js';
import { MODEL_NAMES, type ModelName } from '../../learning/twin-model.js';
import { ColumnHead } from '../column-head.js';
import type { ColumnSpec } from '../columns.js';
import { Features, type Scaling } from '../features/features.js';
import type { View } from '../features/view.js';
import type { ClassicTuning } from '../forecast.js';
import type { ColumnPart, MotionPart } from '../manifest.js';
import { MotionHead } from '../motion-head.js';
import { Network } from '../network.js';
import { RowFormat } from '../row-format.js';
import { calibrate } from './calibrate.js';
import { askAbout, columnErrors, columnTask, measureColumn } from './column-task.js';
import type { Dataset } from './dataset.js';
import { type Fit, fit, inBatches, type Pace } from './fit.js';
import { motionTask, showMotion } from './motion-task.js';
import type { Effort } from './plan.js';
import { Samples } from './samples.js';
import { classicError, withTruth } from './tune-classic.js';

export interface Job extends Effort {
  layout: Layout;
  dataset: Dataset;
  view: View;
  scaling: Scaling;
  tuning: ClassicTuning;
  seed: number;
}

type Trained<Part> = Part & { weights: Float32Array };

export interface JobResults {
  /** The motion network's validation error after a short training, to compare views by. */
  trial: { error: number; end: Fit['end'] };
  motion: { part: Trained<MotionPart>; end: Fit['end'] };
  columns: { parts: Trained<ColumnPart>[]; end: Fit['end'] };
  twinLayer: Awaited<ReturnType<typeof learnTwinLayer>>;
}

export type JobOf<Name extends keyof JobResults> = Name extends 'twinLayer' ? TwinLayerJob : Job;

/** So many spots, for a job of `samples`: a share of them, within bounds. Measuring must not take a short job's time. */
export function spotCount(samples: number, share: number, most: number): number {
  return Math.round(Math.min(most, Math.max(most / 10, samples * share)));
}

/** The AIMs that get a network for columns, each with the columns that it learns. */
export function learnedColumns({ columns }: RowFormat): { owner: ModelName; specs: ColumnSpec[] }[] {
  const learned = columns.filter(({ kind, input }) => kind !== 'position' && !input?.isOneShot);
  return MODEL_NAMES.map((owner) => ({
    owner,
    specs: learned.filter((spec) => spec.owner === owner),
  })).filter(({ specs }) => specs.length > 0);
}

function open({ layout, dataset, view, scaling }: Job): {
  features: Features;
  training: Samples;
  validation: Samples;
} {
  const features = new Features(new RowFormat(layout, dataset.outline), view, scaling);
  return { features, training: new Samples(dataset.training), validation: new Samples(dataset.validation) };
}

async function fitMotion(
  job: Job,
  pace: Pace,
): Promise<ReturnType<typeof open> & Fit & { head: MotionHead; shape: MotionPart['shape'] }> {
  const { samples, seed, tuning } = job;
  const opened = open(job);
  const { features, training, validation } = opened;
  const { format } = features;
  const spots = training.spread(4000);
  const misses = format.timing.aheads.map(
    (ahead) => classicError(format, withTruth(format, spots, ahead), 'damped', tuning, ahead) || 1,
  );
  const head = new MotionHead(format.axes.length, format.timing.aheads, misses);
  const task = motionTask(features, head, job.layers);
  const course = {
    tasks: [task],
    prepare: showMotion.bind(undefined, features),
    training,
    validation: validation.spread(spotCount(samples, 1 / 100, 12_000)),
    samples,
    seed,
  };
  return { ...opened, ...(await fit(course, pace)), head, shape: task.shape };
}

async function trial(job: Job, pace: Pace): Promise<JobResults['trial']> {
  const { best, end } = await fitMotion(job, pace);
  return { error: best[0]!.error, end };
}

async function motion(job: Job, pace: Pace): Promise<JobResults['motion']> {
  const { features, validation, head, shape, best, steps, end } = await fitMotion(job, pace);
  const { weights } = best[0]!;
  const network = new Network(shape, weights);
  const spots = validation.spread(spotCount(job.samples, 1 / 100, 30_000));
  const gaps = calibrate(features, head, network, job.tuning, spots);
  network.dispose();
  return { part: { shape, misses: head.misses, gaps, steps, weights }, end };
}

async function columns(job: Job, pace: Pace): Promise<JobResults['columns']> {
  const { samples, seed } = job;
  const { features, training, validation } = open(job);
  const { format } = features;
  const spots = training.spread(spotCount(samples, 1 / 100, 10_000));
  const heads = learnedColumns(format).map(({ owner, specs }) => {
    const scales = specs.map((spec) => ({ spec, ...measureColumn(format, spec, spots) }));
    return { owner, head: new ColumnHead(scales, format.outline.vocabularies, format.timing.aheads) };
  });
  if (heads.length === 0) return { parts: [], end: 'planned' };
  const tasks = heads.map(({ head }) => columnTask(features, head, job.layers));
  const prepare = askAbout.bind(undefined, features);
  const checked = validation.spread(spotCount(samples, 1 / 100, 12_000));
  const { best, steps, end } = await fit(
    { tasks, prepare, training, validation: checked, samples, seed },
    pace,
  );
  const exam = inBatches(validation.spread(spotCount(samples, 1 / 50, 40_000))).map((part) => prepare(part));
  const parts = heads.map(({ owner, head }, at): Trained<ColumnPart> => {
    const { shape } = tasks[at]!;
    const { weights } = best[at]!;
    const network = new Network(shape, weights);
    const sums = exam.map((questions) => columnErrors(format, head, questions, network.run(questions.batch)));
    network.dispose();
    const figures = head.targets.map(({ spec, changes, min, max, isWhole }, column) => {
      const total = (key: 'learned' | 'classic' | 'count'): number =>
        sums.reduce((sum, each) => sum + each[column]![key], 0);
      const count = Math.max(1, total('count'));
      return {
        name: spec.name,
        learnedError: total('learned') / count,
        classicError: total('classic') / count,
        changes,
        min,
        max,
        isWhole,
      };
    });
    return { owner, shape, columns: figures, steps, weights };
  });
  return { parts, end };
}

export const JOBS: {
  [Name in keyof JobResults]: (job: JobOf<Name>, pace: Pace) => Promise<JobResults[Name]>;
} = {
  trial,
  motion,
  columns,
  twinLayer: learnTwinLayer,
};
