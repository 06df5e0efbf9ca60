// Made from schemas/arena-map.schema.json by "npm run generate". Do not edit.

/**
 * One square tile of the arena, which is repeated to make room for the players.
 */
export interface ArenaMap {
  $schema?: string;
  version: 1;
  name?: string;
  tileSize: number;
  /**
   * @maxItems 64
   */
  walls: Wall[];
}
/**
 * A rectangle inside the tile, from its corner with the lowest x and y. It is thick enough to stop a shot.
 */
export interface Wall {
  x: number;
  y: number;
  width: number;
  height: number;
}
