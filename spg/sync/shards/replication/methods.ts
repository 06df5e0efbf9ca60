import { Manifests } from './manifests.js';
import type { ReplicationContext, ReplicationMethod } from './method.js';
import { PerChunk } from './per-chunk.js';
import { Unicast } from './unicast.js';

/**
 * The replication methods, by the value of `sync`. `readsAll` is false if a server keeps replicas only near
 * its own regions.
 */
export const METHODS = {
  unicast: { readsAll: true, open: (context) => new Unicast(context) },
  chunk: { readsAll: true, open: (context) => new PerChunk(context) },
  manifest: { readsAll: true, open: (context) => new Manifests(context, 'full') },
  delta: { readsAll: true, open: (context) => new Manifests(context, 'delta') },
  border: { readsAll: false, open: (context) => new Manifests(context, 'delta') },
} satisfies Record<string, { readsAll: boolean; open: (context: ReplicationContext) => ReplicationMethod }>;

export type Sync = keyof typeof METHODS;
