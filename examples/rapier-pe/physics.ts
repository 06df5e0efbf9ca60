import RAPIER from '@dimforge/rapier2d-deterministic-compat';
import {
  type Actors,
  actorsOf,
  LAYOUT,
  newShots,
  RADIUS,
  readShots,
  RESPONSE,
  type Shot,
  SHOT_RADIUS,
  shotTable,
  TOP_SPEED,
  type Wall,
  type World as Arena,
} from 'aif-runtime/arena';
import { type EngineFunction, type Frame, type Operation, packOperations, rowOf } from 'aif-runtime/spg';

/** A body for each row of the actors, and none for the dead. */
type Bodies = (RAPIER.RigidBody | undefined)[];

/** The arena's speeds are per tick, and Rapier's per second. */
const { tickRate } = LAYOUT;
/** Rapier's tolerances suit things of about this size. */
const LENGTH_UNIT = 2 * RADIUS;

/** Four slabs round the map, too thick to be pushed through. */
function edges({ size }: Arena): Wall[] {
  return [-size, size].flatMap((offset) => [
    { x: offset, y: -size, width: size, height: 3 * size },
    { x: -size, y: offset, width: 3 * size, height: size },
  ]);
}

function createWorld(walls: Wall[]): RAPIER.World {
  const world = new RAPIER.World({ x: 0, y: 0 });
  world.timestep = 1 / tickRate;
  world.lengthUnit = LENGTH_UNIT;
  // Contacts are found as far ahead as two actors can close in a tick, so nothing sinks in first.
  world.integrationParameters.normalizedPredictionDistance = (2 * TOP_SPEED) / LENGTH_UNIT;
  for (const { x, y, width, height } of walls) {
    const box = RAPIER.ColliderDesc.cuboid(width / 2, height / 2);
    world.createCollider(box.setTranslation(x + width / 2, y + height / 2).setFriction(0));
  }
  return world;
}

function addActors(world: RAPIER.World, { alive, x, y, vx, vy, thrustX, thrustY }: Actors): Bodies {
  const steer = (speed: number, thrust: number): number =>
    (speed + (thrust * TOP_SPEED - speed) * RESPONSE) * tickRate;
  return Array.from(alive, (isAlive, row) => {
    if (!isAlive) return undefined;
    const body = world.createRigidBody(
      RAPIER.RigidBodyDesc.dynamic()
        .setTranslation(x[row]!, y[row]!)
        .setLinvel(steer(vx[row]!, thrustX[row]!), steer(vy[row]!, thrustY[row]!))
        .lockRotations(),
    );
    world.createCollider(RAPIER.ColliderDesc.ball(RADIUS).setFriction(0), body);
    return body;
  });
}

function readMotion(bodies: Bodies, actors: Actors): Pick<Actors, 'x' | 'y' | 'vx' | 'vy'> {
  const positions = bodies.map((body) => body?.translation());
  const velocities = bodies.map((body) => body?.linvel() ?? { x: 0, y: 0 });
  return {
    x: actors.x.map((x, row) => positions[row]?.x ?? x),
    y: actors.y.map((y, row) => positions[row]?.y ?? y),
    vx: Float32Array.from(velocities, ({ x }) => x / tickRate),
    vy: Float32Array.from(velocities, ({ y }) => y / tickRate),
  };
}

/** Sweeps each shot along its path for this tick. The first thing that it touches, other than its owner, stops it. */
function flyShots(
  world: RAPIER.World,
  bodies: Bodies,
  { actors: { ids } }: Frame,
  shots: Shot[],
): { flying: Shot[]; hits: Operation<'x' | 'y'>[] } {
  const ball = new RAPIER.Ball(SHOT_RADIUS);
  const flying: Shot[] = [];
  const hits: Operation<'x' | 'y'>[] = [];
  for (const shot of shots.filter(({ ticksLeft }) => ticksLeft > 0)) {
    const path = { x: shot.vx, y: shot.vy };
    const owner = bodies[rowOf(ids, shot.owner)];
    // The ball is swept for one tick. The three filters are unset, and the last argument leaves out the owner's body.
    const impact = world.castShape(shot, 0, path, ball, 0, 1, true, undefined, undefined, undefined, owner);
    const share = impact?.time_of_impact ?? 1;
    const end = { x: shot.x + share * path.x, y: shot.y + share * path.y };
    const victim = impact?.collider.parent();
    if (victim) hits.push({ source: shot.owner, destination: ids[bodies.indexOf(victim)]!, params: end });
    else if (!impact) flying.push({ ...shot, ...end, ticksLeft: shot.ticksLeft - 1 });
  }
  return { flying, hits };
}

/**
 * The arena's physics, by Rapier. Each frame gets a world of its own: a rollback asks for old ticks, and a world
 * that remembered its contacts would answer the same frame differently. `RAPIER.init()` must have finished.
 */
export function rapierPhysics(arena: Arena): EngineFunction {
  const walls = [...arena.walls(), ...edges(arena)];
  return (frame) => {
    const world = createWorld(walls);
    try {
      const actors = actorsOf(frame);
      const bodies = addActors(world, actors);
      world.step();
      const columns = readMotion(bodies, actors);
      const shots = [...readShots(frame), ...newShots(arena, frame, columns)];
      const { flying, hits } = flyShots(world, bodies, frame, shots);
      return { columns, objects: [shotTable(flying)], operations: packOperations('hit', hits) };
    } finally {
      // The garbage collector does not see WebAssembly's memory.
      world.free();
    }
  };
}
