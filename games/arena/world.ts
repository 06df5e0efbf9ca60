import { clamp, type MatchOptions, noise } from '../../spg/game/index.js';
import { RADIUS } from './layout.js';
import type { ArenaMap, Wall } from './map.generated.js';
import pillars from './maps/pillars.json' with { type: 'json' };

export interface Point {
  x: number;
  y: number;
}

const PLAYERS_PER_TILE = 2;
const PLAYERS_PER_CPU_ACTOR = 4;
export const ROUND_TICKS = 3600;
/** The play area's radius as a share of the map's side. At first it covers the corners. */
const ZONE = { first: 0.72, last: 0.3 };
const SPAWN_TRIES = 32;

export function length(x: number, y: number): number {
  // Math.sqrt is exact in every engine, which Math.hypot is not.
  return Math.sqrt(x * x + y * y);
}

/** Everything that stays the same through a match: the map, its size and the seed. */
export class World {
  readonly seed: number;
  readonly players: number;
  /** How many actors there are, players and CPU actors together. */
  readonly actors: number;
  /** The side of the square map, in map units. */
  readonly size: number;
  /** Both coordinates of the map's centre. */
  readonly centre: number;
  private readonly map: ArenaMap;

  constructor({ players, seed, map = pillars }: MatchOptions) {
    this.map = map as ArenaMap;
    const { tileSize, walls } = this.map;
    const outside = walls.findIndex(
      (wall) => wall.x + wall.width > tileSize || wall.y + wall.height > tileSize,
    );
    if (outside >= 0)
      throw new RangeError(`walls[${outside}]: reaches past the tile's size of ${tileSize}. Move it in.`);
    this.seed = seed;
    this.players = players;
    this.actors = players + Math.ceil(players / PLAYERS_PER_CPU_ACTOR);
    this.size = tileSize * Math.max(2, Math.ceil(Math.sqrt(players / PLAYERS_PER_TILE)));
    this.centre = this.size / 2;
  }

  /** The play area is a circle that shrinks through each round, and then opens again. */
  zoneRadius(tick: number): number {
    const progress = (Math.max(0, tick) % ROUND_TICKS) / ROUND_TICKS;
    return this.size * (ZONE.first + (ZONE.last - ZONE.first) * progress);
  }

  /** How far inside the play area a point is. It is negative outside. */
  margin(x: number, y: number, tick: number): number {
    return this.zoneRadius(tick) - length(x - this.centre, y - this.centre);
  }

  /** The walls of every tile, in the map's coordinates. */
  walls(): Wall[] {
    const { tileSize, walls } = this.map;
    const corners = Array.from({ length: Math.round(this.size / tileSize) }, (_, tile) => tile * tileSize);
    return corners.flatMap((left) =>
      corners.flatMap((top) => walls.map((wall) => ({ ...wall, x: left + wall.x, y: top + wall.y }))),
    );
  }

  /** Moves a circle out of the walls and inside the map's edge. Returns whether it touched either. */
  pushOut(point: Point, radius: number): boolean {
    const { x, y } = point;
    const { tileSize, walls } = this.map;
    for (let left = Math.floor((x - radius) / tileSize) * tileSize; left <= x + radius; left += tileSize) {
      for (let top = Math.floor((y - radius) / tileSize) * tileSize; top <= y + radius; top += tileSize) {
        for (const wall of walls) pushOutOfWall(point, radius, wall, left, top);
      }
    }
    point.x = clamp(point.x, radius, this.size - radius);
    point.y = clamp(point.y, radius, this.size - radius);
    return point.x !== x || point.y !== y;
  }

  /**
   * A random point that is clear of the walls and inside the play area. It depends only on the seed and the arguments.
   */
  spawnPoint(id: number, tick: number): Point {
    const point = { x: this.centre, y: this.centre };
    for (let attempt = 0; attempt < SPAWN_TRIES; attempt++) {
      point.x = this.size * noise(this.seed, id, tick, 2 * attempt);
      point.y = this.size * noise(this.seed, id, tick, 2 * attempt + 1);
      if (!this.pushOut(point, RADIUS) && this.margin(point.x, point.y, tick) > 4 * RADIUS) break;
    }
    return point;
  }
}

function pushOutOfWall(point: Point, radius: number, wall: Wall, tileX: number, tileY: number): void {
  const left = tileX + wall.x;
  const top = tileY + wall.y;
  const dx = point.x - clamp(point.x, left, left + wall.width);
  const dy = point.y - clamp(point.y, top, top + wall.height);
  if (Math.abs(dx) >= radius || Math.abs(dy) >= radius) return;
  const distance = length(dx, dy);
  if (distance >= radius) return;
  if (distance > 0) {
    point.x += dx * (radius / distance - 1);
    point.y += dy * (radius / distance - 1);
    return;
  }
  // The centre is inside the wall, so it leaves by the nearest side.
  const outX = point.x < left + wall.width / 2 ? left - radius : left + wall.width + radius;
  const outY = point.y < top + wall.height / 2 ? top - radius : top + wall.height + radius;
  if (Math.abs(outX - point.x) < Math.abs(outY - point.y)) point.x = outX;
  else point.y = outY;
}
