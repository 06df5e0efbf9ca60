import type { ChunkMap, Tile } from '../chunk-map.js';
import type { ChunkStore } from '../chunk-store.js';
import { Kind, type MessageDraft } from '../messages.js';
import type { Message } from '../wire.generated.js';

/**
 * What a replication method needs from its server. Both it and the method are replaced when the server's
 * regions change.
 */
export interface ReplicationContext {
  readonly server: number;
  readonly servers: number;
  readonly chunkMap: ChunkMap;
  readonly store: ChunkStore;
  readonly snapshotTicks: number;
  readonly retryTicks: number;
  /** Rises with each new context of this server, across restarts too. */
  readonly generation: number;
  readonly ownRegions: ReadonlySet<number>;
  readonly ownTiles: ReadonlySet<Tile>;
  /** The own regions that another server reads. */
  readonly sharedRegions: ReadonlySet<number>;
  /** The tiles of which it keeps replicas. */
  readonly readTiles: ReadonlySet<Tile>;
  send(key: string, message: MessageDraft): void;
}

/** One way to keep replicas up to date: the owner's side and the reader's. It does no I/O. */
export interface ReplicationMethod {
  /** The key prefixes that it needs, besides the server's inbox and the keys of its regions. */
  readonly subscriptions: string[];
  /** Is called when one of the server's regions has taken a snapshot. */
  publish(region: number, version: number, changed: number[], tick: number): void;
  /** Any chunks in the message are already in the store. */
  receive(message: Message, tick: number): void;
  /** Sends what is due. It is called last in each tick. */
  flush(tick: number): void;
}

/**
 * How long a reader that receives nothing waits before it speaks again: four times as long as a change takes
 * to reach it.
 */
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

/** Sends chunks in one message for each tile, as every method does. */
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
