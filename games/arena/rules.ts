import {
  type EngineResult,
  type Frame,
  type Operation,
  packOperations,
  rowOf,
  unpackOperations,
} from '../../spg/game/index.js';
import { actorsOf, FULL_HEALTH, RESPAWN_TICKS, SHOT_DAMAGE } from './layout.js';
import { zoneTable } from './objects.js';
import type { World } from './world.js';

// These are in health per tick. Both are exact in binary, so no rounding error builds up.
const ZONE_DAMAGE = 0.5;
const REGENERATION = 0.0625;

/** RE: damage, score, elimination and respawning, and the play area that shrinks with time. */
export function rules(world: World, frame: Frame): EngineResult {
  const { tick } = frame;
  const { ids } = frame.actors;
  const before = actorsOf(frame);
  const x = before.x.slice();
  const y = before.y.slice();
  const margin = new Float32Array(ids.length);
  const health = before.health.slice();
  const score = before.score.slice();
  const alive = before.alive.slice();
  const respawnIn = before.respawnIn.slice();
  const rumbles: Operation<'strength'>[] = [];
  const eliminations: Operation<never>[] = [];

  const hurt = (row: number, damage: number, source: number): void => {
    health[row] = Math.max(0, health[row]! - damage);
    if (health[row] > 0) return;
    alive[row] = 0;
    respawnIn[row] = RESPAWN_TICKS;
    eliminations.push({ source, destination: ids[row]!, params: {} });
    const scorer = rowOf(ids, source);
    // An actor that dies outside the play area is its own source, and loses a point.
    if (scorer >= 0) score[scorer]! += scorer === row ? -1 : 1;
  };

  for (const { source, destination } of unpackOperations(frame, 'hit')) {
    const row = rowOf(ids, destination);
    if (alive[row] !== 1) continue;
    hurt(row, SHOT_DAMAGE, source);
    if (before.isCpu[row] === 0)
      rumbles.push({ source, destination, params: { strength: alive[row] ? 0.5 : 1 } });
  }
  for (let row = 0; row < ids.length; row++) {
    const id = ids[row]!;
    if (before.alive[row] === 0 && --respawnIn[row]! <= 0) {
      ({ x: x[row], y: y[row] } = world.spawnPoint(id, tick));
      alive[row] = 1;
      health[row] = FULL_HEALTH;
    }
    margin[row] = world.margin(x[row]!, y[row]!, tick);
    if (alive[row] === 0) continue;
    if (margin[row]! < 0) hurt(row, ZONE_DAMAGE, id);
    else health[row] = Math.min(FULL_HEALTH, health[row]! + REGENERATION);
  }
  return {
    columns: { x, y, health, score, alive, respawnIn, margin },
    objects: [zoneTable(world.centre, world.zoneRadius(tick))],
    operations: [...packOperations('rumble', rumbles), ...packOperations('eliminate', eliminations)],
  };
}
