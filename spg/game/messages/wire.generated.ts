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

/** One tick: its inputs, the state after it, and what happened in it. It is also the GM that an engine gets. */
export type Frame = {
  tick: number;
  revision: number;
  inputs: Rows;
  actors: Rows;
  objects: Table[];
  operations: Operations[];
};

/** An engine's answer, GM': the actors' columns and the tables that it replaces, and the operations that it adds. */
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

/** One column's values. NaN is a value that is not known. The value of a category is its place in `categories`. */
export type Series = {
  name: string;
  values: Float64Array;
  categories: string[];
};

/** `length` rows for each scene, the newest first, and NaN past the oldest. `ticksBack` counts from the scene's tick. Positions are relative to the scene's place, and NaN in a row that gave none. Any other empty cell repeats the last value heard. */
export type Window = {
  length: number;
  ticksBack: Float32Array;
  columns: Series[];
};

/** A position column's last value heard in each scene. */
export type Place = {
  name: string;
  values: Float64Array;
};

/**
 * The game's inputs and state, as in recording.json.
 */
export interface SceneLayout {
  [k: string]: unknown;
}

/** A question to the twin. A scene is one player at their last row heard, and the nearest other player up to the same tick. Each scene has equally many `gaps`, at which the `wanted` columns are to be predicted. Only an audit gives `observed`, which is what happened at each gap. */
export type Scenes = {
  id: string;
  layout: SceneLayout;
  players: string[];
  ticks: Float64Array;
  place: Place[];
  own: Window;
  nearest: Window;
  gaps: Uint32Array;
  wanted: string[];
  observed: Series[];
  timeoutMs: number;
};

/** GM*: the scenes, and the inputs that GSE-AI predicts at each of their gaps. */
export type GMStar = {
  scenes: Scenes;
  inputs: Series[];
  surprises: Series[];
};

/** An AI AIM's answer, with a value for each gap of each scene. A position is a move from the scene's place. What is left out, or is NaN, goes to the classic method. `radii` and `surprises` may be empty. */
export type GMp = {
  id: string;
  columns: Series[];
  radii: Float32Array;
  surprises: Series[];
};

/** The twin's answer: every wanted column at each gap of each scene. `methods` says what gave each position: 0 hold, 1 linear, 2 quadratic, 3 damped, 4 learned, 5 velocity, 6 dampedVelocity. Classic methods stood in for the AI AIMs in `unanswered`. */
export type GSp = {
  id: string;
  players: string[];
  ticks: Float64Array;
  place: Place[];
  gaps: Uint32Array;
  columns: Series[];
  radii: Float32Array;
  methods: Uint8Array;
  surprises: Series[];
  unanswered: string[];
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

/** How a tick went: how long after its deadline it was published, whether the twin had answered for every player who needed it, and what repeating the last input gives for each missing player. */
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
