// Simulates the players of a sharded game, and sends their Controller Data to every server.
import { defineAim } from '../../aif/sdk/index.js';
import { GAMES } from '../../games/index.js';
import { SimulatedClients } from '../../spg/evaluation/bots/clients.js';
import { openLinks } from '../../spg/evaluation/bots/links.js';
import { migrateClientsState } from '../../spg/evaluation/bots/migrations/clients-v1.js';
import { recordedPlayers } from '../../spg/evaluation/bots/recorded-players.js';
import { Bindings } from '../../spg/game/controllers/bindings.js';
import { type MatchParams, openGame } from '../../spg/game/loader/open-game.js';
import type { CD } from '../../spg/game/messages/wire.generated.js';
import { ownSnapshot } from '../../spg/game/own-snapshot.js';
import { MAX_LEAD_TICKS, tickMs } from '../../spg/game/timeline.js';
import { WholeView } from '../../spg/sync/shards/game/whole-view.js';
import { MATCH_TICKS } from '../../spg/sync/shards/open-world.js';
import type { Report } from '../../spg/sync/shards/wire.generated.js';

interface Shape {
  inputs: { Report: Report };
  outputs: { CD: CD };
  params: MatchParams & { ticks?: number; network: string; redundancy: number };
}

export default defineAim<Shape>(async (aim) => {
  // A replay has no players.
  if (aim.access.open('changes')) return aim.on('Report', () => undefined);
  const { players, seed, ticks = MATCH_TICKS, redundancy, network } = aim.params;
  const opened = await openGame(aim, GAMES);
  const { layout, game } = opened;
  const makeLink = await openLinks(aim.access.open('network') ?? network, seed);
  const recording = aim.access.open('inputs');
  const people = recording && (await recordedPlayers(recording, layout, players, seed));
  const options = { layout, players, makeLink, redundancy, ticks };
  const view = new WholeView(opened);
  const bindings = new Bindings(opened);
  let clients = new SimulatedClients(options);
  aim.on('Report', (report) => view.add(report));

  const play = (index: number): void => {
    const source = people ?? game.bots(view.frame());
    while (clients.state.tick <= index - MAX_LEAD_TICKS) {
      const { arrived } = clients.step(source);
      if (arrived.ticks.length > 0) aim.send('CD', { blocks: [bindings.write(arrived)] });
    }
    if (clients.lastTruth) timer.cancel();
  };
  const timer = aim.clock.every(tickMs(layout), play, 0);

  return ownSnapshot(
    'shard clients 1',
    () => clients.state,
    (saved) => (clients = new SimulatedClients(options, migrateClientsState(saved))),
  );
});
