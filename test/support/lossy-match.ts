import { noise } from '../../netcode/random.js';
import { emptyRows, sequentialIds } from '../../spg/game/messages/frame.js';
import { layout, newMatch, tick as playTick } from './match.js';

/** Outages come in blocks of this many ticks. The input of a block's first half arrives late, and the rest never. */
const BLOCK_TICKS = 6;
const LATE_TICKS = 4;

/**
 * The Scorer's messages for each tick of a match of bots, in which a third of the input is missing. Further options
 * go to `newMatch`.
 */
export function lossyMatch({ players, ticks, ...options }) {
  const { gse, game } = newMatch({ players, ...options });
  const isDown = (player, tick) => tick > 1 && noise(1, player, Math.floor(tick / BLOCK_TICKS)) < 1 / 3;
  const played = [];
  const messages = Array.from({ length: ticks }, (_, tick) => {
    const bots = game.bots(gse.latest);
    const inputs = emptyRows(sequentialIds(players), Object.keys(layout.inputs));
    played.push(Array.from(inputs.ids, (player) => bots(player, tick)));
    played[tick].forEach((values, player) => {
      inputs.columns.forEach((column, at) => (column.values[player] = values[at]));
      if (!isDown(player, tick)) gse.receiveInput(player, tick, values);
      const late = tick - LATE_TICKS;
      if (late >= 0 && late % BLOCK_TICKS < BLOCK_TICKS / 2)
        gse.receiveInput(player, late, played[late][player]);
    });
    const { state, hadPrediction, repeatLast } = playTick(gse, game);
    return { state, report: { tick, delayMs: 0, hadPrediction, repeatLast }, truth: { tick, inputs } };
  });
  return { game, messages };
}
