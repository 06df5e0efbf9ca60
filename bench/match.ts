import { execFile } from 'node:child_process';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { aifHome, packagePath } from '../aif/paths.js';
import type { MatchSummary } from '../spg/index.js';

export type Settings = Record<string, string | number>;

/** Runs the command as a user would, and returns its JSON. */
async function aif(...args: string[]): Promise<unknown> {
  process.stderr.write(`aif ${args.join(' ')}\n`);
  const { stdout } = await promisify(execFile)(process.execPath, [
    packagePath('dist/bin/aif.js'),
    ...args,
    '--json',
  ]);
  return JSON.parse(stdout);
}

export async function playMatch(settings: Settings, ...args: string[]): Promise<MatchSummary> {
  const flags = Object.entries(settings).flatMap((pair) => ['--set', pair.join('=')]);
  const result = (await aif('run', 'spg-online', ...flags, ...args)) as {
    outputs: { Summary: MatchSummary };
  };
  return result.outputs.Summary;
}

/** Records a match, trains on it with the defaults, and returns the model's folder. */
export async function recordAndTrain(name: string, settings: Settings): Promise<string> {
  const model = join(aifHome(), 'bench', name);
  await playMatch({ ...settings, clock: 'stepped' }, '--bus', 'inline', '--record', `${model}.mcap`);
  await aif('train', `${model}.mcap`, '--model', model);
  return model;
}

export function modelOnBots(): Promise<string> {
  return recordAndTrain('bots', { players: 24, ticks: 4000 });
}
