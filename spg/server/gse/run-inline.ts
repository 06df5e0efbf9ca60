import { type Game, runEngine } from '../../game/game.js';
import type { SimulationSteps } from './game-state-engine.js';

/** Runs a simulation to its end, calling the game's engines directly in place of their AIMs. */
export function runInline<Result>(simulation: SimulationSteps<Result>, game: Game): Result {
  let step = simulation.next();
  while (!step.done) step = simulation.next(runEngine(game, step.value.engine, step.value.frame));
  return step.value;
}
