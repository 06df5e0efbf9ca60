// Made from schemas/types/spg.json by "npm run generate". Do not edit.

/** A named column, with one value for each row. */
export type Column = {
  name: string;
  values: Float32Array;
};

/** The objects of one kind, such as shots, in ascending order of id. */
export type Table = {
  name: string;
  ids: Uint32Array;
  columns: Column[];
};

/** Inputs or actors, in ascending order of id. `origins` says where each row's values came from, and `ages` how many ticks old its player's last real input is. */
export type Rows = {
  ids: Uint32Array;
  origins: Uint8Array;
  ages: Uint16Array;
  columns: Column[];
};

/** Events of one tick that share a method name. The standard calls them Game Messages of the operation kind. */
export type Operations = {
  methodName: string;
  sourceIDs: Uint32Array;
  destinationIDs: Uint32Array;
  params: Column[];
};

/** One tick: its inputs, the state after it, and the events in it. An engine receives a frame as its Game Message (GM). */
export type Frame = {
  tick: number;
  revision: number;
  inputs: Rows;
  actors: Rows;
  objects: Table[];
  operations: Operations[];
};

/** An engine's answer (GM'). It holds the actors' columns and the tables that the engine replaces, and the operations that it adds. */
export type Changes = {
  tick: number;
  revision: number;
  columns: Column[];
  objects: Table[];
  operations: Operations[];
};

/** What a rollback changed in an earlier frame. `inputs` and `actors` hold the changed rows, in the columns that changed. `objects` lists every table of the frame, with its new and changed rows and the ids that it lost. `operations` replaces those of the frame. */
export type Revision = {
  tick: number;
  revision: number;
  inputs: Rows;
  actors: Rows;
  objects: {
    changed: Table;
    removedIDs: Uint32Array;
  }[];
  operations: Operations[];
};

/** The Game State of one tick. `revisions` says what rollbacks have changed since the last GS, in the order in which to apply it. Frames up to `confirmedTick` are final. */
export type GS = {
  frame: Frame;
  revisions: Revision[];
  confirmedTick: number;
};

/** The values of one column in a message of the twin. An unknown value is NaN. A category's value is its index in `categories`. */
export type Series = {
  name: string;
  values: Float64Array;
  categories: string[];
};

/** Recent history, with `length` rows for each scene. The newest row comes first, and rows beyond the oldest are NaN. `ticksBack` says how long before the scene's tick each row was. Positions are relative to the scene's `place`, and are NaN in a row that had none. Any other empty cell repeats the last value received. */
export type Window = {
  length: number;
  ticksBack: Float32Array;
  columns: Series[];
};

/** The last value received of one position column, for each scene. */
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

/** A request to the twin, for a batch of scenes. A scene is one player at the last row received from them, with their history in `own`, and that of the nearest other player in `nearest`. The twin predicts the `wanted` columns at each of the `gaps`, which are in ticks. Every scene has equally many gaps. Only an audit fills `observed`, with the inputs, the categories, and the behaviour and rules columns of the row that followed each scene. After `timeoutMs`, the classic methods stand in for any AI AIM that has not answered. */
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

/** GSE-AI's answer (GM*). It holds the scenes, and the inputs that GSE-AI predicts at each of their gaps. In an audit, it holds the true inputs instead, and GSE-AI's `surprises` at them. */
export type GMStar = {
  scenes: Scenes;
  inputs: Series[];
  surprises: Series[];
};

/** The answer of PE-AI, BE-AI or RE-AI, with a value for each gap of each scene. A position is a displacement from the scene's `place`. The classic method fills in any value that is left out or is NaN. `radii` and `surprises` may be empty. */
export type GMp = {
  id: string;
  columns: Series[];
  radii: Float32Array;
  surprises: Series[];
};

/** The twin's answer, with every wanted column at each gap of each scene. `methods` says what produced each position: 0 hold, 1 linear, 2 quadratic, 3 damped, 4 learned, 5 velocity, 6 dampedVelocity. Any position that a PE-AI gave counts as learned. `unanswered` names the AI AIMs that gave no answer, whose columns come from the classic methods. */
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

/** Readings from one kind of controller, with a row for each player and tick. A motion input has several values in each row. */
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

/** All the Controller Data that arrived in one tick. */
export type CD = {
  blocks: ControllerBlock[];
};

/** The input that the players really gave in one tick, whether or not it reached the server. */
export type Truth = {
  tick: number;
  inputs: Rows;
};

/** A report on one tick. `delayMs` is how long after its deadline the tick was published. `hadPrediction` says whether the twin had answered for every player who needed it. `repeatLast` holds the input that each missing player would get by repeating their last one. */
export type TickReport = {
  tick: number;
  delayMs: number;
  hadPrediction: boolean;
  repeatLast: Rows;
};

/** The number of rows of Controller Data that the gateway has just refused. */
export type Refusals = {
  rows: number;
};

/** The rows that the gateway has just refused or clamped, counted by the player whose client sent them and by the rule that they broke. */
export type Violations = {
  tick: number;
  offences: {
    player: number;
    rule: string;
    rows: number;
  }[];
};

/** Announces that a player has been flagged or cleared, on the evidence from `fromTick` to `toTick`. `action` is `report`, `correct`, `kick` or `clear`. */
export type Verdict = {
  player: number;
  score: number;
  flagged: boolean;
  fromTick: number;
  toTick: number;
  reasons: string[];
  action: string;
};

/** The players that people control in place of bots. `lagTicks` says how far in the past each one's shots are judged. */
export type People = {
  people: {
    player: number;
    name: string;
    isConnected: boolean;
    lagTicks: number;
    wantsTwin: boolean;
  }[];
};

/** The address at which people join a match. The page, WebSocket and UDP all use this port number. */
export type Invitation = {
  url: string;
  port: number;
};

/** One VP8 frame of a player's video, and the tick that it shows. */
export type Video = {
  player: number;
  frameNumber: number;
  tick: number;
  isKey: boolean;
  bytes: Uint8Array;
};

/** Totals for the video so far: the frames encoded, the frames skipped for lack of time, the bytes, and the mean bit rate of one stream. */
export type Streams = {
  frames: number;
  skipped: number;
  bytes: number;
  kilobitsPerSecond: number;
};

/**
 * The cheat detector's findings on each player of a match. docs/reference.md lists its keys.
 */
export interface Audit {
  policy: string;
  layers: string[];
  share?: {
    [k: string]: unknown;
  };
  players: {
    [k: string]: unknown;
  }[];
  violations: {
    [k: string]: unknown;
  };
  [k: string]: unknown;
}

/**
 * Describes the game that is being played, so that a trace can be read without the game's code.
 */
export interface Match {
  version: 1;
  layout: {
    [k: string]: unknown;
  };
  players: number;
}

/**
 * The summary of a match. docs/reference.md lists its keys.
 */
export interface Summary {
  ticks: number;
  lateTicks: number;
  stateHash: string;
  [k: string]: unknown;
}
