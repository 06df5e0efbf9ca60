import type { ChunkMap } from './chunk-map.js';
import type { ChunkStore } from './chunk-store.js';
import type { MessageDraft } from './messages.js';
import type { Message } from './wire.generated.js';

/** What a region needs from the server that hosts it. */
export interface RegionHost {
  readonly store: ChunkStore;
  /** How long an answer may take before it counts as lost. */
  readonly retryTicks: number;
  /** The chunks that the server keeps up to date: its own, and its replicas. */
  readonly heldChunks: readonly number[];
  /** Sends to whoever owns that region, which may be this server. */
  toRegion(region: number, message: MessageDraft): void;
}

/** The simulation of one region. */
export interface Region {
  /** Simulates up to this tick, which may lie past the world's last. */
  advance(tick: number): void;
  receive(message: Message): void;
  /** Puts the chunks that have changed into the store, and returns them. */
  snapshot(version: number): number[];
  /** Returns plain data from which another server, or this one after a restart, can continue. */
  save(): unknown;
  /** Whether it has nothing in flight to another region, and no change that is not in a snapshot yet. */
  readonly isAtRest: boolean;
}

export interface WorldTiming {
  ticks: number;
  tickMs: number;
  /** When tick 0 is due, on the run's clock. */
  firstMs: number;
  snapshotTicks: number;
}

/** What the servers simulate: a game, or a file of chunk changes. */
export interface ShardedWorld extends WorldTiming {
  chunkMap: ChunkMap;
  /** Whether it has work at each tick, and not only at snapshots. */
  isContinuous: boolean;
  openRegion(region: number, host: RegionHost, saved?: unknown): Region;
}

/** Keeps a time of exactly N ticks from being rounded down to N - 1. */
const ROUNDING_TICKS = 1e-3;

export function tickAt({ firstMs, tickMs }: WorldTiming, timeMs: number): number {
  return Math.floor((timeMs - firstMs) / tickMs + ROUNDING_TICKS);
}

export function timeOf({ firstMs, tickMs }: WorldTiming, tick: number): number {
  return firstMs + tick * tickMs;
}

/** The number of the latest snapshot that is due at a tick. The first, at tick 0, is 1. */
export function snapshotAt({ snapshotTicks }: WorldTiming, tick: number): number {
  return Math.floor(tick / snapshotTicks) + 1;
}
