import {
  columnsByName,
  findTable,
  type Frame,
  pickObjects,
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

/** Calls `visit` with each shot of the frame. It passes the same object each time, so keep only a copy. */
export function forEachShot(frame: Frame, visit: (shot: Shot) => void): void {
  const table = findTable(frame, 'shot');
  const { x, y, vx, vy, owner, ticksLeft } = columnsByName<(typeof FIELDS)[number]>(table);
  const shot = { id: 0, x: 0, y: 0, vx: 0, vy: 0, owner: 0, ticksLeft: 0 };
  for (let row = 0; row < table.ids.length; row++) {
    shot.id = table.ids[row]!;
    shot.x = x[row]!;
    shot.y = y[row]!;
    shot.vx = vx[row]!;
    shot.vy = vy[row]!;
    shot.owner = owner[row]!;
    shot.ticksLeft = ticksLeft[row]!;
    visit(shot);
  }
}

export function readShots(frame: Frame): Shot[] {
  const shots: Shot[] = [];
  forEachShot(frame, (shot) => shots.push({ ...shot }));
  return shots;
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

/** Collects shots for the frame's `shot` table. */
export class ShotWriter {
  private readonly ids: Uint32Array;
  /** The columns, one after another. */
  private readonly values: Float32Array;
  private length = 0;

  constructor(private readonly capacity: number) {
    this.ids = new Uint32Array(capacity);
    this.values = new Float32Array(capacity * FIELDS.length);
  }

  add({ id, x, y, vx, vy, owner, ticksLeft }: Shot): void {
    const { values, capacity } = this;
    const row = this.length++;
    this.ids[row] = id;
    values[row] = x;
    values[capacity + row] = y;
    values[2 * capacity + row] = vx;
    values[3 * capacity + row] = vy;
    values[4 * capacity + row] = owner;
    values[5 * capacity + row] = ticksLeft;
  }

  /** The table, in order of id. */
  finish(): Table {
    const { values, capacity, length } = this;
    const ids = this.ids.subarray(0, length);
    const columns = FIELDS.map((name, at) => ({
      name,
      values: values.subarray(at * capacity, at * capacity + length),
    }));
    const table = { name: 'shot', ids, columns };
    let sorted = 1;
    while (sorted < length && ids[sorted - 1]! < ids[sorted]!) sorted++;
    return sorted >= length
      ? table
      : pickObjects(
          table,
          [...ids.keys()].sort((a, b) => ids[a]! - ids[b]!),
        );
  }
}

/** Packs shots into the frame's `shot` table, in order of id. */
export function shotTable(shots: Shot[]): Table {
  const writer = new ShotWriter(shots.length);
  for (const shot of shots) writer.add(shot);
  return writer.finish();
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
