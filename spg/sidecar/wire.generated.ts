// Made from schemas/types/sidecar.json by "npm run generate". Do not edit.

/** A batch of game servers' requests, as raw text, and how long each has waited. */
export type Requests = {
  batch: string;
  texts: string[];
  waitedMs: Float64Array;
};

/** The counts that a batch adds to the summary. */
export type Tally = {
  matches: number;
  rows: number;
  predictions: number;
  refusals: number;
  hash: bigint;
};

/** The replies to the first requests of a batch. The Gateway sends the rest again. */
export type Answers = {
  batch: string;
  texts: string[];
  areTicks: Uint8Array;
  tickMs: number;
  tally: Tally;
};

/** The real rows of one match: each row's player, and its CSV line from the tick column on. An empty line means that the player has left, and their id is free. A match id that is reused has another serial. */
export type MatchLines = {
  match: string;
  serial: string;
  players: string[];
  lines: string[];
  hasEnded: boolean;
};

/** The rows that a batch adds to the recording. */
export type Heard = {
  header: string;
  matches: MatchLines[];
};

/** A player has been flagged or cleared. Their server gets the same verdict in a reply. */
export type MatchVerdict = {
  match: string;
  player: string;
  score: number;
  flagged: boolean;
  fromTick: number;
  toTick: number;
  reasons: string[];
  action: string;
};

/** A checkpoint of one match, in the replica's own format. `state` is empty if there is no such match. */
export type MatchCopy = {
  match: string;
  heardAtMs: number;
  state: Uint8Array;
};

/** A match that moves to a replica: its last copy, and the requests that have been answered since. */
export type Arrival = {
  state: Uint8Array;
  since: string[];
};

/** One replica's batch. `step` is work, probe or report, and `follows` is the id of the batch that the replica must have completed last. `wanted` lists the matches to copy after the batch. */
export type Share = {
  step: string;
  follows: string;
  arrivals: Arrival[];
  wanted: string[];
  requests: Requests;
};

/** Everything that a replica's batch produces. */
export type ShareDone = {
  answers: Answers;
  heard: Heard;
  verdicts: MatchVerdict[];
  copies: MatchCopy[];
};

/** The result of a share, or the id of a batch that the replica has missed. */
export type ShareResult = { done: ShareDone } | { missed: string };

/**
 * What a sidecar has served.
 */
export interface SidecarSummary {
  /**
   * Ticks answered, over all matches.
   */
  ticks: number;
  /**
   * The ticks whose reply took longer than one tick of the game.
   */
  lateTicks: number;
  /**
   * A hash of every real row that was accepted. It does not depend on the order of the matches.
   */
  stateHash: string;
  matches: number;
  rows: number;
  /**
   * The missing players who were predicted, counted once a request. A player who has a row at the request's tick is not counted.
   */
  predictions: number;
  /**
   * Requests answered with an error, and connections turned away.
   */
  refusals: number;
  batches: {
    count: number;
    meanSize: number;
    maxSize: number;
  };
}
