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

/**
 * What a tick produces. The report must be sent first: a restart continues from it, so it has to cover all
 * that other servers were told.
 */
export interface TickOutput {
  report: Report;
  messages: { key: string; message: Message }[];
}

/** The digest of a chunk that a server does not hold. */
export const NOT_HELD = -1;

/** The retry timeout allows one tick at each end to read a message, and one to spare. */
const HANDLING_TICKS = 3;
/** It also allows this many one-way delays: a round trip, and half as much again for jitter. */
const DELAYS_TO_WAIT = 3;

/**
 * One server: its regions, its replicas of the others, and the method that keeps those fresh. It does no I/O.
 */
export class ShardServer implements RegionHost {
  readonly store: ChunkStore;
  readonly retryTicks: number;
  heldChunks: number[] = [];
  /**
   * The key prefixes that it needs. The array is replaced when they change, so callers can compare by
   * identity.
   */
  subscriptions: string[] = [];

  private readonly links: InboundLinks;
  private readonly ownership: RegionOwnership;
  private readonly tally: Report['tally'];
  private method!: ReplicationMethod;
  private readTiles = new Set<Tile>();
  private tick: number;
  private isOver = false;
  private outgoing: TickOutput['messages'] = [];
  /** Messages between two of its own regions. */
  private local: Message[] = [];

  /**
   * After a restart, `last` is the previous instance's last report. Replicas are not saved, and are fetched
   * again.
   */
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
    // The generation must exceed every one that the previous instance can have used.
    this.restartReplication(last ? this.tick + 2 : 0);
  }

  /** The next tick at which it has work. */
  get nextTick(): number {
    const { world, tick } = this;
    if (world.isContinuous || tick < 0) return tick + 1;
    return Math.max(tick + 1, Math.min(snapshotAt(world, tick) * world.snapshotTicks, this.links.nextTick));
  }

  /** Queues a message from the bus. Returns the tick at which it is due, or undefined if it is dropped. */
  deliver(message: Message, nowMs: number): number | undefined {
    countTraffic(this.tally.delivered, message);
    if (message.from === this.options.server || !this.isValid(message)) return undefined;
    const tick = this.links.admit(message, nowMs);
    if (tick === undefined) this.tally.dropped++;
    return tick;
  }

  /** From now on the server only reports, so that the traffic counts stop changing. */
  end(): void {
    this.isOver = true;
  }

  runTick(nowMs: number): TickOutput {
    const { world, nextTick } = this;
    const tick = Math.max(nextTick, tickAt(world, nowMs));
    this.tick = tick;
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
    for (const [region, owned] of ownership.regions) {
      owned.region.advance(tick);
      if (version <= owned.version) continue;
      owned.version = version;
      this.method.publish(region, version, owned.region.snapshot(version), tick);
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

  /** Starts the replication method afresh, for the regions that the server owns now. */
  private restartReplication(generation: number): void {
    const { chunkMap, snapshotTicks } = this.world;
    const { server, servers, sync, reach } = this.options;
    const { store, retryTicks } = this;
    const ownRegions = new Set(this.ownership.regions.keys());
    const ownTiles = new Set(chunkMap.tiles.filter(({ region }) => ownRegions.has(region)));
    const { readsAll, open } = METHODS[sync];
    const readTiles = readsAll
      ? new Set(chunkMap.tiles.filter((tile) => !ownTiles.has(tile)))
      : chunkMap.near(ownTiles, reach);
    this.readTiles = readTiles;
    // Nearness is symmetric: the owners of the tiles that this server reads in turn read the tiles near
    // theirs.
    const readByOthers = readsAll ? ownTiles : chunkMap.near(readTiles, reach);
    const sharedRegions = new Set(
      servers > 1 ? regionsOf(readByOthers).filter((at) => ownRegions.has(at)) : [],
    );
    const send = (key: string, draft: MessageDraft): void => this.send(key, draft);
    this.method = open({
      server,
      servers,
      chunkMap,
      store,
      snapshotTicks,
      retryTicks,
      generation,
      ownRegions,
      sharedRegions,
      ownTiles,
      readTiles,
      send,
    });
    this.heldChunks = [...ownTiles, ...readTiles].flatMap(({ chunks }) => chunks);
    this.subscriptions = [
      Key.inbox(server),
      ...[...ownRegions].map(Key.region),
      ...this.method.subscriptions,
    ];
  }

  /** Whether the message is consistent, and names only servers, regions and chunks that exist. */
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
