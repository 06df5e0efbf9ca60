import { type Game, initialFrame } from '../../game/game.js';
import type { Layout } from '../../game/layout.generated.js';
import { GameStateEngine } from './game-state-engine.js';
import { runInline } from './run-inline.js';
import type { TwinSource } from './twin-source.js';

const LATE_TICKS = 2;

/**
 * A throwaway match of bots that warms up the JIT compiler. Each call of the result plays one tick. Only the GSE, which
 * gives a `twin`, rolls back.
 */
export function warmUpMatch(
  layout: Layout,
  game: Game,
  players: number,
  twin?: TwinSource,
): (tick: number) => void {
  const gse = new GameStateEngine(
    { layout, correction: 'input', rollbackTicks: twin ? LATE_TICKS : 0, twin, ownGame: () => game },
    initialFrame(layout, game, players),
  );
  return (tick) => {
    const bots = game.bots(gse.latest);
    // One player's input is always late, so that the code for stand-ins and for rollbacks is warmed up too.
    for (let player = 0; player < players; player++) {
      if (player !== tick % players) gse.receiveInput(player, tick, bots(player, tick));
    }
    const lateTick = Math.max(0, tick - LATE_TICKS);
    gse.receiveInput(lateTick % players, lateTick, bots(lateTick % players, lateTick));
    if (gse.isStale) runInline(gse.rollBack(), game);
    gse.twinRequests();
    runInline(gse.advance(), game);
  };
}
