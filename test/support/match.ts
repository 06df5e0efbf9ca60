import { arena } from '../../games/arena/index.js';
import { initialFrame, runEngine } from '../../spg/game/game.js';
import { column, emptyRows, pickRows, sequentialIds } from '../../spg/messages/frame.js';
import { GameStateEngine } from '../../spg/server/game-state-engine.js';

export const { layout } = arena;
const OPEN_MAP = { version: 1, tileSize: 2000, walls: [] };

/** Runs a simulation to its end, with the engines called in place. */
export function finish(simulation, game, step = simulation.next()) {
  while (!step.done) step = simulation.next(runEngine(game, step.value.engine, step.value.frame));
  return step.value;
}

export function tick(gse, game) {
  if (gse.isStale) finish(gse.rollBack(), game);
  return finish(gse.advance(), game);
}

/** A match in one function. `place` sets the first rows of the actors' columns. */
export function newMatch({ players = 1, seed = 1, map = OPEN_MAP, place = {}, ...options } = {}) {
  const game = arena.create({ players, seed, map });
  const first = initialFrame(layout, game, players);
  for (const [name, values] of Object.entries(place)) column(first.actors, name).set(values);
  const gse = new GameStateEngine({ layout, correction: 'input', rollbackTicks: 8, ...options }, first);
  return {
    game,
    gse,
    /** One tick, with an input for each player that has one. */
    play(...inputs) {
      inputs.forEach((values, player) => values && gse.receiveInput(player, gse.latest.tick + 1, values));
      return tick(gse, game);
    },
    value: (name, row = 0) => column(gse.latest.actors, name)[row],
  };
}

/** One player mid-map, with the CPU actor far out of sight. */
export const ALONE = { x: [2000, 800], y: [2000, 800] };

export function inputRows(values) {
  const rows = emptyRows(sequentialIds(1), Object.keys(layout.inputs));
  rows.columns.forEach((input, at) => (input.values[0] = values[at]));
  return rows;
}

/** A GSp for the next tick of a one-player match: this input, and the last state with these values changed. */
export function predictionFor({ latest }, input, state = {}) {
  const actors = pickRows(latest.actors, [...latest.actors.ids.keys()]);
  for (const [name, value] of Object.entries(state)) column(actors, name)[0] = value;
  return { ...latest, tick: latest.tick + 1, inputs: inputRows(input), actors };
}
