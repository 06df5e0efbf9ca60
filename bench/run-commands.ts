import { execFile } from 'node:child_process';
import { availableParallelism } from 'node:os';
import { basename, join } from 'node:path';
import { promisify } from 'node:util';
import { aifHome, packagePath } from '../aif/platform/paths.js';
import type { MatchSummary } from '../spg/index.js';

export type Settings = Record<string, string | number>;

/** Runs a built script that prints JSON, and returns that. */
export async function runScript(script: string, ...args: string[]): Promise<unknown> {
  process.stderr.write(`${basename(script, '.js')} ${args.join(' ')}\n`);
  const { stdout } = await promisify(execFile)(process.execPath, [packagePath('dist', script), ...args]);
  return JSON.parse(stdout);
}

/** Runs the command as a user would. */
export function aif(...args: string[]): Promise<unknown> {
  return runScript('bin/aif.js', ...args, '--json');
}

async function outputsOf<Outputs>(settings: Settings, args: string[]): Promise<Outputs> {
  const flags = Object.entries(settings).flatMap((pair) => ['--set', pair.join('=')]);
  return ((await aif('run', 'spg-online', ...flags, ...args)) as { outputs: Outputs }).outputs;
}

export async function playMatch(settings: Settings, ...args: string[]): Promise<MatchSummary> {
  return (await outputsOf<{ Summary: MatchSummary }>(settings, args)).Summary;
}

const queues: Promise<unknown>[] = Array.from({ length: availableParallelism() }, () => Promise.resolve());
let started = 0;

/** The outputs of a stepped match. Those give the same figures on any bus and under any load, so they share the cores. */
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
