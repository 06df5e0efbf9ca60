import { type Game, initialFrame, runEngine } from '../../game/game.js';
import type { Layout } from '../../game/layout.generated.js';
import { GameStateEngine, type Simulation } from './game-state-engine.js';
import type { TwinSource } from './twin-source.js';

/** Runs a simulation to its end, with the engines called in place. */
export function runInPlace<Result>(simulation: Simulation<Result>, game: Game): Result {
  let step = simulation.next();
  while (!step.done) step = simulation.next(runEngine(game, step.value.engine, step.value.frame));
  return step.value;
}

/** A private match of bots, one tick a call. */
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
    // One player's input is always missing, so that standing in is rehearsed too.
    for (let player = 0; player < players; player++) {
      if (player !== tick % players) gse.receiveInput(player, tick, bots(player, tick));
    }
    gse.questions();
    runInPlace(gse.advance(), game);
  };
}
