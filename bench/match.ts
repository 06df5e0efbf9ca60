import { execFile } from 'node:child_process';
import { basename, join } from 'node:path';
import { promisify } from 'node:util';
import { aifHome, packagePath } from '../aif/paths.js';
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

export async function playMatch(settings: Settings, ...args: string[]): Promise<MatchSummary> {
  const flags = Object.entries(settings).flatMap((pair) => ['--set', pair.join('=')]);
  const result = (await aif('run', 'spg-online', ...flags, ...args)) as {
    outputs: { Summary: MatchSummary };
  };
  return result.outputs.Summary;
}

/** Records a match, trains spg-online's networks on it, and returns the model's folder. */
export async function recordAndTrain(name: string, settings: Settings): Promise<string> {
  const model = join(aifHome(), 'bench', name);
  await playMatch({ ...settings, clock: 'stepped' }, '--bus', 'inline', '--record', `${model}.mcap`);
  await aif('train', `${model}.mcap`, '--model', model, '--for', 'server');
  return model;
}

export function modelOnBots(): Promise<string> {
  return recordAndTrain('bots', { players: 24, ticks: 4000 });
}
