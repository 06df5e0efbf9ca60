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
  // Input comes from the gateway in an array of this kind.
  const values = new Float32Array(Object.keys(layout.inputs).length);
  return (tick) => {
    const bots = game.bots(gse.latest);
    const receive = (player: number, inputTick: number): void => {
      values.set(bots(player, inputTick));
      gse.receiveInput(player, inputTick, values);
    };
    // One player's input is always late, so that the code for stand-ins and for rollbacks is warmed up too.
    for (let player = 0; player < players; player++) if (player !== tick % players) receive(player, tick);
    if (tick >= LATE_TICKS) receive((tick - LATE_TICKS) % players, tick - LATE_TICKS);
    if (gse.isStale) runInline(gse.rollBack(), game);
    gse.twinRequests();
    runInline(gse.advance(), game);
  };
}
