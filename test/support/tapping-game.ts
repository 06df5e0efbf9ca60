// A game in which a tick is a millisecond. A client writes a row for each frame, and one for each press and release.
import { createRandom } from '../../netcode/random.js';
import { syntheticGame } from './synthetic-games.js';

export const TAPPING_LAYOUT = {
  name: 'tapping',
  tickRate: 1000,
  inputs: { key: { kind: 'digital' } },
  state: { x: { kind: 'position' }, y: { kind: 'position' } },
};

/** One simulated person's rows, as `[tick, key, x, y]`. `holdMs` and `restMs` draw how long the key is down, and up. */
export function tappingRows({
  seed = 1,
  seconds = 30,
  frameMs = 1000 / 60,
  holdMs = (random) => 50 + 100 * random(),
  restMs = (random) => 100 + 400 * random(),
} = {}) {
  const random = createRandom(seed);
  const phase = 6 * random();
  const rows = [];
  let [key, nextFrame, nextChange] = [0, 0, Math.round(restMs(random))];
  for (let tick = 0; tick < 1000 * seconds; tick++) {
    const [isFrame, isChange] = [tick >= nextFrame, tick >= nextChange];
    if (isFrame) nextFrame += frameMs;
    if (isChange) {
      key = 1 - key;
      nextChange += Math.round((key ? holdMs : restMs)(random));
    }
    const position = [200 * Math.sin(phase + tick / 300), 150 * Math.cos(phase + tick / 470)];
    if (isFrame || isChange)
      rows.push([tick, key, ...position.map((value) => Number((value + random()).toFixed(1)))]);
  }
  return rows;
}

/** `plays` has the options of `tappingRows` under each player's name. Each plays a match of their own. */
export function tappingGame(plays) {
  const rows = Object.entries(plays).flatMap(([player, options]) =>
    tappingRows(options).map(([tick, ...cells]) => ({ match: `by ${player}`, player, tick, cells })),
  );
  return syntheticGame(TAPPING_LAYOUT, rows);
}
