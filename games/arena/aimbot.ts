import { type Aimbot, type Frame, rowOf } from '../../spg/game/index.js';
import { towards } from './behaviour.js';
import { Grid } from './grid.js';
import { actorsOf, SHOT_SPEED, SIGHT } from './layout.js';
import { length } from './world.js';

/** A simulated cheat that points the stick at where the nearest actor will be when the shot arrives. */
export function aimbot(frame: Frame): Aimbot {
  const { x, y, vx, vy, alive } = actorsOf(frame);
  const grid = new Grid(x, y, alive, SIGHT);
  return (player, honestInput) => {
    const row = rowOf(frame.actors.ids, player);
    const target = grid.nearest(x[row]!, y[row]!, row);
    if (target < 0) return undefined;
    const dx = x[target]! - x[row]!;
    const dy = y[target]! - y[row]!;
    const flightTicks = length(dx, dy) / SHOT_SPEED;
    const stick = towards(dx + vx[target]! * flightTicks, dy + vy[target]! * flightTicks);
    const fire = honestInput[2]!;
    return [stick.x, stick.y, fire];
  };
}
