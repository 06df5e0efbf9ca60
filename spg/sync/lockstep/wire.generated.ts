// Made from schemas/types/lockstep.json by "npm run generate". Do not edit.

/** A packet of one node for another, or for all. Its key is that node's number, or "all". */
export type Packet = {
  bytes: Uint8Array;
};

/** A peer was outvoted on its state after `frames` frames. `field` is empty until the peer has reported what differed. */
export type Desync = {
  peer: number;
  life: number;
  restores: number;
  frames: number;
  isRestored: boolean;
  field: string;
  found: string;
  expected: string;
};

/** A node's report to the scorer: how far it has played, and the desyncs that it has lately detected. */
export type Progress = {
  node: number;
  frames: number;
  hash: string;
  isBusy: boolean;
  isHost: boolean;
  term: number;
  issued: number;
  lateFrames: number;
  snapshots: number;
  sentBytes: number;
  origins: Float64Array;
  key: {
    name: string;
    values: Float32Array;
  }[];
  desyncs: Desync[];
};
