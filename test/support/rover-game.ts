// A game whose motion is so smooth that the twin's errors are smaller than an export's rounding.
import { createRandom } from '../../netcode/random.js';
import { syntheticGame } from './synthetic-games.js';

const LAYOUT = {
  name: 'rover',
  tickRate: 20,
  inputs: { wheel: { kind: 'analogue', min: -1, max: 1 }, pedal: { kind: 'digital' } },
  state: {
    x: { kind: 'position' },
    z: { kind: 'position' },
    heading: { kind: 'angle', period: 360, engine: 'physics' },
    speed: { kind: 'number', engine: 'physics' },
    gait: { kind: 'category', engine: 'behaviour' },
    clock: { kind: 'number' },
    vehicle: { kind: 'category' },
  },
};

/** The index of each cell in a row. */
export const ROVER = { wheel: 0, pedal: 1, x: 2, z: 3, heading: 4, speed: 5, gait: 6, clock: 7, vehicle: 8 };

function rover(random, pace) {
  let x = 20 + random() * 60;
  let z = 20 + random() * 60;
  let heading = random() * 360;
  let speed = 0;
  let wheel = 0;
  let targetWheel = 0;
  let pedal = 1;
  return (tick) => {
    if (random() < 0.05) targetWheel = random() * 2 - 1;
    if (random() < 0.04) pedal = Number(random() < 0.75);
    wheel += (targetWheel - wheel) * 0.4;
    heading = (heading + 7 * wheel + 360) % 360;
    speed += (pedal * 0.3 * pace - speed) * 0.3;
    x += speed * Math.cos((heading * Math.PI) / 180);
    z += speed * Math.sin((heading * Math.PI) / 180);
    return [wheel, pedal, x, z, heading, speed * 20, pedal ? 'drive' : 'coast', tick * 50, 'buggy'];
  };
}

/** A step is 0.3 units at full speed, times `pace`. Every number is written with so many `decimals`. */
export function roverGame({ matches = 1, players = 2, ticks = 1200, seed = 1, decimals = 3, pace = 1 } = {}) {
  const written = (cell) => (typeof cell === 'number' ? Number(cell.toFixed(decimals)) + 0 : cell);
  const rows = Array.from({ length: matches * players }).flatMap((_, at) => {
    const step = rover(createRandom(seed, at), pace);
    const [match, player] = [`m${Math.floor(at / players)}`, `p${at % players}`];
    return Array.from({ length: ticks }, (_, tick) => ({
      match,
      player,
      tick,
      cells: step(tick).map(written),
    }));
  });
  return syntheticGame(LAYOUT, rows);
}
