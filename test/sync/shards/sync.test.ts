import fc from 'fast-check';
import { openResource } from '../../../aif/index.js';
import { readChanges } from '../../../spg/sync/shards/changes.js';
import { ChunkMap } from '../../../spg/sync/shards/chunk-map.js';
import { Kind } from '../../../spg/sync/shards/messages.js';
import { replayWorld } from '../../../spg/sync/shards/replay-world.js';
import { SEEDED } from '../../support/files.js';
import { changesFile, cluster, expectEqualReplicas, SYNCS, syntheticChanges } from './support.js';

const ROWS = syntheticChanges();
const TIMING = { ticks: 200, tickMs: 50, firstMs: 0, snapshotTicks: 10 };

let changes;
let expectedHash;
const worldOf = (servers, chunkBytes = 16) =>
  replayWorld(changes, new ChunkMap(changes.positions, servers, 2), TIMING, chunkBytes);
const replay = (servers, options, chunkBytes) =>
  cluster(worldOf(servers, chunkBytes), { reach: 2, ...options });

beforeAll(async () => {
  changes = await readChanges(await openResource(changesFile(ROWS)));
  expectedHash = (await replay(1)).settle().stateHash;
});

function expectCorrectWorld(summary, sync) {
  expectEqualReplicas(summary, sync);
  expect(summary.stateHash).toBe(expectedHash);
}

describe.each(SYNCS)('%s', (sync) => {
  test.each([2, 3, 4, 16])('%i servers end alike, also with 5%% of messages dropped', async (servers) => {
    for (const loss of [0, 0.05]) {
      const summary = (await replay(servers, { sync, loss })).settle();
      expectCorrectWorld(summary, sync);
      if (loss > 0) expect(summary.dropped).toBeGreaterThan(0);
      else expect(summary.dropped).toBe(0);
    }
  });

  test('a server that is cut off falls behind, and then catches up', async () => {
    const run = await replay(3, { sync, cutOffs: [{ server: 1, fromTick: 50, toTick: 300 }] });
    run.runTo(299);
    const { isSettled, replicas } = run.scorer.compare(299);
    expect(isSettled).toBe(false);
    expect(replicas.equal).toBeLessThan(replicas.held);
    expectCorrectWorld(run.settle(), sync);
  });

  test('a server that restarts after the last change gets every replica again', async () => {
    const run = await replay(3, { sync });
    run.runTo(250);
    run.restart(1);
    run.runTo(260);
    expect(run.scorer.compare(260).isSettled).toBe(false);
    expectCorrectWorld(run.settle(), sync);
  });

  test('a region moves, and its readers select what they did', async () => {
    const run = await replay(3, { sync, moves: [{ region: 0, server: 1, tick: 95 }] });
    const { subscriptions } = run.servers[2];
    const summary = run.settle();
    expectCorrectWorld(summary, sync);
    expect(summary.owners).toEqual([1, 1, 2]);
    expect(run.servers[2].subscriptions).toBe(subscriptions);
  });
});

test('any mix of loss, delay, cut-offs, moves and restarts ends in the same world', async () => {
  const server = fc.nat(2);
  const tick = fc.nat(199);
  const few = (item) => fc.array(item, { maxLength: 3 });
  const faults = fc.record({
    sync: fc.constantFrom(...SYNCS),
    network: fc.constantFrom('perfect', 'poor'),
    loss: fc.constantFrom(0, 0.3),
    seed: fc.nat(),
    moves: few(fc.record({ region: server, server, tick })).map((all) => all.sort((a, b) => a.tick - b.tick)),
    cutOffs: few(fc.record({ server, fromTick: tick, toTick: fc.nat(300) })),
    restarts: few(fc.record({ server, tick })),
  });
  const property = fc.asyncProperty(faults, async ({ restarts, ...options }) => {
    const run = await replay(3, options);
    run.runTo(199, (now) => restarts.forEach((each) => each.tick === now && run.restart(each.server)));
    expect(run.settle()).toMatchObject({ isSettled: true, stateHash: expectedHash });
  });
  await fc.assert(property, { ...SEEDED, numRuns: 30 });
});

test("a replica holds the file's last change to its chunk", async () => {
  const world = worldOf(4);
  const run = await cluster(world);
  run.settle();
  const expected = world.chunkMap.chunks.map(({ x, z }) => {
    const own = ROWS.filter((row) => row[1] === x && row[2] === z);
    return [x, z, own.at(-1)[0], own.length];
  });
  const held = run.servers[3].store.contents.map((bytes) => [
    ...new Int32Array(new Uint8Array(bytes).buffer),
  ]);
  expect(held).toEqual(expected);
});

test('a region that no other server reads publishes nothing', async () => {
  const far = await readChanges(
    await openResource(
      changesFile([
        [0, -100, 0],
        [0, 100, 0],
      ]),
    ),
  );
  const run = await cluster(replayWorld(far, new ChunkMap(far.positions, 2, 2), TIMING, 16), {
    sync: 'border',
  });
  expect(run.settle()).toMatchObject({ isSettled: true, published: { messages: 0 }, replicas: { held: 0 } });
});

test('one wrong byte in one replica is found', async () => {
  const run = await replay(2);
  run.settle();
  const { store, heldChunks } = run.servers[0];
  store.put(
    heldChunks.at(-1),
    1000,
    store.contents[heldChunks.at(-1)].map((byte, at) => (at === 15 ? byte ^ 1 : byte)),
  );
  run.runTo(400);
  const { isSettled, replicas, serverHashes } = run.scorer.summary();
  expect([isSettled, replicas.held - replicas.equal, new Set(serverHashes).size]).toEqual([false, 1, 2]);
});

test('with four servers, each method sends what it should', async () => {
  const traffic = {};
  for (const sync of SYNCS) {
    const run = await replay(4, { sync }, 4096);
    const summary = run.settle();
    const listed = (kind) =>
      run.sent.reduce((sum, { message }) => sum + (message.kind === kind ? message.chunks.length : 0), 0);
    const isByName = run.sent.every(({ key }) => !key.startsWith('inbox'));
    traffic[sync] = { ...summary, copies: listed(Kind.chunks), entries: listed(Kind.manifest), isByName };
  }
  const { unicast, chunk, manifest, delta, border } = traffic;
  const versions = new Set(ROWS.map(String)).size;
  expect([unicast, chunk, manifest, delta].map(({ copies }) => copies)).toEqual([
    3 * versions,
    versions,
    versions,
    versions,
  ]);
  expect(SYNCS.filter((sync) => !traffic[sync].isByName)).toEqual(['unicast']);
  expect(delta.entries).toBe(versions);
  expect(manifest.entries).toBeGreaterThan(4 * versions);
  expect(manifest.published.bytes).toBeLessThan(unicast.published.bytes / 2);
  expect(border.delivered.bytes).toBeLessThan(unicast.delivered.bytes / 2);
});
