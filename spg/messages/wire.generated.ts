// Made from schemas/types/spg.json by "npm run generate". Do not edit.

/** One value for each row. */
export type Column = {
  name: string;
  values: Float32Array;
};

/** Entities of one kind, in ascending order of id. */
export type Table = {
  name: string;
  ids: Uint32Array;
  columns: Column[];
};

/** Inputs or actors, in ascending order of id. Each says where it came from, and how many ticks old its player's last real input is. */
export type Rows = {
  ids: Uint32Array;
  origins: Uint8Array;
  ages: Uint16Array;
  columns: Column[];
};

/** Game Messages of the operation kind, all with one method. */
export type Operations = {
  methodName: string;
  sourceIDs: Uint32Array;
  destinationIDs: Uint32Array;
  params: Column[];
};

/** One tick: its inputs, the state after it, and what happened in it. It is also the GM that an engine gets, and GSp. */
export type Frame = {
  tick: number;
  revision: number;
  inputs: Rows;
  actors: Rows;
  objects: Table[];
  operations: Operations[];
};

/** An engine's answer, GM' or GMp: the actors' columns and the tables that it replaces, and the operations that it adds. */
export type Changes = {
  tick: number;
  revision: number;
  columns: Column[];
  objects: Table[];
  operations: Operations[];
};

/** The Game State, with the earlier frames that a rollback has just changed. Frames up to confirmedTick are final. */
export type GS = {
  frame: Frame;
  revised: Frame[];
  confirmedTick: number;
};

/** GM*: the inputs predicted for a tick, and the Game State before it. The revision counts predictions of that tick. */
export type GMStar = {
  tick: number;
  revision: number;
  inputs: Rows;
  state: GS;
};

/** Readings of one kind of controller, a row for each player and tick. A motion input has several values a row. */
export type ControllerBlock = {
  controllerID: number;
  clientIDs: Uint32Array;
  playerIDs: Uint32Array;
  ticks: Int32Array;
  inputs: {
    inputID: number;
    values: Float32Array;
  }[];
};

/** Controller Data: all that arrived in one tick. */
export type CD = {
  blocks: ControllerBlock[];
};

/** What the players really did, whether it arrived or not. */
export type Truth = {
  tick: number;
  inputs: Rows;
};

/** How a tick went: how long after its deadline it was published, whether GSp was there, and what repeating the last input gives for each missing player. */
export type TickReport = {
  tick: number;
  delayMs: number;
  hadPrediction: boolean;
  repeatLast: Rows;
};

/** How many rows of Controller Data the gateway has just refused. */
export type Refusals = {
  rows: number;
};

/** The rows that the gateway has just refused or clamped, by the player whose client sent them and the rule that they broke. */
export type Violations = {
  tick: number;
  offences: {
    player: number;
    rule: string;
    rows: number;
  }[];
};

/** A player has been flagged or cleared, on the evidence of these ticks. The action is report, correct, kick or clear. */
export type Verdict = {
  player: number;
  score: number;
  flagged: boolean;
  fromTick: number;
  toTick: number;
  reasons: string[];
  action: string;
};

/** The players whom people have taken, with how far back each one's shots are judged. */
export type People = {
  people: {
    player: number;
    name: string;
    isConnected: boolean;
    lagTicks: number;
    wantsTwin: boolean;
  }[];
};

/** Where people join. The port is that of the page, of WebSocket and of UDP. */
export type Invitation = {
  url: string;
  port: number;
};

/** One VP8 frame of a player's picture, which shows this tick. */
export type Video = {
  player: number;
  frameNumber: number;
  tick: number;
  isKey: boolean;
  bytes: Uint8Array;
};

/** The video that has been made: its frames, those left out for lack of time, and the mean rate of one stream. */
export type Streams = {
  frames: number;
  skipped: number;
  bytes: number;
  kilobitsPerSecond: number;
};

/**
 * What was found against each player of a match. docs/cheats.md lists its keys.
 */
export interface Audit {
  policy: string;
  layers: string[];
  players: {
    [k: string]: unknown;
  }[];
  violations: {
    [k: string]: unknown;
  };
  [k: string]: unknown;
}

/**
 * What is being played, so that a trace can be read without the game.
 */
export interface Match {
  version: 1;
  layout: {
    [k: string]: unknown;
  };
  players: number;
}

/**
 * How a match went. docs/spg.md lists its keys.
 */
export interface Summary {
  ticks: number;
  lateTicks: number;
  stateHash: string;
  [k: string]: unknown;
}
