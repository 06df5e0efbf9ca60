import {
  columnsByName,
  findTable,
  type Frame,
  rowOf,
  type Table,
  toColumns,
  unpackOperations,
} from '../../spg/game/index.js';
import { type Actors, SHOT_SPEED, SHOT_TICKS } from './layout.js';
import type { World } from './world.js';

const FIELDS = ['x', 'y', 'vx', 'vy', 'owner', 'ticksLeft'] as const;
/**
 * A shot's id is made of its tick and its owner, so it is the same after a rollback.
 * Ids repeat after this many ticks, which no shot lasts.
 */
const SHOT_ID_TICKS = 1024;

export type Shot = Record<(typeof FIELDS)[number] | 'id', number>;

export function readShots(frame: Frame): Shot[] {
  const table = findTable(frame, 'shot');
  const { x, y, vx, vy, owner, ticksLeft } = columnsByName<(typeof FIELDS)[number]>(table);
  return [...table.ids].map((id, row) => ({
    id,
    x: x[row]!,
    y: y[row]!,
    vx: vx[row]!,
    vy: vy[row]!,
    owner: owner[row]!,
    ticksLeft: ticksLeft[row]!,
  }));
}

/** The shots that BE has fired in this tick, from where their owners now stand. */
export function newShots(world: World, frame: Frame, { x, y }: Pick<Actors, 'x' | 'y'>): Shot[] {
  return unpackOperations<'aimX' | 'aimY'>(frame, 'fire').map(({ source, params: { aimX, aimY } }) => {
    const row = rowOf(frame.actors.ids, source);
    const id = (frame.tick % SHOT_ID_TICKS) * world.actors + source;
    return {
      id,
      x: x[row]!,
      y: y[row]!,
      vx: aimX * SHOT_SPEED,
      vy: aimY * SHOT_SPEED,
      owner: source,
      ticksLeft: SHOT_TICKS,
    };
  });
}

/** Packs shots into the frame's `shot` table, in order of id. */
export function shotTable(shots: Shot[]): Table {
  const sorted = shots.toSorted((a, b) => a.id - b.id);
  const ids = new Uint32Array(sorted.length);
  const table = {
    name: 'shot',
    ids,
    columns: FIELDS.map((name) => ({ name, values: new Float32Array(ids.length) })),
  };
  const { x, y, vx, vy, owner, ticksLeft } = columnsByName<(typeof FIELDS)[number]>(table);
  sorted.forEach((shot, row) => {
    ids[row] = shot.id;
    x[row] = shot.x;
    y[row] = shot.y;
    vx[row] = shot.vx;
    vy[row] = shot.vy;
    owner[row] = shot.owner;
    ticksLeft[row] = shot.ticksLeft;
  });
  return table;
}

/** The play area, for whoever draws the state. */
export function zoneTable(centre: number, radius: number): Table {
  const columns = toColumns({
    x: Float32Array.of(centre),
    y: Float32Array.of(centre),
    radius: Float32Array.of(radius),
  });
  return { name: 'zone', ids: Uint32Array.of(0), columns };
}
