import { Manifests } from './manifests.js';
import type { Method, SimulatedNode } from './method.js';
import { PerChunk } from './per-chunk.js';
import { Unicast } from './unicast.js';

/** By the value of `sync`. `readsAll` is false where a server keeps only the replicas near its regions. */
export const METHODS = {
  unicast: { readsAll: true, open: (station) => new Unicast(station) },
  chunk: { readsAll: true, open: (station) => new PerChunk(station) },
  manifest: { readsAll: true, open: (station) => new Manifests(station, false) },
  delta: { readsAll: true, open: (station) => new Manifests(station, true) },
  border: { readsAll: false, open: (station) => new Manifests(station, true) },
} satisfies Record<string, { readsAll: boolean; open: (station: SimulatedNode) => Method }>;

export type Sync = keyof typeof METHODS;
