import { countAtBroker } from '../../../bench/broker-counts.js';
import { folderWith } from '../../support/files.js';
import { describeWithBroker, runToEnd } from '../../support/workflows.js';
import { runWithKills } from './kills.js';
import { changesFile, expectEqualReplicas, expectExactlyOnce, runShards } from './support.js';

const changes = changesFile();

async function failureOf(set) {
  return (await runToEnd('shards', { bus: 'inline', set: { clock: 'stepped', ...set } })).result;
}

test('a file is replayed to its end, in real time as when stepped, and unused parameters get a warning', async () => {
  const set = { changes, servers: 2, tickRate: 1000 };
  const { summary, logs } = await runShards({
    ...set,
    game: 'pong',
    correction: 'state',
    model: folderWith({ a: '' }),
  });
  expectEqualReplicas(summary);
  expect(summary).toMatchObject({ ticks: 191, lateTicks: 0 });
  const warned = logs.flatMap(({ msg }) => /^(\w+) has no effect/.exec(msg)?.[1] ?? []);
  expect(warned).toEqual(['model', 'correction', 'game']);
  expect((await runShards({ ...set, clock: 'realtime' })).summary.serverHashes).toEqual(summary.serverHashes);
});

test('a world of two chunks, as far apart as they can be, is shared by four servers', async () => {
  const far = changesFile([
    [5, -(2 ** 31), 2 ** 31 - 1],
    [8, 2 ** 31 - 1, -(2 ** 31)],
  ]);
  const { summary } = await runShards({ changes: far });
  expectEqualReplicas(summary);
  expect(summary).toMatchObject({ ticks: 4, replicas: { held: 6 } });
});

test('replicas that never catch up fail the run, and bad input is named', async () => {
  expect(await failureOf({ changes, servers: 2, loss: 1, settleSeconds: 1 })).toMatchObject({
    status: 'failed',
    error: { message: expect.stringMatching(/1 s after the last tick, (\d+) of \1 replicas differ/) },
    outputs: { Summary: { isSettled: false } },
  });
  expect((await failureOf({ changes: changesFile([[0, 'a', 1]]) })).error).toMatchObject({
    isInputError: true,
    message: expect.stringContaining('line 2, column "chunk_x"'),
  });
});

describeWithBroker('on NATS', () => {
  test("the counts are the broker's own", async () => {
    const counts = await countAtBroker({ changes, clock: 'stepped', servers: 3, sync: 'border', loss: 0.05 });
    const { published, delivered } = counts.summary;
    expect([published, delivered.messages]).toEqual([counts.published, counts.deliveredMessages]);
    expect(counts.out.bytes).toBeGreaterThan(delivered.bytes);
    expect(counts.out.bytes).toBeLessThan(1.25 * delivered.bytes);
  });

  test('a server whose process is killed goes on with its players, and catches up', async () => {
    const summary = await runWithKills({ servers: 2, players: 16, ticks: 150, loss: 0.05 }, [
      [40, 'Server[1]'],
    ]);
    expectEqualReplicas(summary);
    expectExactlyOnce(summary);
  });
});
