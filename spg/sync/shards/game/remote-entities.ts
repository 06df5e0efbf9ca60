import type { ChunkMap } from '../chunk-map.js';
import { unpack } from '../messages.js';
import type { RegionHost } from '../world.js';
import { type Entity, entityKey, isActor } from './entities.js';

export interface RemoteEntity {
  entity: Entity;
  region: number;
  /** The number of the snapshot that it comes from. */
  version: number;
}

/**
 * What a region sees of the others: the ghosts, or read-only copies, of the entities in its server's
 * replicas.
 */
export class RemoteEntities {
  private readonly unpacked = new WeakMap<Uint8Array, Entity[]>();
  /** Recently seen actors, each with the last tick at which it stays visible if no chunk has it. */
  private readonly lingering = new Map<string, RemoteEntity & { untilTick: number }>();

  /**
   * An actor lingers because the update of the chunk that it left may arrive before that of the chunk that it
   * entered.
   */
  constructor(
    private readonly region: number,
    private readonly chunkMap: ChunkMap,
    private readonly host: RegionHost,
    private readonly lingerTicks: number,
  ) {}

  /** Keeps an actor visible for `lingerTicks`, even if no chunk has it. */
  keepVisible(ghost: RemoteEntity, tick: number): void {
    if (isActor(ghost.entity))
      this.lingering.set(entityKey(ghost.entity), { ...ghost, untilTick: tick + this.lingerTicks });
  }

  /** The newest copy of each entity, except for the region's own. */
  visibleAt(own: Entity[], tick: number): RemoteEntity[] {
    const { store, heldChunks } = this.host;
    for (const [name, { untilTick }] of this.lingering) if (untilTick < tick) this.lingering.delete(name);
    const seen = new Map<string, RemoteEntity>(this.lingering);
    for (const chunk of heldChunks) {
      const content = store.contents[chunk]!;
      const version = store.versions[chunk]!;
      const { region } = this.chunkMap.tileOf(chunk);
      if (content.length === 0 || region === this.region) continue;
      if (!this.unpacked.has(content)) this.unpacked.set(content, unpack(content));
      for (const entity of this.unpacked.get(content)!) {
        const name = entityKey(entity);
        const ghost = { entity, region, version };
        if (version < (seen.get(name)?.version ?? 0)) continue;
        seen.set(name, ghost);
        this.keepVisible(ghost, tick);
      }
    }
    for (const entity of own) seen.delete(entityKey(entity));
    return [...seen.values()];
  }
}
