import type { Tile } from './chunk-map.js';
import { ChunkStore } from './chunk-store.js';
import { InboundLinks, type NetworkOptions } from './inbound-links.js';
import { countTraffic, Key, Kind, type MessageDraft, messageFrom, pack, unpack } from './messages.js';
import { RegionOwnership, type SavedOwnership } from './region-ownership.js';
import { regionsOf, type ReplicationMethod } from './replication/method.js';
import { METHODS, type Sync } from './replication/methods.js';
import type { Move } from './schedule.js';
import type { Message, Report } from './wire.generated.js';
import { type RegionHost, type ShardedWorld, snapshotAt, tickAt } from './world.js';

export interface ServerOptions extends NetworkOptions {
  server: number;
  servers: number;
  sync: Sync;
  /** How many chunks past its regions a server sees, with `border`. */
  reach: number;
  moves: Move[];
}

/** What a tick gives. The report goes out first: a restart goes on from it, so it must know all that others were told. */
export interface TickOutput {
  report: Report;
  messages: { key: string; message: Message }[];
}

/** The digest of a chunk that a server does not hold. */
export const NOT_HELD = -1;

/** An answer takes a tick to be read at each end, and one is spare. */
const HANDLING_TICKS = 3;
/** Both ways, and half as much again for jitter. */
const DELAYS_TO_WAIT = 3;

/** One server: its regions, its replicas of the others, and the method that keeps those fresh. It does no I/O. */
export class ShardServer implements RegionHost {
  readonly store: ChunkStore;
  readonly retryTicks: number;
  heldChunks: number[] = [];
  /** The key prefixes that it needs. It is a new array when they have changed. */
  subscriptions: string[] = [];

  private readonly links: InboundLinks;
  private readonly ownership: RegionOwnership;
  private readonly tally: Report['tally'];
  private method!: ReplicationMethod;
  private readTiles = new Set<Tile>();
  private tick: number;
  private isOver = false;
  private outgoing: TickOutput['messages'] = [];
  /** Between two of its own regions. */
  private local: Message[] = [];

  /** `last` is the last report of the instance that this one follows. Its replicas are gone, and are fetched again. */
  constructor(
    private readonly world: ShardedWorld,
    private readonly options: ServerOptions,
    last?: Report,
  ) {
    const { server, servers, moves } = options;
    const none = (): Report['tally']['published'] => ({ messages: 0, bytes: 0 });
    this.store = new ChunkStore(world.chunkMap.chunks.length);
    this.links = new InboundLinks(server, servers, world, options);
    this.retryTicks = Math.ceil((DELAYS_TO_WAIT * this.links.slowestDelayMs) / world.tickMs) + HANDLING_TICKS;
    this.tick = last?.tick ?? -1;
    this.tally = structuredClone(last?.tally) ?? {
      published: none(),
      delivered: none(),
      dropped: 0,
      lateTicks: 0,
    };
    const send = (to: number, draft: MessageDraft): void => this.send(Key.inbox(to), draft);
    this.ownership = new RegionOwnership(
      { world, host: this, server, moves, send },
      last && unpack<SavedOwnership>(last.saved),
    );
    this.restartReplication(last ? this.tick + 2 : 0);
  }

  /** The next tick at which it has work. */
  get nextTick(): number {
    const { world, tick } = this;
    if (world.isContinuous || tick < 0) return tick + 1;
    return Math.max(tick + 1, Math.min(snapshotAt(world, tick) * world.snapshotTicks, this.links.nextTick));
  }

  /** Takes what the bus delivered. Returns the tick at which it is to be read, unless the link loses it. */
  deliver(message: Message, nowMs: number): number | undefined {
    countTraffic(this.tally.delivered, message);
    if (message.from === this.options.server || !this.isValid(message)) return undefined;
    const tick = this.links.admit(message, nowMs);
    if (tick === undefined) this.tally.dropped++;
    return tick;
  }

  /** From now on it only reports, so that the counts come to rest. */
  end(): void {
    this.isOver = true;
  }

