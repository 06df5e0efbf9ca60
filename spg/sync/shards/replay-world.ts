import type { ChunkChanges } from './changes.js';
import type { ChunkMap } from './chunk-map.js';
import type { GridPosition } from './quadtree.js';
import type { Region, RegionHost, ShardedWorld, WorldTiming } from './world.js';

/** A file says when chunks changed and not how, so a chunk's bytes are made from its place and its history. */
function contentOf({ x, z }: GridPosition, tick: number, changes: number, bytes: number): Uint8Array {
  const pattern = Buffer.allocUnsafe(16);
  [x, z, tick, changes].forEach((value, at) => pattern.writeInt32LE(value, 4 * at));
  return Buffer.allocUnsafe(bytes).fill(pattern);
}

/** Replays a file of changes. The file is each region's save: whoever opens one applies its changes from the start. */
export function replayWorld(
  changes: ChunkChanges,
  chunkMap: ChunkMap,
  timing: WorldTiming,
  chunkBytes: number,
): ShardedWorld {
  const { ticks, snapshotTicks } = timing;
  const chunkOfPosition = changes.positions.map((position) => chunkMap.find(position)!);

  const openRegion = (region: number, { store }: RegionHost): Region => {
    const counts = new Uint32Array(chunkMap.chunks.length);
    let row = 0;
    const isDue = (tick: number): boolean => (changes.ticks[row] ?? Infinity) <= Math.min(tick, ticks - 1);
    return {
      advance: () => undefined,
      receive: () => undefined,
      save: () => null,
      snapshot(version) {
        const latest = new Map<number, number>();
        for (; isDue((version - 1) * snapshotTicks); row++) {
          const chunk = chunkOfPosition[changes.rows[row]!]!;
          if (chunkMap.tileOf(chunk).region !== region) continue;
          counts[chunk]!++;
          latest.set(chunk, changes.ticks[row]!);
        }
        for (const [chunk, tick] of latest) {
          const content = contentOf(chunkMap.chunks[chunk]!, tick, counts[chunk]!, chunkBytes);
          // The snapshot that was first due after the change, so that a late one gives the same version.
          store.put(chunk, Math.ceil(tick / snapshotTicks) + 1, content);
        }
        return [...latest.keys()].sort((a, b) => a - b);
      },
      get isAtRest() {
        return !isDue(Infinity);
      },
    };
  };
  return { ...timing, chunkMap, isContinuous: false, openRegion };
}
