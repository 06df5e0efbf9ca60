import { columnsByName, findTable, type Frame, type Table, toColumns } from '../../spg/game/index.js';

const FIELDS = ['x', 'y', 'vx', 'vy', 'owner', 'ticksLeft'] as const;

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

export function shotTable(shots: Shot[]): Table {
  const sorted = shots.toSorted((a, b) => a.id - b.id);
  const columns = FIELDS.map((name) => ({
    name,
    values: Float32Array.from(sorted.map((shot) => shot[name])),
  }));
  return { name: 'shot', ids: Uint32Array.from(sorted.map(({ id }) => id)), columns };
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
