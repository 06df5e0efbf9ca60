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

export interface RegionState extends WorldPart {
  tick: number;
  routes: ChannelState[];
  /** By actor: the region that it last left for, or else began in. From region to region, this leads to it. */
  trails: Record<number, number>;
  handovers: TransferCounts;
  objects: TransferCounts;
  effects: TransferCounts;
  /** Summed over its ticks: how many actors of other regions it saw. */
  ghostTicks: number;
}

const EMPTY = new Uint8Array();

/** A region of a game. It owns the entities that stand in it, and hands each that leaves to the region that it entered. */
export class GameRegion implements Region {
  private readonly state: RegionState;
  private readonly channel: ReliableChannel;
  private readonly remoteEntities: RemoteEntities;
  /** The chunks that had entities at the last snapshot. */
  private occupiedChunks: number[];
  /** After a restart or a move, nobody can say which version of a chunk each reader has. */
  private mustRewrite: boolean;
  private isSnapshotStale = true;
  private outbox = new Map<number, Transfer>();

  constructor(
    private readonly region: number,
    private readonly world: GameWorld,
    private readonly host: RegionHost,
    saved?: RegionState,
  ) {
    this.state = saved ?? this.firstState();
    this.channel = new ReliableChannel(region, this.state.routes, host);
    this.remoteEntities = new RemoteEntities(
      region,
      world.chunkMap,
      host,
      2 * (host.retryTicks + world.snapshotTicks),
    );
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
      if (!byChunk.get(chunk)?.push(entity)) byChunk.set(chunk, [entity]);
    }
    const changed = [...byChunk].filter(([chunk, entities]) => {
      const content = entities.length > 0 ? pack(entities) : EMPTY;
      const isSame = !this.mustRewrite && Buffer.compare(content, store.contents[chunk]!) === 0;
      return !isSame && store.put(chunk, version, content);
    });
    this.occupiedChunks = [...byChunk].flatMap(([chunk, entities]) => (entities.length > 0 ? [chunk] : []));
    this.mustRewrite = this.isSnapshotStale = false;
    return changed.map(([chunk]) => chunk).sort((a, b) => a - b);
  }

  save(): RegionState {
    return this.state;
  }

  private firstState(): RegionState {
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

  /** Past the match's last tick nothing moves, but what was on its way still arrives. */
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
    for (const entity of entities) (isActor(entity) ? state.handovers : state.objects).received++;
    // A game may give a new object the id of one that was held up on its way. A table can hold only one of them.
    const isNew = (entity: Entity): boolean =>
      isActor(entity) || !state.own.some((own) => entityKey(own) === entityKey(entity));
    for (const entity of entities) if (isNew(entity)) state.own.push(entity);
  }

  /** Returns the operations among them, for the rules. An effect on an actor that has left follows it. */
  private applyEffects(effects: Effect[]): PlainOperation[] {
    const { state } = this;
    return effects.flatMap((effect) => {
      const actor = state.own.find((entity) => isActor(entity) && entity.id === effect.actor);
      if (!actor) {
        this.transferTo(state.trails[effect.actor]!).effects.push(effect);
        return [];
      }
      state.effects.received++;
      if ('operation' in effect) return [effect.operation];
      actor.values = actor.values.map((value, at) => Math.fround(value + effect.gains[at]!));
      return [];
    });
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
    state.own = own.filter((entity) => !this.handOver(entity, tick));
    for (const effect of effects) {
      const isTarget = ({ entity }: RemoteEntity): boolean => isActor(entity) && entity.id === effect.actor;
      this.transferTo(seen.find(isTarget)?.region ?? state.trails[effect.actor]!).effects.push(effect);
      state.effects.sent++;
    }
  }

  /** Whether it has left. From then on it is only in the parcel, so it never has two owners. */
  private handOver(entity: Entity, tick: number): boolean {
    const { state, world } = this;
    const region = world.regionOf(entity);
    if (region === this.region) return false;
    this.transferTo(region).entities.push(entity);
    (isActor(entity) ? state.handovers : state.objects).sent++;
    if (isActor(entity)) state.trails[entity.id] = region;
    this.remoteEntities.keepVisible({ entity, region, version: snapshotAt(world, tick) + 1 }, tick);
    return true;
  }

  private transferTo(region: number): Transfer {
    if (!this.outbox.has(region))
      this.outbox.set(region, { tick: this.state.tick, entities: [], effects: [] });
    return this.outbox.get(region)!;
  }
}
