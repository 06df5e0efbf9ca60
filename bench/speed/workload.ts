// Makes what every timed match is played with: recorded input, and a model of full size.
import { execFile } from 'node:child_process';
import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { RunError } from '../../aif/platform/errors.js';
import { packagePath } from '../../aif/platform/paths.js';
import { setFlags } from '../run-commands.js';
import { logProgress } from './interleave.js';

/** They are parameters of `spg-online`. Without them, bots think and the twin uses its classic methods. */
export interface Workload {
  inputs?: string;
  model?: string;
}

/** A built copy of this package, and what its `aif train` needs in order to make a twin and a detector. */
export interface Package {
  root: string;
  trainFlags: string[];
}

/** Training picks the widest networks, as it does for Melee, once it has 400,000 rows beside those that it holds out. */
const TRAINING_MATCH = { players: 200, ticks: 2700 };
const RECORDED_MATCH = { players: 64, ticks: 1800 };
/** A network costs the same to run however well it is trained. */
const SAMPLES = '40000';

/** What is in `folder` already is used again. `trace` is the match that the model was trained on. */
export async function prepareWorkload(
  folder: string,
  { root, trainFlags }: Package = { root: packagePath(), trainFlags: [] },
): Promise<Required<Workload> & { trace: string }> {
  const [inputs, model, trace] = [
    join(folder, 'inputs'),
    join(folder, 'model'),
    join(folder, 'training.mcap'),
  ];
  if (existsSync(model)) return { inputs, model, trace };
  const aif = (...args: string[]): Promise<{ stdout: string }> =>
    promisify(execFile)(process.execPath, [join(root, 'dist/bin/aif.js'), ...args]);
  const record = (file: string, set: object): Promise<unknown> =>
    aif('run', 'spg-online', '--bus', 'inline', '--record', file, ...setFlags({ ...set, clock: 'stepped' }));
  logProgress('Recording bots, and training a model');
  await record(join(folder, 'bots.mcap'), RECORDED_MATCH);
  await aif('trace', 'export', join(folder, 'bots.mcap'), '--format', 'recording', '-o', inputs);
  await record(trace, { ...TRAINING_MATCH, inputs });
  const { stdout } = await aif(
    'train',
    trace,
    '--model',
    model,
    '--samples',
    SAMPLES,
    '--json',
    ...trainFlags,
  );
  if (!(JSON.parse(stdout) as { detector?: { twin?: object } }).detector?.twin)
    throw new RunError('no cheat detector was trained');
  return { inputs, model, trace };
}
