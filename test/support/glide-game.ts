// A synthetic game that knows its velocity better than its positions show it, since each step takes an uneven time.
import { createRandom } from '../../netcode/random.js';

export const TICK_RATE = 10;

/** One player's rows. `vx`, `vy` and `speed` are in units a tick, and `heading` in degrees from y towards x. */
export function glide(seed, length = 300) {
  const random = createRandom(seed);
  let x = random() * 100;
  let y = random() * 100;
  let heading = random() * 360;
  let speed = 1;
  let turn = 0;
  return Array.from({ length }, (_, tick) => {
    if (random() < 0.1) turn = random() * 16 - 8;
    heading = (heading + turn + 360) % 360;
    speed += 0.1 * (2 * random() - speed);
    const [vx, vy] = [Math.sin, Math.cos].map((project) => speed * project((heading * Math.PI) / 180));
    const time = 0.8 + 0.4 * random();
    x += vx * time;
    y += vy * time;
    return { tick, x, y, vx, vy, heading, speed };
  });
}
