// Runs `aif` and other scripts as child processes, for the benchmarks.
import { execFile } from 'node:child_process';
import { availableParallelism } from 'node:os';
import { basename, join } from 'node:path';
import { promisify } from 'node:util';
import { aifHome, packagePath } from '../aif/platform/paths.js';
import type { MatchSummary } from '../spg/index.js';

export type Settings = Record<string, string | number>;

/** Turns settings into `--set NAME=VALUE` arguments. A setting that is undefined is left out. */
export function setFlags(settings: Partial<Settings>): string[] {
  return Object.entries(settings).flatMap(([name, value]) =>
    value === undefined ? [] : ['--set', `${name}=${value}`],
  );
}

/** Like `map`, with at most `limit` calls under way at a time. */
export async function mapConcurrently<Item, Result>(
  items: Item[],
  limit: number,
  action: (item: Item) => Promise<Result>,
): Promise<Result[]> {
  const results: Result[] = [];
  // The loops share one iterator, so each takes the next item that no other has taken.
  const pending = items.entries();
  const runPending = async (): Promise<void> => {
    for (const [at, item] of pending) results[at] = await action(item);
  };
  await Promise.all(Array.from({ length: limit }, runPending));
  return results;
}

/** Runs a script in dist/, and parses the JSON that it prints. */
export async function runScript(script: string, ...args: string[]): Promise<unknown> {
  process.stderr.write(`${basename(script, '.js')} ${args.join(' ')}\n`);
  const { stdout } = await promisify(execFile)(process.execPath, [packagePath('dist', script), ...args]);
  return JSON.parse(stdout);
}

/** Runs `aif` as a user would, and parses its JSON output. */
export function aif(...args: string[]): Promise<unknown> {
  return runScript('bin/aif.js', ...args, '--json');
}

async function outputsOf<Outputs>(settings: Settings, args: string[]): Promise<Outputs> {
  return ((await aif('run', 'spg-online', ...setFlags(settings), ...args)) as { outputs: Outputs }).outputs;
}

export async function playMatch(settings: Settings, ...args: string[]): Promise<MatchSummary> {
  return (await outputsOf<{ Summary: MatchSummary }>(settings, args)).Summary;
}

const queues: Promise<unknown>[] = Array.from({ length: availableParallelism() }, () => Promise.resolve());
let started = 0;

/**
 * Plays a stepped match on one of the cores. Its outputs are the same on any bus and under any load, so many can
 * run at once.
 */
export function playConcurrently<Outputs>(settings: Settings, ...args: string[]): Promise<Outputs> {
  const queue = started++ % queues.length;
  const outputs = queues[queue]!.then(() =>
    outputsOf<Outputs>({ ...settings, clock: 'stepped' }, ['--bus', 'inline', ...args]),
  );
  queues[queue] = outputs;
  return outputs;
}

/** Records a match, trains a model on it, and returns the model's folder. */
export async function recordAndTrain(name: string, settings: Settings, ...flags: string[]): Promise<string> {
  const model = join(aifHome(), 'bench', name);
  await playMatch({ ...settings, clock: 'stepped' }, '--bus', 'inline', '--record', `${model}.mcap`);
  await aif('train', `${model}.mcap`, '--model', model, ...flags);
  return model;
}
