// Made from schemas/types/shards.json by "npm run generate". Do not edit.

/** All that servers say to each other. spg/sync/shards/messages.ts lists the kinds. A chunk is given by its place in the quadtree's order. */
export type Message = {
  kind: number;
  from: number;
  region: number;
  since: number;
  upTo: number;
  chunks: Uint32Array;
  versions: Uint32Array;
  data: Uint8Array[];
};

/** Messages between servers, and their size without the runtime's envelope. */
export type Traffic = {
  messages: number;
  bytes: number;
};

/** A server after a tick. A restart goes on from `saved`. Once it is at rest, `digests` has one for each chunk. */
export type Report = {
  server: number;
  tick: number;
  isAtRest: boolean;
  isOver: boolean;
  tally: {
    published: Traffic;
    delivered: Traffic;
    dropped: number;
    lateTicks: number;
  };
  digests: Float64Array;
  saved: Uint8Array;
};

/**
 * How a run went. docs/reference.md lists its keys.
 */
export interface Summary {
  ticks: number;
  lateTicks: number;
  stateHash: string;
  serverHashes: string[];
  published: {
    [k: string]: unknown;
  };
  delivered: {
    [k: string]: unknown;
  };
  [k: string]: unknown;
}
