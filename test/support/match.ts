import { arena } from '../../games/arena/index.js';
import { initialFrame, runEngine } from '../../spg/game/game.js';
import { column, emptyRows, sequentialIds } from '../../spg/game/messages/frame.js';
import { GameStateEngine } from '../../spg/server/gse/game-state-engine.js';
import { TwinFeed } from '../../spg/server/gse/twin-feed.js';
import { InlineTwin } from '../../spg/twin/twin.js';

export const { layout } = arena;
const OPEN_MAP = { version: 1, tileSize: 2000, walls: [] };

/** As `runInline`, but it can also go on with a simulation that a test has paused at `step`. */
export function finish(simulation, game, step = simulation.next()) {
  while (!step.done) step = simulation.next(runEngine(game, step.value.engine, step.value.frame));
  return step.value;
}

export function tick(gse, game) {
  if (gse.isStale) finish(gse.rollBack(), game);
  return finish(gse.advance(), game);
}

/**
 * An arena match with no runtime around it. `place` gives the first rows of some actor columns their starting values.
 */
export function newMatch({ players = 1, seed = 1, map = OPEN_MAP, place = {}, ...options } = {}) {
  const game = arena.create({ players, seed, map });
  const first = initialFrame(layout, game, players);
  for (const [name, values] of Object.entries(place)) column(first.actors, name).set(values);
  const twin = new TwinFeed(layout);
  const gse = new GameStateEngine({ layout, correction: 'input', rollbackTicks: 8, twin, ...options }, first);
  return {
    twin,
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

const CLASSIC = new InlineTwin({ layout });

/**
 * Answers the GSE's requests as a twin with no model does, except that the columns in `values` get those values.
 * A position there is the move in each tick. Returns the requests.
 */
export function answer({ gse, twin }, values = {}, predict = CLASSIC.predict) {
  const requests = gse.twinRequests();
  for (const prediction of requests.map(predict)) {
    for (const { name, values: all } of prediction.columns.filter((each) => each.name in values))
      all.set(
        Array.from(
          prediction.gaps,
          (gap) => values[name] * (layout.state[name]?.kind === 'position' ? gap : 1),
        ),
      );
    twin.receive(prediction);
  }
  return requests;
}
