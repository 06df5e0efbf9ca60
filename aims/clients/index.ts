import { defineAim } from '../../aif/sdk/index.js';
import { GAMES } from '../../games/index.js';
import { type CheatParams, ClientCheat } from '../../spg/anticheat/simulated-cheats/clients.js';
import { SimulatedClients } from '../../spg/evaluation/bots/clients.js';
import { openLinks } from '../../spg/evaluation/bots/links.js';
import { migrateClientsState } from '../../spg/evaluation/bots/migrations/clients-v1.js';
import { recordedPlayers } from '../../spg/evaluation/bots/recorded-players.js';
import { Bindings } from '../../spg/game/controllers/bindings.js';
import { initialFrame } from '../../spg/game/game.js';
import { type MatchParams, openGame } from '../../spg/game/loader/open-game.js';
import type { CD, GS, Truth } from '../../spg/game/messages/wire.generated.js';
import { ownSnapshot } from '../../spg/game/own-snapshot.js';
import { MAX_LEAD_TICKS, tickMs } from '../../spg/game/timeline.js';
import { warmUp } from '../../spg/game/warm-up.js';
import { warmUpMatch } from '../../spg/server/gse/warm-up.js';

interface Shape {
  inputs: { FromGSE: GS };
  outputs: { CD: CD; Truth: Truth };
  params: MatchParams & CheatParams & { ticks: number; network: string; redundancy: number };
}

export default defineAim<Shape>(async (aim) => {
  const { players, seed, ticks, redundancy, network } = aim.params;
  const { layout, controls, game } = await openGame(aim, GAMES);
  const makeLink = await openLinks(aim.access.open('network') ?? network, seed);
  const recording = aim.access.open('inputs');
  const recorded = recording && (await recordedPlayers(recording, layout, players, seed));
  if (!recorded) warmUp(aim.clock, warmUpMatch(layout, game, players));
  const cheat = new ClientCheat(layout, aim.params);
  const options = { layout, players, makeLink, redundancy, ticks, sending: cheat.sending.bind(cheat) };
  const bindings = new Bindings({ layout, controls });
  let clients = new SimulatedClients(options);
  // The newest frame that the bots have seen.
  let seen = initialFrame(layout, game, players);
  const repeatable = recorded ?? game.bots(seen);
  const warmUpClients = new SimulatedClients(options);
  warmUp(aim.clock, () => bindings.write(warmUpClients.step(repeatable).arrived));
  aim.shareInputs();
  aim.on('FromGSE', ({ frame }) => void (seen = frame));

  return {
    start() {
      // After a restart, the steps since the last snapshot are simulated again, but their messages are not sent again.
      const sentTick = aim.lastSent('Truth')?.tick ?? -Infinity;
      // The scorer skips a lost Truth once the next one arrives. The last has no next, so it must be sent again.
      if (clients.lastTruth && sentTick < ticks - 1) aim.send('Truth', clients.lastTruth);
      const play = (index: number): void => {
        if (seen.tick >= ticks - 1 && clients.lastTruth) return timer.cancel();
        const source = cheat.source(recorded ?? game.bots(seen), repeatable, () => game.aimbot?.(seen));
        for (let tick = clients.state.tick; tick <= index - MAX_LEAD_TICKS; tick++) {
          const { arrived, truth } = clients.step(source);
          if (tick <= sentTick) continue;
          if (arrived.ticks.length > 0) aim.send('CD', { blocks: [bindings.write(arrived)] });
          if (truth) aim.send('Truth', truth);
        }
      };
      const timer = aim.clock.every(tickMs(layout), play, 0);
    },
    // After a crash, bots choose their pending input from an older GS. A stepped match then keeps its hash only if
    // a recording drives the players.
    ...ownSnapshot(
      'clients 1',
      () => ({ state: clients.state, seen }),
      (saved) => {
        clients = new SimulatedClients(options, migrateClientsState(saved.state));
        seen = saved.seen;
      },
    ),
  };
});
