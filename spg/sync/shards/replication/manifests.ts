import { Key, Kind } from '../messages.js';
import type { Message } from '../wire.generated.js';
import { ChunkRequests } from './chunk-requests.js';
import { regionsOf, type ReplicationContext, type ReplicationMethod, versionsOf } from './method.js';

/**
 * The owner publishes a region's manifest at each snapshot, and readers fetch whatever is newer than their
 * replica. A manifest lists the chunks that changed after snapshot `since`, up to `upTo`. A full one has
 * `since` 0. A delta starts where the last one ended, and a reader that finds a gap requests a manifest from
 * the last snapshot that it knows.
 */
export class Manifests implements ReplicationMethod {
  readonly subscriptions: string[];
  private readonly requests: ChunkRequests;
  /** For each own region, the snapshot of its last manifest. */
  private readonly announced = new Map<number, number>();
  /**
   * For each region that is read: the snapshot up to which there is no gap, the newest one seen, and when to
   * ask about a gap.
   */
  private readonly followed: Map<number, { upTo: number; newest: number; askTick: number }>;
  /** The replicas that are out of date: the version to fetch, and when it was last requested. */
  private readonly staleChunks = new Map<number, { version: number; askedTick?: number }>();

  constructor(
    private readonly context: ReplicationContext,
    private readonly mode: 'full' | 'delta',
  ) {
    const regions = regionsOf(context.readTiles);
    this.requests = new ChunkRequests(context);
    this.subscriptions = [...this.requests.subscriptions, ...regions.map(Key.manifest)];
    this.followed = new Map(regions.map((region) => [region, { upTo: 0, newest: 0, askTick: 0 }]));
  }

  publish(region: number, version: number): void {
    const since = this.mode === 'delta' ? (this.announced.get(region) ?? 0) : 0;
    this.announced.set(region, version);
    this.sendManifest(Key.manifest(region), region, since);
  }

  receive(message: Message, tick: number): void {
    const { kind, from, region, since } = message;
    if (kind === Kind.manifest) this.receiveManifest(message);
    else if (kind === Kind.gap) this.sendManifest(Key.inbox(from), region, since);
    else this.requests.answer(message, tick);
  }

  flush(tick: number): void {
    const { context, requests, staleChunks } = this;
    requests.flush(tick);
    const fresh: number[] = [];
    const overdue: number[] = [];
    for (const [chunk, stale] of staleChunks) {
      if (context.store.versions[chunk]! >= stale.version) staleChunks.delete(chunk);
      else if (tick >= (stale.askedTick ?? -Infinity) + context.retryTicks) {
        (stale.askedTick === undefined ? fresh : overdue).push(chunk);
        stale.askedTick = tick;
      }
    }
    requests.request(fresh, Kind.request);
    requests.request(overdue, Kind.repeat);
    for (const [region, known] of this.followed) {
      if (known.upTo >= known.newest || tick < known.askTick) continue;
      known.askTick = tick + context.retryTicks;
      context.send(Key.region(region), { kind: Kind.gap, region, since: known.upTo });
    }
  }

  private sendManifest(key: string, region: number, since: number): void {
    const { context } = this;
    const upTo = this.announced.get(region);
    if (upTo === undefined || !context.sharedRegions.has(region)) return;
    const listed = context.chunkMap.regions[region]!.filter(
      (chunk) => context.store.versions[chunk]! > since,
    );
    context.send(key, { kind: Kind.manifest, region, since, upTo, ...versionsOf(context, listed) });
  }

  private receiveManifest({ region, since, upTo, chunks, versions }: Message): void {
    const { chunkMap, store, readTiles } = this.context;
    const known = this.followed.get(region);
    if (!known) return;
    known.newest = Math.max(known.newest, upTo);
    if (since <= known.upTo) known.upTo = Math.max(known.upTo, upTo);
    chunks.forEach((chunk, at) => {
      const version = versions[at]!;
      const isNewer = version > Math.max(store.versions[chunk]!, this.staleChunks.get(chunk)?.version ?? 0);
      if (isNewer && readTiles.has(chunkMap.tileOf(chunk))) this.staleChunks.set(chunk, { version });
    });
  }
}
