import { Key, Kind } from '../messages.js';
import type { Message } from '../wire.generated.js';
import { type ReplicationContext, sendChunks, versionsOf } from './method.js';

/**
 * A repeated request that arrives within this share of `retryTicks` after the answer has only crossed it in
 * flight.
 */
const CROSSING_SHARE = 2 / 3;

/**
 * Requests for chunks by name, as in Named Data Networking. Every method but unicast uses them. A request
 * lists chunks, and the version of each that the reader has. The owner publishes each version once, however
 * many readers ask. A reader that asks again has missed that publication, and gets an answer of its own.
 */
export class ChunkRequests {
  readonly subscriptions: string[];
  /** For each chunk, the last version that was published, and when. */
  private readonly published = new Map<number, { version: number; tick: number }>();
  private readonly toAll = new Set<number>();
  private readonly toOne = new Map<number, Set<number>>();

  constructor(private readonly context: ReplicationContext) {
    const { chunkMap, ownTiles, readTiles } = context;
    this.subscriptions = [
      ...chunkMap.nodesOf(readTiles).map(Key.chunks),
      ...chunkMap.nodesOf(ownTiles).map(Key.want),
    ];
  }

  request(chunks: number[], kind: typeof Kind.request | typeof Kind.repeat): void {
    const { context } = this;
    for (const [{ path, region }, batch] of context.chunkMap.byTile(chunks))
      context.send(Key.want(path), { kind, region, ...versionsOf(context, batch) });
  }

  /** Queues the answer to a request. Returns false if the message is not a request for this server. */
  answer({ kind, from, region, chunks, versions }: Message, tick: number): boolean {
    const { store, ownRegions, retryTicks } = this.context;
    if ((kind !== Kind.request && kind !== Kind.repeat) || !ownRegions.has(region)) return false;
    chunks.forEach((chunk, at) => {
      const version = store.versions[chunk]!;
      if (version <= versions[at]!) return;
      const last = this.published.get(chunk);
      if (!last || version > last.version) this.queue(chunk);
      else if (kind === Kind.repeat && tick - last.tick >= CROSSING_SHARE * retryTicks)
        this.toOne.set(from, (this.toOne.get(from) ?? new Set<number>()).add(chunk));
    });
    return true;
  }

  /** Publishes the chunk at the next flush. */
  queue(chunk: number): void {
    this.toAll.add(chunk);
  }

  isQueued(chunk: number): boolean {
    return this.toAll.has(chunk);
  }

  flush(tick: number): void {
    const { context, toAll, toOne } = this;
    sendChunks(context, toAll, ({ path }) => Key.chunks(path));
    for (const chunk of toAll) this.published.set(chunk, { version: context.store.versions[chunk]!, tick });
    for (const [server, chunks] of toOne) {
      const rest = [...chunks].filter((chunk) => !toAll.has(chunk));
      sendChunks(context, rest, () => Key.inbox(server));
    }
    toAll.clear();
    toOne.clear();
  }
}
