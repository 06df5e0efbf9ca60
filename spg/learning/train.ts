import { InputError } from '../../aif/sdk/index.js';
import { type ModelFiles, prepareModelFolder, saveModel } from '../../aif/sdk/tools.js';
import { ENGINES } from '../game/layout.js';
import { type Backend, type BackendChoice, selectBackend } from './backend.js';
import { readEpisodes, splitEpisodes } from './episodes.js';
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

export interface TrainOptions {
  /** A trace of a match. */
  source: string;
  /** The model folder, which gets a new version. */
  model: string;
  minutes?: number;
  seed?: number;
  backend?: BackendChoice;
  /** Ends training early. The best weights so far are still saved. */
  signal?: AbortSignal;
  onBackend?: (backend: Backend) => void;
  onProgress?: (share: number, model: ModelName) => void;
  onWarning?: (message: string) => void;
  nowMs?: () => number;
}

export interface TrainResult {
  model: string;
  version: string;
  backend: Backend['name'];
  seconds: number;
  models: Manifest['models'];
}

/** Of the time allowed. A person's next input is the hardest to learn, and both ways of correcting rest on it. */
const SHARES: Record<ModelName, number> = { 'gse-ai': 0.2, 'pe-ai': 0.4, 'be-ai': 0.25, 're-ai': 0.15 };
/** About half of what one core does on wasm, so that most machines finish the plan in time. */
const PLANNED_SAMPLES_PER_SECOND = 25_000;
/** Of the time allowed, left for saving. */
const RESERVE = 0.05;

/** Trains the twin's four networks on a trace, and saves them as a new version of a model. */
export async function trainTwin(options: TrainOptions): Promise<TrainResult> {
  const { source, model, minutes = 2, seed = 1, nowMs = () => performance.now() } = options;
  const startMs = nowMs();
  const endMs = startMs + minutes * 60_000 * (1 - RESERVE);
  const backend = await selectBackend(options.backend ?? 'auto');
  const { layout, episodes, hash } = await readEpisodes(source, (message) => options.onWarning?.(message));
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
  await prepareModelFolder(model);
  options.onBackend?.(backend);

  const files: ModelFiles = {};
  const models: Manifest['models'] = {};
  const total = jobs.reduce((sum, { name }) => sum + SHARES[name], 0);
  let done = 0;
  for (const { name, task, samples } of jobs) {
    const [fromMs, share] = [nowMs(), SHARES[name]];
    // Time that an earlier network left over goes to the later ones.
    const allowedMs = Math.max(1, ((endMs - fromMs) * share) / (total - done));
    const { network, ...figures } = await fit(task, samples, {
      seed,
      maxSteps: Math.ceil((minutes * 60 * share * PLANNED_SAMPLES_PER_SECOND) / BATCH_SIZE),
      timeShare: () => (options.signal?.aborted ? 1 : (nowMs() - fromMs) / allowedMs),
      onProgress: (part) => options.onProgress?.((done + part * share) / total, name),
    });
    done += share;
    options.onProgress?.(done / total, name);
    models[name] = figures;
    Object.assign(files, await networkFiles(name, network));
    network.dispose();
  }
  const training = { dataHash: hash, seed, backend: backend.name };
  const manifest: Manifest = {
    format: 'aif-twin',
    version: MANIFEST_VERSION,
    layout,
    encodings,
    training,
    models,
  };
  const version = await saveModel(model, {
    ...files,
    [MANIFEST_FILE]: `${JSON.stringify(manifest, null, 2)}\n`,
  });
  return { model, version, backend: backend.name, seconds: (nowMs() - startMs) / 1000, models };
}
