import { type Game, initialFrame, runEngine } from '../game/game.js';
import type { Layout } from '../game/layout.generated.js';
import { GameStateEngine } from './game-state-engine.js';

/** A private match of bots, one tick a call, with the engines called in place. */
export function rehearseMatch(layout: Layout, game: Game, players: number): (tick: number) => void {
  const gse = new GameStateEngine(
    { layout, correction: 'input', rollbackTicks: 0 },
    initialFrame(layout, game, players),
  );
  return (tick) => {
    const bots = game.bots(gse.latest);
    // One player's input is always missing, so that standing in is rehearsed too.
    for (let player = 0; player < players; player++) {
      if (player !== tick % players) gse.receiveInput(player, tick, bots(player, tick));
    }
    const simulation = gse.advance();
    for (let step = simulation.next(); !step.done;)
      step = simulation.next(runEngine(game, step.value.engine, step.value.frame));
  };
}
