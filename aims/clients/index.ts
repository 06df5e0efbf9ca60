import { defineAim } from '../../aif/sdk/index.js';
import { GAMES } from '../../games/index.js';
import { Bindings } from '../../spg/controllers/bindings.js';
import { initialFrame } from '../../spg/game/game.js';
import type { CD, Frame, Truth } from '../../spg/messages/wire.generated.js';
import { type MatchParams, openGame } from '../../spg/open-game.js';
import { rehearseMatch } from '../../spg/server/rehearsal.js';
import { MAX_LEAD_TICKS, tickMs } from '../../spg/server/timeline.js';
import { SimulatedClients } from '../../spg/simulation/clients.js';
import { createLinks } from '../../spg/simulation/links.js';
import { recordedPlayers } from '../../spg/simulation/recorded-players.js';
import { warmUp } from '../../spg/warm-up.js';

interface Shape {
  inputs: { GS: Frame };
  outputs: { CD: CD; Truth: Truth };
  params: MatchParams & { ticks: number; network: string; redundancy: number };
}

export default defineAim<Shape>(async (aim) => {
  const { players, seed, ticks, redundancy, network } = aim.params;
  const { layout, controls, game } = await openGame(aim, GAMES);
  warmUp(aim.clock, rehearseMatch(layout, game, players));
  const links = await createLinks(aim.access.open('network') ?? network, players, seed);
  const recording = aim.access.open('inputs');
  const people = recording && (await recordedPlayers(recording, layout, players, seed));
  const clients = new SimulatedClients({ layout, links, redundancy, ticks });
  const bindings = new Bindings({ layout, controls });
  let seen = initialFrame(layout, game, players);

  const play = (index: number): void => {
    const source = people ?? game.bots(seen);
    while (clients.tick <= index - MAX_LEAD_TICKS) {
      const { arrived, truth } = clients.step(source);
      if (arrived.length > 0) aim.send('CD', { blocks: [bindings.write(arrived)] });
      if (truth) aim.send('Truth', truth);
    }
  };
  const timer = aim.clock.every(tickMs(layout), play, 0);
  aim.on('GS', (frame) => {
    seen = frame;
    if (frame.tick >= ticks - 1 && clients.tick >= ticks) timer.cancel();
  });
});
