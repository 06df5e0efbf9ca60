import { type Frame, type Game, noise, rowOf } from '../../spg/game/index.js';
import { towards } from './behaviour.js';
import { Grid } from './grid.js';
import { actorsOf, SIGHT } from './layout.js';
import { length, type World } from './world.js';

const FIRING_RANGE = 300;
const CLOSE_RANGE = 90;
const EDGE = 80;
const WANDER_TICKS = 120;

/** A triangle wave with a period of 1, from -1 to 1. */
function triangle(phase: number): number {
  return 1 - 4 * Math.abs(phase - Math.floor(phase) - 0.5);
}

/** Bots close in on the nearest actor and weave as they go, each with its own period, which changes now and then. */
export function bots(world: World, frame: Frame): ReturnType<Game['bots']> {
  const actors = actorsOf(frame);
  const grid = new Grid(actors.x, actors.y, actors.alive, SIGHT);
  const { seed, centre, size } = world;
  return (player, tick) => {
    const row = rowOf(frame.actors.ids, player);
    if (actors.alive[row] !== 1) return [0, 0, 0];
    const x = actors.x[row]!;
    const y = actors.y[row]!;
    const wanderIndex = Math.floor(tick / WANDER_TICKS + noise(seed, player, 0, -3));
    const target = actors.margin[row]! < EDGE ? -1 : grid.nearest(x, y, row);
    const wanders = target < 0 && actors.margin[row]! >= EDGE;
    // A bot near the edge heads for the centre. Any other heads for its target, or else for a random point.
    const goalX = actors.x[target] ?? (wanders ? size * noise(seed, player, wanderIndex, -4) : centre);
    const goalY = actors.y[target] ?? (wanders ? size * noise(seed, player, wanderIndex, -5) : centre);
    const distance = length(goalX - x, goalY - y);
    const ahead = towards(goalX - x, goalY - y, distance < CLOSE_RANGE ? -1 : 1);
    const weaveTicks = 30 + 50 * noise(seed, player, wanderIndex, -6);
    const weave = 1.5 * triangle(tick / weaveTicks);
    const stick = towards(ahead.x - weave * ahead.y, ahead.y + weave * ahead.x);
    const isLinedUp =
      target >= 0 && distance >= CLOSE_RANGE && distance < FIRING_RANGE && Math.abs(weave) < 0.25;
    return [stick.x, stick.y, isLinedUp ? 1 : 0];
  };
}
