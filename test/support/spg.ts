import { join } from 'node:path';
import { readPackageJson } from '../../aif/platform/paths.js';
import { folderWith } from './files.js';
import { aif } from './processes.js';
import { link, output, runToEnd } from './workflows.js';

/** spg-online, with its Game State as a further output. `changes` adds to the rows of its SubAIMs, by name. */
export function observable(changes = {}) {
  const workflow = readPackageJson('workflows/spg-online.json');
  workflow.Ports.push(output('GS', 'SPG-GS'));
  workflow.Topology.push(link('GSE.GS', '.GS'));
  for (const sub of workflow.SubAIMs) Object.assign(sub, changes[sub.Name]);
  return join(folderWith({ 'observable.json': workflow }), 'observable.json');
}

/** The result of a stepped match of spg-online, which must complete. */
export async function playMatch(set, options = {}) {
  const { result } = await runToEnd('spg-online', {
    bus: 'inline',
    set: { clock: 'stepped', ticks: 300, ...set },
    ...options,
  });
  expect([result.status, result.error]).toEqual(['completed', undefined]);
  return { ...result, summary: result.outputs.Summary };
}

export async function recordBots(set = {}) {
  const record = join(folderWith(), 'bots.mcap');
  // A long match is much faster outside jest's sandbox.
  const { status } = await runMatch(
    { players: 16, ticks: 1500, network: 'good', ...set },
    '--record',
    record,
  );
  expect(status).toBe('completed');
  return record;
}

/** Trains through the command, and returns its JSON with its standard error. Give `--samples`: the clock plays no part. */
export async function train(trace, ...args) {
  const { status, stdout, stderr } = await aif([
    'train',
    trace,
    '--model',
    join(folderWith(), 'model'),
    '--json',
    '--minutes',
    '60',
    ...args,
  ]);
  expect([status, stderr]).toEqual([0, expect.stringContaining('Training on')]);
  return { ...JSON.parse(stdout), stderr };
}

/** As `playMatch`, through the command, so that TensorFlow.js stays out of jest's process. */
export async function runMatch(set, ...args) {
  const settings = Object.entries({ clock: 'stepped', ticks: 300, ...set }).flatMap((pair) => [
    '--set',
    pair.join('='),
  ]);
  const { status, stdout, stderr } = await aif([
    'run',
    'spg-online',
    '--json',
    '--bus',
    'inline',
    ...settings,
    ...args,
  ]);
  const result = JSON.parse(stdout);
  return { ...result, exitStatus: status, stderr, summary: result.outputs?.Summary };
}
