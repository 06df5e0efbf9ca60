import { sum } from '../../statistics.js';
import { cover, depthFor, type GridPosition, pathOf } from './quadtree.js';

/** A quadtree node whose chunks travel in one message. `x` and `z` are in tiles. */
export interface Tile extends GridPosition {
  path: string;
  chunks: number[];
  region: number;
}

const keyOf = (x: number, z: number): string => `${x},${z}`;

/**
 * Partitions tiles by recursive bisection among `count` regions, numbered from `first`, with about as many
 * chunks in each.
 */
function partition(tiles: Tile[], first: number, count: number): void {
  if (count === 1 || tiles.length <= 1) {
    for (const tile of tiles) tile.region = first;
    return;
  }
  const extent = (axis: keyof GridPosition): number => new Set(tiles.map((tile) => tile[axis])).size;
  const along = extent('x') >= extent('z') ? 'x' : 'z';
  const across = along === 'x' ? 'z' : 'x';
  const sorted = tiles.toSorted((a, b) => a[along] - b[along] || a[across] - b[across]);
  const lowerCount = Math.floor(count / 2);
  const cut = bestCut(sorted, along, lowerCount, count);
  partition(sorted.slice(0, cut), first, lowerCount);
  partition(sorted.slice(cut), first + lowerCount, count - lowerCount);
}

/**
 * How many of the sorted tiles go to the lower `lowerCount` of `count` regions. It takes the straight cut
 * that balances the chunks best and leaves a tile for every region, if there is one.
 */
function bestCut(sorted: Tile[], along: keyof GridPosition, lowerCount: number, count: number): number {
  const targetChunks = (sum(sorted.map(({ chunks }) => chunks.length)) * lowerCount) / count;
  let best = { cut: Math.min(lowerCount, sorted.length - 1), error: Infinity };
  let lowerChunks = 0;
  for (let cut = 1; cut <= sorted.length - (count - lowerCount); cut++) {
    lowerChunks += sorted[cut - 1]!.chunks.length;
    const isStraight = sorted[cut]![along] !== sorted[cut - 1]![along];
    const error = Math.abs(lowerChunks - targetChunks);
    if (cut >= lowerCount && isStraight && error < best.error) best = { cut, error };
  }
  return best.cut;
}

/**
 * The world's chunks, their quadtree paths and their regions. Every server computes the same map. It does not
 * say which server owns a region.
 */
export class ChunkMap {
  /** In the quadtree's order. A chunk's number is its index here. */
  readonly chunks: GridPosition[];
  readonly tiles: Tile[] = [];
  /** The chunks of each region. Some regions are empty if there are fewer tiles than regions. */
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
      const x = Math.floor(position.x / tileSide);
      const z = Math.floor(position.z / tileSide);
      let tile = this.tileAt.get(keyOf(x, z));
      if (!tile) {
        tile = { x, z, path: path.slice(0, depth - tileLevels), chunks: [], region: 0 };
        this.tiles.push(tile);
        this.tileAt.set(keyOf(x, z), tile);
      }
      tile.chunks.push(chunk);
      this.tileOfChunk.push(tile);
      this.chunkAt.set(keyOf(position.x, position.z), chunk);
    });
    partition(this.tiles, 0, regions);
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
      if (!groups.has(tile)) groups.set(tile, []);
      groups.get(tile)!.push(chunk);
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
