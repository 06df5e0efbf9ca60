import type { ChunkMap, Tile } from '../chunk-map.js';
import type { ChunkStore } from '../chunk-store.js';
import { Kind, type MessageDraft } from '../messages.js';
import type { Message } from '../wire.generated.js';

/** What a method has of its server. It lasts until the server's regions change, and so does the method. */
export interface ReplicationContext {
  readonly server: number;
  readonly servers: number;
  readonly chunkMap: ChunkMap;
  readonly store: ChunkStore;
  readonly snapshotTicks: number;
  readonly retryTicks: number;
  /** Counts up with each new station of this server, across restarts too. */
  readonly generation: number;
  readonly ownRegions: ReadonlySet<number>;
  readonly ownTiles: ReadonlySet<Tile>;
  /** Those of its regions that another server reads. */
  readonly sharedRegions: ReadonlySet<number>;
  /** The tiles of which it keeps replicas. */
  readonly readTiles: ReadonlySet<Tile>;
  send(key: string, message: MessageDraft): void;
}

/** One way to keep replicas up to date: the owner's side and the reader's. It does no I/O. */
export interface ReplicationMethod {
  /** The key prefixes that it needs, beyond the server's inbox and its regions' names. */
  readonly subscriptions: string[];
  /** One of the server's regions has taken a snapshot. */
  publish(region: number, version: number, changed: number[], tick: number): void;
  /** Chunks are in the store by the time that their message comes here. */
  receive(message: Message, tick: number): void;
  /** Sends what is due, after all that the tick brought. */
  flush(tick: number): void;
}

/** How long a reader that hears nothing stays silent: four times as long as a change takes to reach it. */
export function renewalTicks({ snapshotTicks, retryTicks }: ReplicationContext): number {
  return 4 * (snapshotTicks + retryTicks);
}

export function versionsOf(
  { store }: ReplicationContext,
  chunks: number[],
): Pick<Message, 'chunks' | 'versions'> {
  const numbers = new Uint32Array(chunks);
  return { chunks: numbers, versions: numbers.map((chunk) => store.versions[chunk]!) };
}

/** The batching that every method has: one message for each tile. */
export function sendChunks(
  context: ReplicationContext,
  chunks: Iterable<number>,
  keyOf: (tile: Tile) => string,
): void {
  for (const [tile, batch] of context.chunkMap.byTile(chunks)) {
    const data = batch.map((chunk) => context.store.contents[chunk]!);
    context.send(keyOf(tile), {
      kind: Kind.chunks,
      region: tile.region,
      ...versionsOf(context, batch),
      data,
    });
  }
}

export function regionsOf(tiles: ReadonlySet<Tile>): number[] {
  return [...new Set([...tiles].map(({ region }) => region))];
}
