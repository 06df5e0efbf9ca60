import { type Game, type GameDefinition, sequentialIds } from '../../spg/game/index.js';
import { ballTable, newBall } from './balls.js';
import { behaviour } from './behaviour.js';
import { bots } from './bots.js';
import { centreOf, courtOf, PADDLE_BODY, sideOf } from './court.js';
import { CONTROLS, LAYOUT } from './layout.js';
import { physics } from './physics.js';
import { rules } from './rules.js';
import { pongView } from './view.js';

/** With an odd number of players, the last paddle is the CPU's. */
function initialState(players: number): ReturnType<Game['initialState']> {
  const courts = Math.ceil(players / 2);
  const ids = sequentialIds(2 * courts);
  const columns = {
    x: Float32Array.from(ids, (id) => centreOf(courtOf(id)).x + sideOf(id) * PADDLE_BODY.x),
    y: Float32Array.from(ids, (id) => centreOf(courtOf(id)).y),
  };
  const balls = Array.from({ length: courts }, (_, court) => newBall(2 * court, 0, 0));
  return { ids, columns, objects: [ballTable(balls)] };
}

/** Pong, with a court for every two players. */
const pong: GameDefinition = {
  layout: LAYOUT,
  controls: CONTROLS,
  create: (options) => ({
    initialState: () => initialState(options.players),
    engines: {
      behaviour: (frame) => behaviour(options, frame),
      physics: (frame) => physics(options.seed, frame),
      rules: (frame) => rules(options.players, frame),
    },
    bots: (frame) => bots(options.seed, frame),
    key: { operations: ['point', 'win'], columns: ['score', 'wins'] },
    view: pongView(options.players),
  }),
};

export default pong;
