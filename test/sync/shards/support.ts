import { join } from 'node:path';
import { coversKey } from '../../../aif/communication/bus/subjects.js';
import { createRandom } from '../../../netcode/random.js';
import { openLinks } from '../../../spg/evaluation/bots/links.js';
import { ShardScorer } from '../../../spg/sync/shards/scorer.js';
import { ShardServer } from '../../../spg/sync/shards/server.js';
import { timeOf } from '../../../spg/sync/shards/world.js';
import { folderWith } from '../../support/files.js';
import { range, watchRun } from '../../support/workflows.js';

export const SYNCS = ['unicast', 'chunk', 'manifest', 'delta', 'border'];

/** Rows of `[tick, x, z]`: `each` changes every ten ticks, anywhere in a square around the origin. */
export function syntheticChanges({ ticks = 200, side = 16, each = 30 } = {}) {
  const random = createRandom(7);
  const coordinate = () => Math.floor(side * (random() - 0.5));
  return range(ticks / 10).flatMap((step) => range(each).map(() => [10 * step, coordinate(), coordinate()]));
}

export function changesFile(rows = syntheticChanges()) {
  return join(folderWith({ 'changes.csv': ['tick,chunk_x,chunk_z', ...rows].join('\n') }), 'changes.csv');
}

/**
 * Runs all the servers of a world in memory, on a stepped clock. A message goes to each server that selects
 * its key.
 */
export async function cluster(world, { network = 'perfect', ...settings } = {}) {
  const count = world.chunkMap.regions.length;
  const defaults = { servers: count, sync: 'manifest', reach: 4, seed: 1, loss: 0, moves: [], cutOffs: [] };
  const options = { ...defaults, makeLink: await openLinks(network, settings.seed ?? 1), ...settings };
  const servers = range(count).map((server) => new ShardServer(world, { ...options, server }));
  const scorer = new ShardScorer(world);
  const sent = [];
  let tick = -1;
  const step = () => {
    const nowMs = timeOf(world, ++tick);
    const results = servers
      .filter((server) => server.nextTick <= tick)
      .map((server) => server.runTick(nowMs));
    for (const { report, messages } of results) {
      scorer.add(report);
      sent.push(...messages);
      for (const { key, message } of messages)
        for (const server of servers)
          if (server.subscriptions.some((prefix) => coversKey(prefix, key))) server.deliver(message, nowMs);
    }
  };
  return {
    servers,
    scorer,
    sent,
    runTo(last, beforeTick = (_tick) => undefined) {
      while (tick < last) {
        beforeTick(tick + 1);
        step();
      }
    },
    restart(server) {
      servers[server] = new ShardServer(world, { ...options, server }, scorer.state.reports[server]);
    },
    /** Runs until the replicas equal their owners, or gives up. */
    settle(maxExtraTicks = 2000) {
      this.runTo(world.ticks);
      while (!scorer.compare(tick).isSettled && tick < world.ticks + maxExtraTicks) this.runTo(tick + 10);
      return scorer.summary();
    },
  };
}

/** Runs the workflow, which must complete. `whileRunning` may act on the run meanwhile. */
export async function runShards(set, options = {}, whileRunning = async (_watched) => undefined) {
  const { file = 'shards', ...rest } = options;
  const watched = watchRun(file, { bus: 'inline', ...rest, set: { clock: 'stepped', ...set } });
  if (await watched.run.start()) await whileRunning(watched);
  const { status, error, outputs, aims } = await watched.run.result;
  expect([status, error]).toEqual(['completed', undefined]);
  return { summary: outputs.Summary, aims, logs: watched.logs };
}

export function expectEqualReplicas({ isSettled, stateHash, serverHashes, ownerHashes, replicas }, sync) {
  expect([isSettled, replicas.equal, serverHashes]).toEqual([true, replicas.held, ownerHashes]);
  expect(replicas.held).toBeGreaterThan(0);
  if (sync !== 'border') expect(new Set(serverHashes)).toEqual(new Set([stateHash]));
}

export function expectExactlyOnce({ handovers, objects, effects }) {
  expect(handovers).toEqual({ sent: handovers.sent, received: handovers.sent, duplicated: 0, lost: 0 });
  expect([objects.received, effects.received]).toEqual([objects.sent, effects.sent]);
  expect(handovers.sent).toBeGreaterThan(0);
}
