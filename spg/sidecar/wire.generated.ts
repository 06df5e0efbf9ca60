// Made from schemas/types/sidecar.json by "npm run generate". Do not edit.

/** Servers' requests that waited together, as they came. */
export type Requests = {
  batch: string;
  texts: string[];
  waitedMs: Float64Array;
};

/** What a batch adds to the summary. */
export type Tally = {
  matches: number;
  rows: number;
  predictions: number;
  refusals: number;
  hash: bigint;
};

/** The replies to a batch's first requests. Any that are left are to be sent again. */
export type Answers = {
  batch: string;
  texts: string[];
  areTicks: Uint8Array;
  tickMs: number;
  tally: Tally;
};

/** Real rows of one match: whose each is, and its CSV from the tick on. An empty line says that the player's id is free for someone else. A match id that is used again has another serial. */
export type MatchLines = {
  match: string;
  serial: string;
  players: string[];
  lines: string[];
  hasEnded: boolean;
};

/** What a batch adds to the recording. */
export type Heard = {
  header: string;
  matches: MatchLines[];
};

/** A player has been flagged or cleared. Their server is told the same in its reply. */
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

/** All that a replica needs to go on with a match, in its own form. The state is empty if there is no such match. */
export type MatchCopy = {
  match: string;
  heardAtMs: number;
  state: Uint8Array;
};

/** A match that comes to a replica: its last copy, and the requests that have been answered since. */
export type Arrival = {
  state: Uint8Array;
  since: string[];
};

/** One replica's batch, and the matches of which a copy is wanted after it. The step is work, probe or report. */
export type Share = {
  step: string;
  follows: string;
  arrivals: Arrival[];
  wanted: string[];
  requests: Requests;
};

/** All that a replica's batch yields. */
export type ShareDone = {
  answers: Answers;
  heard: Heard;
  verdicts: MatchVerdict[];
  copies: MatchCopy[];
};

/** What came of a share, or the id of a batch that the replica will not do. */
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
   * Those that spent longer than one tick of the game in the sidecar.
   */
  lateTicks: number;
  /**
   * Of every real row taken, whatever the order of the matches.
   */
  stateHash: string;
  matches: number;
  rows: number;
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
