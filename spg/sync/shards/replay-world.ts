import type { ChunkChanges } from './changes.js';
import type { ChunkMap } from './chunk-map.js';
import type { GridPosition } from './quadtree.js';
import type { Region, RegionHost, ShardedWorld, WorldTiming } from './world.js';

/**
 * A file says when chunks changed but not how, so a chunk's content is synthesised from its position and its
 * history.
 */
function contentOf({ x, z }: GridPosition, tick: number, changes: number, bytes: number): Uint8Array {
  const pattern = Buffer.allocUnsafe(16);
  [x, z, tick, changes].forEach((value, at) => pattern.writeInt32LE(value, 4 * at));
  return Buffer.allocUnsafe(bytes).fill(pattern);
}

/**
 * Replays a file of changes. A region saves no state: whichever server opens it applies its changes from the
 * start.
 */
export function replayWorld(
  changes: ChunkChanges,
  chunkMap: ChunkMap,
  timing: WorldTiming,
  chunkBytes: number,
): ShardedWorld {
  const { ticks, snapshotTicks } = timing;
  const chunkOfPosition = changes.positions.map((position) => chunkMap.find(position)!);

  const openRegion = (region: number, { store }: RegionHost): Region => {
    const changeCounts = new Uint32Array(chunkMap.chunks.length);
    let row = 0;
    const isDue = (tick: number): boolean => (changes.ticks[row] ?? Infinity) <= Math.min(tick, ticks - 1);
    return {
      advance: () => undefined,
      receive: () => undefined,
      save: () => null,
      snapshot(version) {
        const lastChangeTicks = new Map<number, number>();
        for (; isDue((version - 1) * snapshotTicks); row++) {
          const chunk = chunkOfPosition[changes.rows[row]!]!;
          if (chunkMap.tileOf(chunk).region !== region) continue;
          changeCounts[chunk]!++;
          lastChangeTicks.set(chunk, changes.ticks[row]!);
        }
        for (const [chunk, tick] of lastChangeTicks) {
          const content = contentOf(chunkMap.chunks[chunk]!, tick, changeCounts[chunk]!, chunkBytes);
          // The version is that of the first snapshot due after the change, so a snapshot that runs late
          // gives the same one.
          store.put(chunk, Math.ceil(tick / snapshotTicks) + 1, content);
        }
        return [...lastChangeTicks.keys()].sort((a, b) => a - b);
      },
      get isAtRest() {
        return !isDue(Infinity);
      },
    };
  };
  return { ...timing, chunkMap, isContinuous: false, openRegion };
}
