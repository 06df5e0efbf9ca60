import { join } from 'node:path';
import { DATA, describeWithData } from '../../support/files.js';
import { aif } from '../../support/processes.js';
import { describeWithBroker, HAS_BROKER, untilRead } from '../../support/workflows.js';
import { runWithKills } from './kills.js';
import {
  changesFile,
  expectEqualReplicas,
  expectExactlyOnce,
  runShards,
  SYNCS,
  syntheticChanges,
} from './support.js';

const changes = changesFile(syntheticChanges({ ticks: 600, side: 32 }));

async function command(set, bus = 'inline') {
  const flags = Object.entries({ clock: 'stepped', ...set }).flatMap((pair) => ['--set', pair.join('=')]);
  const { status, stdout, stderr } = await aif(['run', 'shards', '--json', '--bus', bus, ...flags]);
  expect([status, stderr]).toEqual([0, expect.any(String)]);
  return JSON.parse(stdout).outputs.Summary;
}

test.each([2, 3, 4, 16])(
  'the workflow ends alike on %i servers by each method, with 5%% dropped',
  async (servers) => {
    const hashes = new Set();
    for (const sync of SYNCS) {
      const options = HAS_BROKER ? { bus: 'nats', place: { '*': 'all', 'Server[1]': 'one' } } : {};
      const { summary } = await runShards({ changes, servers, sync, loss: 0.05 }, options);
      expectEqualReplicas(summary, sync);
      hashes.add(summary.stateHash);
    }
    expect(hashes.size).toBe(1);
  },
);

test('a server is swapped in a match, and handover stays exactly once', async () => {
  const set = { clock: 'realtime', servers: 2, players: 16, ticks: 240 };
  const { summary, aims } = await runShards(set, {}, async ({ run }) => {
    await untilRead(run, 'Server[1]', ({ outputs }) =>
      outputs.some(({ name, sent }) => name === 'Report' && sent > 60),
    );
    await run.swap({ aim: 'Server[1]', implementation: 'Shard-Server' });
  });
  expect(aims.find(({ name }) => name === 'Server[1]').swaps).toBe(1);
  expectEqualReplicas(summary);
  expectExactlyOnce(summary);
});

describeWithBroker('on NATS', () => {
  test.each(['arena', 'pong'])('a stepped match of %s, with faults, is the same as inline', async (game) => {
    const set = { game, servers: 3, ticks: 300, network: 'poor', moves: '0:1@100', cutOff: '2@80-160' };
    const summary = await command(set, 'nats');
    expectEqualReplicas(summary);
    expectExactlyOnce(summary);
    expect(await command(set)).toEqual(summary);
  });

  test('a replay whose servers are killed ends as an undisturbed one', async () => {
    const set = { changes, sync: 'delta', moves: '0:1@200' };
    const kills = [
      [100, 'Server[2]'],
      [200, 'Server[1]'],
      [400, 'Server[0]'],
    ];
    expect((await runWithKills(set, kills)).serverHashes).toEqual((await command(set)).serverHashes);
  });

  test('in real time, every kind of AIM may be killed, and handover stays exactly once', async () => {
    const set = { clock: 'realtime', servers: 3, players: 16, ticks: 600, loss: 0.05, sync: 'border' };
    const kills = [
      [60, 'Server[0]'],
      [200, 'Clients'],
      [300, 'Scorer'],
      [450, 'Server[0]'],
      [450, 'Server[1]'],
    ];
    const summary = await runWithKills(set, kills);
    expectEqualReplicas(summary, 'border');
    expectExactlyOnce(summary);
  });
});

describeWithData('on real chunk changes', () => {
  test("the manifest publishes, and the border delivers, under half of unicast's bytes", async () => {
    const replay = (sync) => command({ changes: join(DATA, 'chunks/changes.csv.gz'), sync });
    const unicast = await replay('unicast');
    const manifest = await replay('manifest');
    const border = await replay('border');
    expectEqualReplicas(manifest);
    expectEqualReplicas(border, 'border');
    expect(manifest.published.bytes).toBeLessThan(unicast.published.bytes / 2);
    expect(border.delivered.bytes).toBeLessThan(unicast.delivered.bytes / 2);
  });
});