  runTick(nowMs: number): TickOutput {
    const { world, nextTick } = this;
    const tick = (this.tick = Math.max(nextTick, tickAt(world, nowMs)));
    this.tally.lateTicks += Math.max(0, Math.min(tick, world.ticks) - nextTick);
    const arrived = [...this.local.splice(0), ...this.links.take(tick)];
    if (!this.isOver) this.simulate(arrived, tick);
    return { report: this.report(), messages: this.outgoing.splice(0) };
  }

  toRegion(region: number, draft: MessageDraft): void {
    const addressed = { ...draft, region };
    if (this.ownership.regions.has(region)) this.local.push(messageFrom(this.options.server, addressed));
    else this.send(Key.region(region), addressed);
  }

  private simulate(arrived: Message[], tick: number): void {
    const { ownership } = this;
    if (ownership.exchange(arrived, tick)) this.restartReplication(tick + 1);
    for (const message of arrived) this.dispatch(message, tick);
    const version = snapshotAt(this.world, tick);
    for (const [region, holding] of ownership.regions) {
      holding.region.advance(tick);
      if (version <= holding.version) continue;
      holding.version = version;
      this.method.publish(region, version, holding.region.snapshot(version), tick);
    }
    this.method.flush(tick);
  }

  private dispatch(message: Message, tick: number): void {
    const { kind, region, chunks, versions, data } = message;
    if (kind === Kind.transfers) return this.ownership.regions.get(region)?.region.receive(message);
    if (kind === Kind.chunks) {
      chunks.forEach((chunk, at) => {
        if (this.readTiles.has(this.world.chunkMap.tileOf(chunk)))
          this.store.put(chunk, versions[at]!, data[at]!);
      });
    }
    this.method.receive(message, tick);
  }

  /** Starts the method afresh, for the regions that the server now has. */
  private restartReplication(generation: number): void {
    const { chunkMap, snapshotTicks } = this.world;
    const { server, servers, sync, reach } = this.options;
    const { store, retryTicks } = this;
    const ownRegions = new Set(this.ownership.regions.keys());
    const ownTiles = new Set(chunkMap.tiles.filter(({ region }) => ownRegions.has(region)));
    const { readsAll, open } = METHODS[sync];
    const readTiles = (this.readTiles = readsAll
      ? new Set(chunkMap.tiles.filter((tile) => !ownTiles.has(tile)))
      : chunkMap.near(ownTiles, reach));
    // Whoever owns a tile near ours reads those of ours that are near it.
    const nearOthers = readsAll ? ownTiles : chunkMap.near(readTiles, reach);
    const sharedRegions = new Set(
      servers > 1 ? regionsOf(nearOthers).filter((at) => ownRegions.has(at)) : [],
    );
    const send = (key: string, draft: MessageDraft): void => this.send(key, draft);
    const facts = { server, servers, chunkMap, store, snapshotTicks, retryTicks, generation };
    this.method = open({ ...facts, ownRegions, sharedRegions, ownTiles, readTiles, send });
    this.heldChunks = [...ownTiles, ...readTiles].flatMap(({ chunks }) => chunks);
    this.subscriptions = [
      Key.inbox(server),
      ...[...ownRegions].map(Key.region),
      ...this.method.subscriptions,
    ];
  }

  /** Whether it names only servers, regions and chunks that there are. */
  private isValid({ kind, from, region, chunks, versions, data }: Message): boolean {
    const { servers } = this.options;
    const isWhole =
      versions.length === chunks.length && (kind !== Kind.chunks || data.length === chunks.length);
    return (
      isWhole &&
      from < servers &&
      region < servers &&
      chunks.every((chunk) => chunk < this.store.versions.length)
    );
  }

  private send(key: string, draft: MessageDraft): void {
    const message = messageFrom(this.options.server, draft);
    countTraffic(this.tally.published, message);
    this.outgoing.push({ key, message });
  }

  private report(): Report {
    const { tick, ownership, store, isOver } = this;
    const isAtRest = tick >= this.world.ticks - 1 && ownership.isAtRest;
    const digests = new Float64Array(isAtRest ? store.versions.length : 0).fill(NOT_HELD);
    if (isAtRest) for (const chunk of this.heldChunks) digests[chunk] = store.digest(chunk);
    const tally = structuredClone(this.tally);
    return {
      server: this.options.server,
      tick,
      isAtRest,
      isOver,
      tally,
      digests,
      saved: pack(ownership.save()),
    };
  }
}
