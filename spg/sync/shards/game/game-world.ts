import { clamp } from '../../../game/layout.js';
import type { OpenedGame } from '../../../game/loader/open-game.js';
import { deadlineMs, tickMs } from '../../../game/timeline.js';
import { extent } from '../../../statistics.js';
import { ChunkMap } from '../chunk-map.js';
import type { Region, RegionHost, ShardedWorld } from '../world.js';
import type { Entity } from './entities.js';
import { GameRegion, type RegionState } from './game-region.js';
import { PartialTick } from './partial-tick.js';
import { PlayerInputs } from './player-inputs.js';

interface GameWorldOptions {
  ticks: number;
  snapshotTicks: number;
  regions: number;
  tileSide: number;
}

/** The chunks on each side of the world. The number divides evenly among two, three and four regions. */
const SIDE = 24;
/** How long a server waits for input beyond its usual delay, as the GSE does by default. */
const BUFFER_TICKS = 2;

/**
 * A game, cut into chunks. A game declares no size, so the chunks span the area where its entities start, and
 * the outermost ones are unbounded.
 */
export class GameWorld implements ShardedWorld {
  readonly isContinuous = true;
  readonly ticks: number;
  readonly tickMs: number;
  readonly firstMs: number;
  readonly snapshotTicks: number;
  readonly chunkMap: ChunkMap;
  readonly engines: PartialTick;
  readonly inputs: PlayerInputs;
  private readonly centre: number[];
  private readonly chunkLength: number;

  constructor(opened: OpenedGame, { ticks, snapshotTicks, regions, tileSide }: GameWorldOptions) {
    const { layout, game, options } = opened;
    this.ticks = ticks;
    this.snapshotTicks = snapshotTicks;
    this.tickMs = tickMs(layout);
    this.firstMs = deadlineMs(layout, 0, BUFFER_TICKS);
    this.engines = new PartialTick(layout, game, options.players);
    this.inputs = new PlayerInputs(opened, options.players);
    const starts = this.engines.initial.own.map((entity) => this.engines.positionOf(entity));
    const bounds = [0, 1].map((axis) => extent(starts.map((start) => start[axis]!)));
    this.chunkLength = (Math.max(...bounds.map(({ min, max }) => max - min)) || SIDE) / SIDE;
    this.centre = bounds.map(({ min, max }) => (min + max) / 2);
    const coordinates = Array.from({ length: SIDE }, (_, at) => at - SIDE / 2);
    this.chunkMap = new ChunkMap(
      coordinates.flatMap((x) => coordinates.map((z) => ({ x, z }))),
      regions,
      tileSide,
    );
  }

  chunkOf(entity: Entity): number {
    const [x = 0, z = 0] = this.engines
      .positionOf(entity)
      .map((position, axis) =>
        clamp(Math.floor((position - this.centre[axis]!) / this.chunkLength), -SIDE / 2, SIDE / 2 - 1),
      );
    return this.chunkMap.find({ x, z })!;
  }

  regionOf(entity: Entity): number {
    return this.chunkMap.tileOf(this.chunkOf(entity)).region;
  }

  openRegion(region: number, host: RegionHost, saved?: unknown): Region {
    return new GameRegion(region, this, host, saved as RegionState | undefined);
  }
}
