import {
  columnsByName,
  type EngineResult,
  EVERYONE,
  type Frame,
  matchRows,
  noise,
  type Operation,
  packOperations,
} from '../../spg/game/index.js';
import { Grid } from './grid.js';
import { Action, type Actors, actorsOf, COOLDOWN_TICKS, FULL_HEALTH, type LAYOUT, SIGHT } from './layout.js';
import { length, type Point, type World } from './world.js';

/** What an actor wants this tick. It keeps its old aim if `aim` is within the dead zone. */
interface Intent {
  action: number;
  thrust: Point;
  aim: Point;
  fires: boolean;
}

const DEAD_ZONE = 0.25;
const CPU = { effort: 0.6, range: 220, cooldownTicks: 60, wanderTicks: 90, edge: 60 };

/** A vector of length `scale` in the direction of (dx, dy). The zero vector stays zero. */
export function towards(dx: number, dy: number, scale = 1): Point {
  const distance = length(dx, dy);
  return distance > 0 ? { x: (dx * scale) / distance, y: (dy * scale) / distance } : { x: 0, y: 0 };
}

/** A CPU actor flees when it is hurt. Otherwise it closes in and then circles, so that it stays a moving target. */
function cpuHeading(toTarget: Point, distance: number, isHurt: boolean): Point {
  if (isHurt) return { x: -toTarget.x, y: -toTarget.y };
  return distance > CPU.range / 2 ? toTarget : { x: -toTarget.y, y: toTarget.x };
}

/** `target` is the row of the nearest player in sight, or -1. */
function cpuIntent(
  world: World,
  actors: Actors,
  row: number,
  target: number,
  id: number,
  tick: number,
): Intent {
  const x = actors.x[row]!;
  const y = actors.y[row]!;
  if (actors.margin[row]! < CPU.edge) {
    const thrust = towards(world.centre - x, world.centre - y, CPU.effort);
    return { action: Action.retreat, thrust, aim: thrust, fires: false };
  }
  if (target < 0) {
    const wanderIndex = Math.floor(tick / CPU.wanderTicks);
    const thrust = towards(
      noise(world.seed, id, wanderIndex, -1) - 0.5,
      noise(world.seed, id, wanderIndex, -2) - 0.5,
      CPU.effort,
    );
    return { action: Action.move, thrust, aim: thrust, fires: false };
  }
  const aim = { x: actors.x[target]! - x, y: actors.y[target]! - y };
  const isHurt = actors.health[row]! < FULL_HEALTH / 3;
  const distance = length(aim.x, aim.y);
  const heading = cpuHeading(aim, distance, isHurt);
  const thrust = towards(heading.x, heading.y, CPU.effort);
  return { action: isHurt ? Action.flee : Action.chase, thrust, aim, fires: distance < CPU.range };
}

/** BE: turns input into thrust, aim and shots, and decides the same for CPU actors. Players aim where they steer. */
export function behaviour(world: World, frame: Frame): EngineResult {
  const { ids } = frame.actors;
  const actors = actorsOf(frame);
  const inputs = columnsByName<keyof typeof LAYOUT.inputs>(frame.inputs);
  const inputRows = matchRows(ids, frame.inputs.ids);
  const isTarget = actors.alive.slice();
  const cooldown = actors.cooldown.slice();
  for (let row = 0; row < ids.length; row++) {
    isTarget[row]! *= 1 - actors.isCpu[row]!;
    cooldown[row] = Math.max(0, cooldown[row]! - 1);
  }
  const targets = new Grid(actors.x, actors.y, isTarget, SIGHT);
  const thrustX = new Float32Array(ids.length);
  const thrustY = new Float32Array(ids.length);
  const action = new Float32Array(ids.length);
  const aimX = actors.aimX.slice();
  const aimY = actors.aimY.slice();
  const shots: Operation<'aimX' | 'aimY'>[] = [];

  // Most actors are players, so they all share one object.
  const stick = { x: 0, y: 0 };
  const steering: Intent = { action: Action.idle, thrust: stick, aim: stick, fires: false };
  const playerIntent = (inputRow: number): Intent => {
    stick.x = inputs.moveX[inputRow] ?? 0;
    stick.y = inputs.moveY[inputRow] ?? 0;
    steering.action = length(stick.x, stick.y) > DEAD_ZONE ? Action.move : Action.idle;
    steering.fires = inputs.fire[inputRow] === 1;
    return steering;
  };

  for (let row = 0; row < ids.length; row++) {
    if (actors.alive[row] === 0) continue;
    const id = ids[row]!;
    const isCpu = actors.isCpu[row] === 1;
    const intent = isCpu
      ? cpuIntent(world, actors, row, targets.nearest(actors.x[row]!, actors.y[row]!, row), id, frame.tick)
      : playerIntent(inputRows[row]!);
    thrustX[row] = intent.thrust.x;
    thrustY[row] = intent.thrust.y;
    action[row] = intent.action;
    const aimLength = length(intent.aim.x, intent.aim.y);
    const isAiming = aimLength > DEAD_ZONE;
    if (isAiming) {
      aimX[row] = intent.aim.x / aimLength;
      aimY[row] = intent.aim.y / aimLength;
    }
    if (!intent.fires || cooldown[row]! > 0) continue;
    cooldown[row] = isCpu ? CPU.cooldownTicks : COOLDOWN_TICKS;
    // The aim may have come from the twin, so a shot's direction is made a unit vector here in any case.
    const aim = isAiming ? towards(intent.aim.x, intent.aim.y) : towards(aimX[row]!, aimY[row]!);
    shots.push({ source: id, destination: EVERYONE, params: { aimX: aim.x, aimY: aim.y } });
  }
  return {
    columns: { thrustX, thrustY, aimX, aimY, cooldown, action },
    operations: packOperations('fire', shots),
  };
}
