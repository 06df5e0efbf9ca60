import { type Frame, type Game, noise, rowOf } from '../../spg/game/index.js';
import { towards } from './behaviour.js';
import { Grid } from './grid.js';
import { actorsOf, SIGHT } from './layout.js';
import { length, type World } from './world.js';

const FIRING_RANGE = 300;
const CLOSE_RANGE = 90;
const EDGE = 80;
const WANDER_TICKS = 120;

/** From -1 to 1 and back, once for each whole number. */
function triangle(phase: number): number {
  return 1 - 4 * Math.abs(phase - Math.floor(phase) - 0.5);
}

/** Bots close in on the nearest actor and weave as they go, each to a beat of its own that changes now and then. */
export function bots(world: World, frame: Frame): ReturnType<Game['bots']> {
  const actors = actorsOf(frame);
  const grid = new Grid(actors.x, actors.y, actors.alive, SIGHT);
  const { seed, centre, size } = world;
  return (player, tick) => {
    const row = rowOf(frame.actors.ids, player);
    if (actors.alive[row] !== 1) return [0, 0, 0];
    const [x, y] = [actors.x[row]!, actors.y[row]!];
    const leg = Math.floor(tick / WANDER_TICKS + noise(seed, player, 0, -3));
    const target = actors.margin[row]! < EDGE ? -1 : grid.nearest(x, y, row);
    const wanders = target < 0 && actors.margin[row]! >= EDGE;
    const goalX = actors.x[target] ?? (wanders ? size * noise(seed, player, leg, -4) : centre);
    const goalY = actors.y[target] ?? (wanders ? size * noise(seed, player, leg, -5) : centre);
    const distance = length(goalX - x, goalY - y);
    const ahead = towards(goalX - x, goalY - y, distance < CLOSE_RANGE ? -1 : 1);
    const weave = 1.5 * triangle(tick / (30 + 50 * noise(seed, player, leg, -6)));
    const stick = towards(ahead.x - weave * ahead.y, ahead.y + weave * ahead.x);
    const isLinedUp =
      target >= 0 && distance >= CLOSE_RANGE && distance < FIRING_RANGE && Math.abs(weave) < 0.25;
    return [stick.x, stick.y, isLinedUp ? 1 : 0];
  };
}
