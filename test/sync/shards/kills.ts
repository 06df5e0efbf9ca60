import { join } from 'node:path';
import { readPackageJson } from '../../../aif/platform/paths.js';
import { folderWith } from '../../support/files.js';
import { link, output } from '../../support/workflows.js';
import { runShards } from './support.js';

/**
 * Kills the process of each `[tick, aim]` once a server has reported that tick. The other AIMs share a
 * process.
 */
export async function runWithKills(set, kills) {
  const workflow = readPackageJson('workflows/shards.json');
  workflow.Ports.push(output('Report', 'Shard-Report'));
  workflow.Topology.push(link('Server.Report', '.Report'));
  const file = join(folderWith({ 'watched.json': workflow }), 'watched.json');
  const victims = kills.map(([, aim]) => aim);
  const place = { '*': 'spared', ...Object.fromEntries(victims.map((aim, at) => [aim, `victim${at}`])) };
  const { summary, aims } = await runShards(
    set,
    { file, bus: 'nats', place },
    async ({ until, outputs, pidOf }) => {
      const killed = new Set();
      for (const [tick, aim] of kills) {
        await until(() => outputs.at(-1)?.tick >= tick && !killed.has(pidOf(aim)));
        killed.add(pidOf(aim));
        process.kill(pidOf(aim), 'SIGKILL');
      }
    },
  );
  expect(aims.flatMap(({ name, restarts }) => Array(restarts).fill(name)).sort()).toEqual(victims.sort());
  return summary;
}
