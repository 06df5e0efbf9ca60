import { cover, depthFor, pathOf, type GridPosition } from './quadtree.js';

/** The quadtree node whose chunks travel together. `x` and `z` count tiles. */
export interface Tile extends GridPosition {
  path: string;
  chunks: number[];
  region: number;
}

const keyOf = (x: number, z: number): string => `${x},${z}`;

/** Gives `count` regions, from `first` on, about as many chunks each, by straight cuts where there are any. */
function divide(tiles: Tile[], first: number, count: number): void {
  if (count === 1 || tiles.length <= 1) return tiles.forEach((tile) => (tile.region = first));
  const lines = (axis: keyof GridPosition): number => new Set(tiles.map((tile) => tile[axis])).size;
  const [along, across] = lines('x') >= lines('z') ? (['x', 'z'] as const) : (['z', 'x'] as const);
  const sorted = tiles.toSorted((a, b) => a[along] - b[along] || a[across] - b[across]);
  const fewer = count >> 1;
  const goal = (sorted.reduce((sum, { chunks }) => sum + chunks.length, 0) * fewer) / count;
  let [cut, miss, before] = [Math.min(fewer, sorted.length - 1), Infinity, 0];
  for (let at = 1; at <= sorted.length - (count - fewer); at++) {
    before += sorted[at - 1]!.chunks.length;
    const isStraight = sorted[at]![along] !== sorted[at - 1]![along];
    if (at >= fewer && isStraight && Math.abs(before - goal) < miss)
      [cut, miss] = [at, Math.abs(before - goal)];
  }
  divide(sorted.slice(0, cut), first, fewer);
  divide(sorted.slice(cut), first + fewer, count - fewer);
}

/** Which chunks there are, their names and their regions. Every server works out the same, and it names no server. */
export class ChunkMap {
  /** In the quadtree's order. A chunk's number is its place here. */
  readonly chunks: GridPosition[];
  readonly tiles: Tile[] = [];
  /** The chunks of each region. One is empty if there are fewer tiles than regions. */
  readonly regions: number[][];
  private readonly tileOfChunk: Tile[] = [];
  private readonly tileAt = new Map<string, Tile>();
  private readonly chunkAt = new Map<string, number>();

  /** `tileSide`, in chunks, is a power of two. */
  constructor(
    positions: readonly GridPosition[],
    regions: number,
    private readonly tileSide: number,
  ) {
    const tileLevels = Math.log2(tileSide);
    const depth = Math.max(depthFor(positions), tileLevels + 1);
    const named = positions.map((position) => ({ position, path: pathOf(position, depth) }));
    named.sort((a, b) => (a.path < b.path ? -1 : 1));
    this.chunks = named.map(({ position }) => position);
    named.forEach(({ position, path }, chunk) => {
      const [x, z] = [Math.floor(position.x / tileSide), Math.floor(position.z / tileSide)];
      let tile = this.tileAt.get(keyOf(x, z));
      if (!tile) {
        this.tiles.push((tile = { x, z, path: path.slice(0, depth - tileLevels), chunks: [], region: 0 }));
        this.tileAt.set(keyOf(x, z), tile);
      }
      tile.chunks.push(chunk);
      this.tileOfChunk.push(tile);
      this.chunkAt.set(keyOf(position.x, position.z), chunk);
    });
    divide(this.tiles, 0, regions);
    this.regions = Array.from({ length: regions }, () => []);
    for (const { region, chunks } of this.tiles) this.regions[region]!.push(...chunks);
  }

  find({ x, z }: GridPosition): number | undefined {
    return this.chunkAt.get(keyOf(x, z));
  }

  tileOf(chunk: number): Tile {
    return this.tileOfChunk[chunk]!;
  }

  byTile(chunks: Iterable<number>): Map<Tile, number[]> {
    const groups = new Map<Tile, number[]>();
    for (const chunk of chunks) {
      const tile = this.tileOf(chunk);
      if (!groups.get(tile)?.push(chunk)) groups.set(tile, [chunk]);
    }
    return groups;
  }

  /** The other tiles that come within `reach` chunks of these. */
  near(tiles: ReadonlySet<Tile>, reach: number): Set<Tile> {
    const steps = Math.ceil(reach / this.tileSide);
    const found = new Set<Tile>();
    for (const { x, z } of tiles) {
      for (let dx = -steps; dx <= steps; dx++) {
        for (let dz = -steps; dz <= steps; dz++) {
          const other = this.tileAt.get(keyOf(x + dx, z + dz));
          if (other && !tiles.has(other)) found.add(other);
        }
      }
    }
    return found;
  }

  /** The paths of the fewest quadtree nodes that hold just these tiles. */
  nodesOf(tiles: ReadonlySet<Tile>): string[] {
    return cover(
      this.tiles.map(({ path }) => path),
      (at) => tiles.has(this.tiles[at]!),
    );
  }
}
