import type { Changes } from './changes.js';
import type { ChunkMap } from './chunk-map.js';
import type { Place } from './quadtree.js';
import type { Host, Region, Timing, World } from './world.js';

/** A file says when chunks changed and not how, so a chunk's bytes are made from its place and its history. */
function contentOf({ x, z }: Place, tick: number, changes: number, bytes: number): Uint8Array {
  const pattern = Buffer.allocUnsafe(16);
  [x, z, tick, changes].forEach((value, at) => pattern.writeInt32LE(value, 4 * at));
  return Buffer.allocUnsafe(bytes).fill(pattern);
}

/** Replays a file of changes. The file is each region's save: whoever opens one applies its changes from the start. */
export function replayWorld(changes: Changes, atlas: ChunkMap, timing: Timing, chunkBytes: number): World {
  const { ticks, snapshotTicks } = timing;
  const chunkOfPlace = changes.places.map((place) => atlas.find(place)!);

  const openRegion = (region: number, { store }: Host): Region => {
    const counts = new Uint32Array(atlas.chunks.length);
    let row = 0;
    const isDue = (tick: number): boolean => (changes.ticks[row] ?? Infinity) <= Math.min(tick, ticks - 1);
    return {
      advance: () => undefined,
      receive: () => undefined,
      save: () => null,
      snapshot(version) {
        const latest = new Map<number, number>();
        for (; isDue((version - 1) * snapshotTicks); row++) {
          const chunk = chunkOfPlace[changes.rows[row]!]!;
          if (atlas.tileOf(chunk).region !== region) continue;
          counts[chunk]!++;
          latest.set(chunk, changes.ticks[row]!);
        }
        for (const [chunk, tick] of latest) {
          const content = contentOf(atlas.chunks[chunk]!, tick, counts[chunk]!, chunkBytes);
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
  return { ...timing, atlas, isContinuous: false, openRegion };
}
