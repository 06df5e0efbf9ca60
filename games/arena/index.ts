import mapSchema from '../../schemas/arena-map.schema.json' with { type: 'json' };
import { type Game, type GameDefinition, sequentialIds } from '../../spg/game/index.js';
import { aimbot } from './aimbot.js';
import { behaviour } from './behaviour.js';
import { bots } from './bots.js';
import { CONTROLS, FULL_HEALTH, LAYOUT, LONGEST_STEP, READS, SIGHT } from './layout.js';
import { shotTable, zoneTable } from './objects.js';
import { physics, PHYSICS_REACH } from './physics.js';
import { rules } from './rules.js';
import { arenaView } from './view/index.js';
import { arenaVisibility } from './visibility.js';
import { type Point, World } from './world.js';

function initialState(world: World): ReturnType<Game['initialState']> {
  const ids = sequentialIds(world.actors);
  const points = [...ids].map((id) => world.spawnPoint(id, -1));
  const columnOf = (value: (point: Point, id: number) => number): Float32Array =>
    Float32Array.from(points, value);
  const columns = {
    x: columnOf(({ x }) => x),
    y: columnOf(({ y }) => y),
    aimX: columnOf(() => 1),
    health: columnOf(() => FULL_HEALTH),
    alive: columnOf(() => 1),
    margin: columnOf(({ x, y }) => world.margin(x, y, 0)),
    isCpu: columnOf((_, id) => (id < world.players ? 0 : 1)),
  };
  return { ids, columns, objects: [shotTable([]), zoneTable(world.centre, world.zoneRadius(0))] };
}

/** A top-down shooter with inertia, walls, CPU actors and a shrinking play area. */
export const arena: GameDefinition = {
  layout: LAYOUT,
  controls: CONTROLS,
  mapSchema,
  create(options) {
    const world = new World(options);
    return {
      initialState: () => initialState(world),
      engines: {
        behaviour: (frame) => behaviour(world, frame),
        physics: (frame) => physics(world, frame),
        rules: (frame) => rules(world, frame),
      },
      reach: { behaviour: SIGHT, physics: PHYSICS_REACH, rules: 0 },
      reads: READS,
      bots: (frame) => bots(world, frame),
      aimbot,
      longestStep: LONGEST_STEP,
      key: { operations: ['eliminate'], columns: ['score'] },
      view: arenaView(world),
      visibility: arenaVisibility(world),
    };
  },
};
