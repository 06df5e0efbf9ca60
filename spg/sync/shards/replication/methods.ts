import { Manifests } from './manifests.js';
import type { ReplicationContext, ReplicationMethod } from './method.js';
import { PerChunk } from './per-chunk.js';
import { Unicast } from './unicast.js';

/** By the value of `sync`. `readsAll` is false where a server keeps only the replicas near its regions. */
export const METHODS = {
  unicast: { readsAll: true, open: (context) => new Unicast(context) },
  chunk: { readsAll: true, open: (context) => new PerChunk(context) },
  manifest: { readsAll: true, open: (context) => new Manifests(context, false) },
  delta: { readsAll: true, open: (context) => new Manifests(context, true) },
  border: { readsAll: false, open: (context) => new Manifests(context, true) },
} satisfies Record<string, { readsAll: boolean; open: (context: ReplicationContext) => ReplicationMethod }>;

export type Sync = keyof typeof METHODS;
