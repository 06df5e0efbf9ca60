import { statSync } from 'node:fs';
import { Command, InvalidArgumentError, Option } from 'commander';
import { InputError } from '../../aif/sdk/index.js';
import { printJson, withInterrupts } from '../../aif/sdk/tools.js';
import type { Backend } from '../learning/backend.js';
import { type TrainOptions, type TrainResult, trainTwin } from '../learning/lazy.js';
import { MODEL_NAMES, type ModelName } from '../learning/twin-model.js';
import { type ProgressBar, startProgressBar } from './progress.js';

const CLASSIC_METHODS: Record<ModelName, string> = {
  'gse-ai': 'repeat-last',
  'pe-ai': 'dead reckoning',
  'be-ai': 'no change',
  're-ai': 'no change',
};

function describeBackend({ name, nativeProblem }: Backend): string {
  return `the ${name} backend${nativeProblem ? ` (tfjs-node cannot be used: ${nativeProblem})` : ''}`;
}

/** Trains with a progress bar. Ctrl-C ends it early, and the best weights so far are saved. */
export async function trainWithProgress(
  options: TrainOptions,
): Promise<TrainResult & { status: 'completed' | 'stopped' }> {
  const interruption = new AbortController();
  let bar: ProgressBar | undefined;
  const train = (): Promise<TrainResult> =>
    trainTwin({
      ...options,
      signal: interruption.signal,
      onWarning: (message) => process.stderr.write(`warning: ${message}\n`),
      onBackend(backend) {
        process.stderr.write(`Training on ${describeBackend(backend)}\n`);
        bar = startProgressBar();
      },
      onProgress: (share, model) => bar?.update(share, model.toUpperCase()),
    });
  try {
    const result = await withInterrupts(() => interruption.abort(), train);
    return { status: interruption.signal.aborted ? 'stopped' : 'completed', ...result };
  } finally {
    bar?.stop();
  }
}

function describe({ model, version, backend, seconds, models }: TrainResult): string {
  const lines = MODEL_NAMES.flatMap((name) => {
    const figures = models[name];
    if (!figures) return [];
    const ratio = figures.classicError > 0 ? figures.learnedError / figures.classicError : 1;
    return `  ${name.toUpperCase().padEnd(7)}${ratio.toFixed(2)} of the error of ${CLASSIC_METHODS[name]}\n`;
  });
  return `On play held out of training:\n${lines.join('')}Saved version ${version} in ${model} (${backend}, ${seconds.toFixed(0)} s)\n`;
}

function minutes(text: string): number {
  if (Number(text) > 0 && Number(text) <= 10_000) return Number(text);
  throw new InvalidArgumentError('Give a number of minutes, above 0 and at most 10000.');
}

function seed(text: string): number {
  if (/^\d+$/.test(text) && Number(text) < 2 ** 32) return Number(text);
  throw new InvalidArgumentError('Give a whole number from 0 to 4294967295.');
}

export function trainCommand(): Command {
  return new Command('train')
    .description("train the twin's four models on a recorded match")
    .argument('<source>', 'a trace, from "aif run spg-online --record FILE"')
    .requiredOption('--model <dir>', 'the model folder, which gets a new version')
    .option('--minutes <n>', 'the most time to take', minutes, 2)
    .option('--seed <n>', 'decides the split, the first weights and the batches', seed, 1)
    .addOption(
      new Option('--backend <name>', 'what trains').choices(['auto', 'tfjs-node', 'wasm']).default('auto'),
    )
    .option('--json', 'print the result as one JSON document')
    .action(
      async (source: string, { json, ...options }: Omit<TrainOptions, 'source'> & { json?: boolean }) => {
        if (statSync(source, { throwIfNoEntry: false })?.isDirectory()) {
          const remedy = `To learn from a recording's people, first: aif run spg-online --set inputs=${source} --set clock=stepped --set ticks=20000 --record FILE`;
          throw new InputError(`${source}: is a folder, and a trace is needed. ${remedy}`);
        }
        const result = await trainWithProgress({ source, ...options });
        if (json) printJson(result);
        else process.stdout.write(describe(result));
      },
    );
}
