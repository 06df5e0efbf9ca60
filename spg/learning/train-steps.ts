import { InputError } from '../../aif/sdk/index.js';
import type { ModelFiles } from '../../aif/sdk/tools.js';
import { ENGINES } from '../game/layout.js';
import { type Dataset, type Split, splitEpisodes } from './episodes.js';
import { BATCH_SIZE, fit, Samples } from './fit.js';
import { inputTask } from './input-task.js';
import { networkFiles } from './network.js';
import { measureEncoding } from './state-encoding.js';
import { stateTask } from './state-task.js';
import type { Task } from './task.js';
import {
  type Manifest,
  MANIFEST_FILE,
  MANIFEST_VERSION,
  type ModelName,
  STATE_MODELS,
} from './twin-model.js';

/** Of the time allowed. A person's next input is the hardest to learn, and both ways of correcting rest on it. */
const SHARES: Record<ModelName, number> = { 'gse-ai': 0.2, 'pe-ai': 0.4, 'be-ai': 0.25, 're-ai': 0.15 };
/** Near what a virtual core does on wasm, so on one the clock may cut the plan short. */
const PLANNED_SAMPLES_PER_SECOND = 25_000;

export interface StepCourse extends Pick<Manifest, 'layout' | 'encodings'> {
  dataHash: string;
  jobs: { name: ModelName; task: Task; samples: Split<Samples> }[];
}

/** Sets out what spg-online's four networks are to learn, and refuses too little play. */
export function prepareSteps(source: string, { layout, episodes, hash }: Dataset, seed: number): StepCourse {
  const split = splitEpisodes(episodes, seed);
  const encodings = measureEncoding(layout, split.training);
  const tasks: [ModelName, Task][] = [
    ...ENGINES.map((engine): [ModelName, Task] => [
      STATE_MODELS[engine],
      stateTask(layout, encodings, engine),
    ]),
    ['gse-ai', inputTask(layout)],
  ];
  const jobs = tasks
    .filter(([, task]) => task.outputCount > 0)
    .map(([name, task]) => {
      const samples = {
        training: new Samples(task, split.training),
        validation: new Samples(task, split.validation),
      };
      if (samples.training.count > 0 && samples.validation.count > 0) return { name, task, samples };
      throw new InputError(
        `${source}: holds too little real play to train ${name} on. Record a longer match, on a better link.`,
      );
    });
  return { layout, encodings, dataHash: hash, jobs };
}

export interface StepOptions {
  seed: number;
  backend: string;
  budget: { samples: number } | { seconds: number };
  nowMs: () => number;
  endMs: number;
  signal?: AbortSignal;
  onProgress: (share: number, model: ModelName) => void;
}

/** Trains the networks that work one tick at a time, in turn. */
export async function trainSteps(
  { layout, encodings, dataHash, jobs }: StepCourse,
  { seed, backend, budget, nowMs, endMs, signal, onProgress }: StepOptions,
): Promise<{ files: ModelFiles; models: Manifest['models']; wasCut: boolean }> {
  const files: ModelFiles = {};
  const models: Manifest['models'] = {};
  const total = jobs.reduce((sum, { name }) => sum + SHARES[name], 0);
  let done = 0;
  let wasCut = false;
  for (const { name, task, samples } of jobs) {
    const [fromMs, share] = [nowMs(), SHARES[name]];
    // Time that an earlier network left over goes to the later ones.
    const allowedMs = Math.max(1, ((endMs - fromMs) * share) / (total - done));
    const planned =
      'samples' in budget ? budget.samples : budget.seconds * share * PLANNED_SAMPLES_PER_SECOND;
    const { network, isWhole, ...figures } = await fit(task, samples, {
      seed,
      maxSteps: Math.ceil(planned / BATCH_SIZE),
      timeShare: () => (signal?.aborted ? 1 : (nowMs() - fromMs) / allowedMs),
      onProgress: (part) => onProgress((done + part * share) / total, name),
    });
    done += share;
    wasCut ||= !isWhole;
    onProgress(done / total, name);
    models[name] = figures;
    Object.assign(files, await networkFiles(name, network));
    network.dispose();
  }
  const manifest: Manifest = {
    format: 'aif-twin',
    version: MANIFEST_VERSION,
    layout,
    encodings,
    training: { dataHash, seed, backend },
    models,
  };
  files[MANIFEST_FILE] = `${JSON.stringify(manifest, null, 2)}\n`;
  return { files, models, wasCut };
}
