// Made from schemas/types/shards.json by "npm run generate". Do not edit.

/** Any message between servers. spg/sync/shards/messages.ts lists the kinds. A chunk is given by its index in the quadtree's order. */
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

/** A count of messages between servers, and their size without the runtime's envelope. */
export type Traffic = {
  messages: number;
  bytes: number;
};

/** A server's report after a tick. A restarted server continues from `saved`. Once the server is at rest, `digests` has an entry for each chunk. */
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
 * The summary of a run. docs/reference.md lists its keys.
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
