// One server of a sharded world. It ticks a `ShardServer`, and keeps its subscriptions up to date.
// The design follows Moll et al. (ICN 2019), with the broker's subjects in place of Named Data Networking's
// names.
import { defineAim, type Timer } from '../../aif/sdk/index.js';
import { GAMES } from '../../games/index.js';
import { openLinks } from '../../spg/evaluation/bots/links.js';
import type { CD } from '../../spg/game/messages/wire.generated.js';
import { GameWorld } from '../../spg/sync/shards/game/game-world.js';
import { openWorld, type WorldParams } from '../../spg/sync/shards/open-world.js';
import type { Sync } from '../../spg/sync/shards/replication/methods.js';
import { parseCutOffs, parseMoves } from '../../spg/sync/shards/schedule.js';
import { ShardServer } from '../../spg/sync/shards/server.js';
import type { Message, Report } from '../../spg/sync/shards/wire.generated.js';
import { tickAt, timeOf } from '../../spg/sync/shards/world.js';

interface Shape {
  inputs: { FromServers: Message; CD: CD; End: boolean };
  outputs: { ToServers: Message; Report: Report };
  params: WorldParams & {
    sync: Sync;
    reach: number;
    network: string;
    loss: number;
    moves: string;
    cutOff: string;
  };
}

export default defineAim<Shape>(async (aim) => {
  const { params, clock } = aim;
  const world = await openWorld(aim, GAMES);
  const bounds = { servers: params.servers, ticks: world.ticks };
  const options = {
    ...params,
    server: aim.replica.index,
    moves: parseMoves(params.moves, bounds),
    cutOffs: parseCutOffs(params.cutOff, bounds),
    makeLink: await openLinks(aim.access.open('network') ?? params.network, params.seed),
  };
  let server = new ShardServer(world, options);
  let selected: string[] | undefined;
  const select = async (): Promise<void> => {
    if (selected === server.subscriptions) return;
    selected = server.subscriptions;
    await aim.select('FromServers', selected);
  };
  await select();

  let alarm: { tick: number; timer: Timer } | undefined;
  const wakeAt = (tick = Infinity): void => {
    if (tick >= (alarm?.tick ?? Infinity)) return;
    alarm?.timer.cancel();
    alarm = { tick, timer: clock.at(timeOf(world, tick), runTick) };
  };
  const runTick = (): void => {
    const { report, messages } = server.runTick(clock.nowMs());
    aim.send('Report', report);
    for (const { key, message } of messages) aim.send('ToServers', message, key);
    // Subscriptions change between two ticks, when no server sends, so that a stepped run repeats exactly.
    if (selected !== server.subscriptions) clock.after(world.tickMs / 4, select);
    alarm = undefined;
    wakeAt(server.nextTick);
  };

  aim.on('FromServers', (message) => wakeAt(server.deliver(message, clock.nowMs())));
  aim.on('CD', (data) => {
    if (world instanceof GameWorld) world.inputs.receive(data, tickAt(world, clock.nowMs()));
  });
  aim.on('End', () => server.end());

  return {
    // A restart continues from the last report. A snapshot could be older than a handover, and would
    // duplicate its actor.
    async start() {
      const last = aim.lastSent('Report');
      if (last) server = new ShardServer(world, options, last);
      await select();
      wakeAt(server.nextTick);
    },
  };
});
