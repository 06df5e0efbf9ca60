import { type Game, initialFrame } from '../../game/game.js';
import type { Layout } from '../../game/layout.generated.js';
import { GameStateEngine } from './game-state-engine.js';
import { runInline } from './run-inline.js';
import type { TwinSource } from './twin-source.js';

/** A throwaway match of bots that warms up the JIT compiler. Each call of the result plays one tick. */
export function warmUpMatch(
  layout: Layout,
  game: Game,
  players: number,
  twin?: TwinSource,
): (tick: number) => void {
  const gse = new GameStateEngine(
    { layout, correction: 'input', rollbackTicks: 0, twin },
    initialFrame(layout, game, players),
  );
  return (tick) => {
    const bots = game.bots(gse.latest);
    // One player's input is always missing, so that the code for stand-ins is warmed up too.
    for (let player = 0; player < players; player++) {
      if (player !== tick % players) gse.receiveInput(player, tick, bots(player, tick));
    }
    gse.twinRequests();
    runInline(gse.advance(), game);
  };
}
