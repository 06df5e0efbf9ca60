import {
  column,
  type EngineResult,
  findTable,
  type Frame,
  matchRows,
  type Operation,
  packOperations,
  rowOf,
  seenBy,
} from '../../spg/game/index.js';
import { Grid } from './grid.js';
import {
  type Actors,
  actorsOf,
  LONGEST_STEP,
  RADIUS,
  RESPONSE,
  SHOT_RADIUS,
  SHOT_SPEED,
  TOP_SPEED,
} from './layout.js';
import { forEachShot, newShots, type Shot, ShotWriter } from './objects.js';
import { length, type World } from './world.js';

type Bodies = Pick<Actors, 'x' | 'y' | 'vx' | 'vy'>;

/** Two actors collide if they start a tick within this distance, and both come at full speed along a diagonal. */
const COLLISION_REACH = 2 * (RADIUS + Math.SQRT2 * TOP_SPEED);
/** The longest chain within a tick: one actor pushes a second, whose new shot hits a third, while all of them move. */
export const PHYSICS_REACH = COLLISION_REACH + 2 * LONGEST_STEP + SHOT_SPEED + RADIUS + SHOT_RADIUS;

function accelerate(actors: Actors): Bodies {
  const { alive, thrustX, thrustY } = actors;
  const x = actors.x.slice();
  const y = actors.y.slice();
  const vx = actors.vx.slice();
  const vy = actors.vy.slice();
  for (let row = 0; row < alive.length; row++) {
    vx[row] = alive[row]! * (vx[row]! + (thrustX[row]! * TOP_SPEED - vx[row]!) * RESPONSE);
    vy[row] = alive[row]! * (vy[row]! + (thrustY[row]! * TOP_SPEED - vy[row]!) * RESPONSE);
    x[row]! += vx[row]!;
    y[row]! += vy[row]!;
  }
  return { x, y, vx, vy };
}

/**
 * Two overlapping actors each move apart by half. Walls are resolved last, and cancel the velocity that points into
 * them.
 */
function collide(world: World, alive: Float32Array, moved: Bodies): Bodies {
  const bodies = { ...moved, x: moved.x.slice(), y: moved.y.slice() };
  const { vx, vy } = bodies;
  const grid = new Grid(moved.x, moved.y, alive, 2 * RADIUS);
  const point = { x: 0, y: 0 };
  for (let row = 0; row < alive.length; row++) {
    if (alive[row] === 0) continue;
    point.x = moved.x[row]!;
    point.y = moved.y[row]!;
    for (let at = 0, count = grid.search(point.x, point.y, row); at < count; at++) {
      const other = grid.found[at]!;
      const dx = moved.x[other]! - moved.x[row]!;
      const dy = moved.y[other]! - moved.y[row]!;
      const distance = length(dx, dy);
      const push = RADIUS - distance / 2;
      // Two actors on the very same spot part along x, in the order of their rows.
      point.x -= distance > 0 ? (dx * push) / distance : Math.sign(other - row) * push;
      point.y -= distance > 0 ? (dy * push) / distance : 0;
    }
    const { x, y } = point;
    if (world.pushOut(point, RADIUS)) {
      const outX = point.x - x;
      const outY = point.y - y;
      const inward = Math.min(0, (vx[row]! * outX + vy[row]! * outY) / (outX * outX + outY * outY));
      vx[row]! -= inward * outX;
      vy[row]! -= inward * outY;
    }
    bodies.x[row] = point.x;
    bodies.y[row] = point.y;
  }
  return bodies;
}

/**
 * Gives the actors that each shooter can hit. With lag compensation they are placed where that shooter saw them,
 * and otherwise at their present positions.
 */
function targets(frame: Frame, bodies: Bodies, alive: Float32Array): (shooter: number) => Grid {
  const gridOf = (x: Float32Array, y: Float32Array): Grid => new Grid(x, y, alive, RADIUS + SHOT_RADIUS);
  const present = gridOf(bodies.x, bodies.y);
  const grids = new Map<number, Grid>();
  return (shooter) => {
    const seen = seenBy(frame, shooter);
    if (!seen) return present;
    if (grids.has(shooter)) return grids.get(shooter)!;
    const rows = matchRows(frame.actors.ids, seen.ids);
    const seenAlong = (axis: 'x' | 'y'): Float32Array => {
      const positions = column(seen, axis);
      return bodies[axis].map((at, row) => (rows[row]! < 0 ? at : positions[rows[row]!]!));
    };
    grids.set(shooter, gridOf(seenAlong('x'), seenAlong('y')));
    return grids.get(shooter)!;
  };
}

/** PE: moves actors and shots, and says who was hit. */
export function physics(world: World, frame: Frame): EngineResult {
  const { ids } = frame.actors;
  const actors = actorsOf(frame);
  const bodies = collide(world, actors.alive, accelerate(actors));
  const targetsOf = targets(frame, bodies, actors.alive);
  const fired = newShots(world, frame, bodies);
  const flying = new ShotWriter(findTable(frame, 'shot').ids.length + fired.length);
  const hits: Operation<'x' | 'y'>[] = [];
  const fly = (shot: Shot): void => {
    shot.x += shot.vx;
    shot.y += shot.vy;
    if (--shot.ticksLeft < 0 || world.pushOut(shot, SHOT_RADIUS)) return;
    const victim = targetsOf(shot.owner).nearest(shot.x, shot.y, rowOf(ids, shot.owner));
    if (victim < 0) flying.add(shot);
    else hits.push({ source: shot.owner, destination: ids[victim]!, params: { x: shot.x, y: shot.y } });
  };
  forEachShot(frame, fly);
  fired.forEach(fly);
  return { columns: bodies, objects: [flying.finish()], operations: packOperations('hit', hits) };
}
