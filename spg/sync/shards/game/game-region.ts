import { pack } from '../messages.js';
import type { Message } from '../wire.generated.js';
import { type Region, type RegionHost, snapshotAt } from '../world.js';
import { type Entity, entityKey, isActor, type PlainOperation } from './entities.js';
import type { GameWorld } from './game-world.js';
import type { Effect, WorldPart } from './partial-tick.js';
import { type ChannelState, ReliableChannel, type Transfer } from './reliable-channel.js';
import { RemoteEntities, type RemoteEntity } from './remote-entities.js';

export interface TransferCounts {
  sent: number;
  received: number;
}

/** A region's whole state. It travels in reports and offers, so its keys must not change. */
export interface RegionState extends WorldPart {
  tick: number;
  /** The state of the reliable channel to each region. */
  routes: ChannelState[];
  /**
   * Forwarding pointers. For each actor, the region that it last left this one for, or else began in.
   * Following them leads to its owner.
   */
  trails: Record<number, number>;
  handovers: TransferCounts;
  objects: TransferCounts;
  effects: TransferCounts;
  /** How many actors of other regions it saw, summed over its ticks. */
  ghostTicks: number;
}

const EMPTY = new Uint8Array();

/**
 * A region of a game. It owns the entities within it, and hands each one that leaves over to the region that
 * it entered.
 */
export class GameRegion implements Region {
  private readonly state: RegionState;
  private readonly channel: ReliableChannel;
  private readonly remoteEntities: RemoteEntities;
  /** The chunks that had entities at the last snapshot. */
  private occupiedChunks: number[];
  /** After a restart or a move, the readers' versions are unknown, so every chunk gets a new version. */
  private mustRewrite: boolean;
  private isSnapshotStale = true;
  private outbox = new Map<number, Transfer>();

  constructor(
    private readonly region: number,
    private readonly world: GameWorld,
    private readonly host: RegionHost,
    saved?: RegionState,
  ) {
    this.state = saved ?? this.initialState();
    this.channel = new ReliableChannel(region, this.state.routes, host);
    const lingerTicks = 2 * (host.retryTicks + world.snapshotTicks);
    this.remoteEntities = new RemoteEntities(region, world.chunkMap, host, lingerTicks);
    this.mustRewrite = saved !== undefined;
    this.occupiedChunks = saved ? world.chunkMap.regions[region]! : [];
  }

  get isAtRest(): boolean {
    return this.channel.isAtRest && !this.isSnapshotStale;
  }

  receive(message: Message): void {
    this.channel.receive(message);
  }

  advance(tick: number): void {
    while (this.state.tick < tick) this.step(++this.state.tick);
    this.channel.flush(tick);
  }

  snapshot(version: number): number[] {
    const { store } = this.host;
    const byChunk = new Map<number, Entity[]>(this.occupiedChunks.map((chunk) => [chunk, []]));
    for (const entity of this.state.own) {
      const chunk = this.world.chunkOf(entity);
      if (!byChunk.has(chunk)) byChunk.set(chunk, []);
      byChunk.get(chunk)!.push(entity);
    }
    const changed: number[] = [];
    this.occupiedChunks = [];
    for (const [chunk, entities] of byChunk) {
      if (entities.length > 0) this.occupiedChunks.push(chunk);
      const content = entities.length > 0 ? pack(entities) : EMPTY;
      const isSame = !this.mustRewrite && Buffer.compare(content, store.contents[chunk]!) === 0;
      if (!isSame && store.put(chunk, version, content)) changed.push(chunk);
    }
    this.mustRewrite = false;
    this.isSnapshotStale = false;
    return changed.sort((a, b) => a - b);
  }

  save(): RegionState {
    return this.state;
  }

  private initialState(): RegionState {
    const { world } = this;
    const { own, tables } = structuredClone(world.engines.initial);
    const none = (): TransferCounts => ({ sent: 0, received: 0 });
    return {
      tick: -1,
      own: own.filter((entity) => world.regionOf(entity) === this.region),
      tables,
      routes: world.chunkMap.regions.map(() => ({ confirmed: 0, unconfirmed: [], taken: 0 })),
      trails: Object.fromEntries(own.filter(isActor).map((actor) => [actor.id, world.regionOf(actor)])),
      handovers: none(),
      objects: none(),
      effects: none(),
      ghostTicks: 0,
    };
  }

  /** After the match's last tick nothing moves, but transfers in flight still arrive. */
  private step(tick: number): void {
    const transfers = this.channel.take(tick);
    this.adopt(transfers.flatMap(({ entities }) => entities));
    const operations = this.applyEffects(transfers.flatMap(({ effects }) => effects));
    if (tick < this.world.ticks) this.play(tick, operations);
    this.isSnapshotStale ||= tick < this.world.ticks || transfers.length > 0;
    for (const [to, transfer] of this.outbox) this.channel.enqueue(to, transfer);
    this.outbox = new Map();
  }

  private adopt(entities: Entity[]): void {
    const { state } = this;
    for (const entity of entities) this.countsFor(entity).received++;
    // A game may reuse the id of an object that is delayed in transit. A table can hold only one of the two.
    const isNew = (entity: Entity): boolean =>
      isActor(entity) || !state.own.some((own) => entityKey(own) === entityKey(entity));
    for (const entity of entities) if (isNew(entity)) state.own.push(entity);
  }

  /**
   * Applies effects from other regions, and returns their operations for the rules engine. An effect on an
   * actor that has left is forwarded.
   */
  private applyEffects(effects: Effect[]): PlainOperation[] {
    const { state } = this;
    const operations: PlainOperation[] = [];
    for (const effect of effects) {
      const actor = state.own.find((entity) => isActor(entity) && entity.id === effect.actor);
      if (!actor) {
        this.transferTo(state.trails[effect.actor]!).effects.push(effect);
        continue;
      }
      state.effects.received++;
      if ('operation' in effect) operations.push(effect.operation);
      else actor.values = actor.values.map((value, at) => Math.fround(value + effect.gains[at]!));
    }
    return operations;
  }

  private play(tick: number, operations: PlainOperation[]): void {
    const { state, world } = this;
    const seen = this.remoteEntities.visibleAt(state.own, tick);
    const actors = state.own.filter(isActor).map(({ id }) => id);
    const inputs = world.inputs.rowsFor(actors, tick);
    const ghosts = seen.map(({ entity }) => entity);
    const { own, tables, effects } = world.engines.play(state, { tick, inputs, ghosts, operations });
    state.ghostTicks += ghosts.filter(isActor).length;
    state.tables = tables;
    state.own = [];
    for (const entity of own) {
      const region = world.regionOf(entity);
      if (region === this.region) state.own.push(entity);
      else this.handOver(entity, region, tick);
    }
    for (const effect of effects) {
      const isTarget = ({ entity }: RemoteEntity): boolean => isActor(entity) && entity.id === effect.actor;
      this.transferTo(seen.find(isTarget)?.region ?? state.trails[effect.actor]!).effects.push(effect);
      state.effects.sent++;
    }
  }

  /** From now on the entity exists only in the transfer, so it never has two owners. */
  private handOver(entity: Entity, region: number, tick: number): void {
    this.transferTo(region).entities.push(entity);
    this.countsFor(entity).sent++;
    if (isActor(entity)) this.state.trails[entity.id] = region;
    this.remoteEntities.keepVisible({ entity, region, version: snapshotAt(this.world, tick) + 1 }, tick);
  }

  private countsFor(entity: Entity): TransferCounts {
    return isActor(entity) ? this.state.handovers : this.state.objects;
  }

  private transferTo(region: number): Transfer {
    if (!this.outbox.has(region))
      this.outbox.set(region, { tick: this.state.tick, entities: [], effects: [] });
    return this.outbox.get(region)!;
  }
}
