// Made from schemas/sidecar.schema.json by "npm run generate". Do not edit.

/**
 * What a game server and the sidecar say to each other. A later release may add fields to a reply without a new version.
 */
export type SidecarMessage = Request | Reply;
export type Request = TickRequest | EndRequest | HelloRequest;
/**
 * A number, or text of up to 100 characters, which the reply repeats.
 */
export type RequestId = string | number;
/**
 * Text of 1 to 100 characters, with no control character, and no space at either end.
 */
export type Name = string;
/**
 * A whole number of at most 15 digits.
 */
export type Tick = number;
/**
 * Either "slots", if the id of a player who has left may go to someone else, or "accounts", if an id is always one person.
 */
export type PlayerIds = 'slots' | 'accounts';
/**
 * Text of 1 to 100 characters, with no control character and no space at either end, or a whole number within 9007199254740991 of zero. A larger id must be text.
 */
export type PlayerId = string | number;
/**
 * A number within 1e38 of zero, true, false, null, or text of up to 100 characters with no control character.
 */
export type Value = number | boolean | string | null;
export type Reply = TickReply | EndReply | HelloReply | ErrorReply;

/**
 * An object with what a server has heard of one match.
 */
export interface TickRequest {
  /**
   * The protocol's version, which is 1.
   */
  version: 1;
  type: 'tick';
  id?: RequestId;
  match: Name;
  tick: Tick;
  /**
   * A number, or text of up to 100 characters, that changes when the match's ticks start over.
   */
  round?: string | number;
  ids?: PlayerIds;
  /**
   * A list of up to 4,000 rows.
   *
   * @maxItems 4000
   */
  players?: PlayerRow[];
  /**
   * A list of up to 1,000 players who have left.
   *
   * @maxItems 1000
   */
  left?: PlayerId[];
  /**
   * A list of up to 1,000 players to predict, in place of those who are missing.
   *
   * @maxItems 1000
   */
  want?: PlayerId[];
  /**
   * A whole number, 0 or more: how many ticks after this one to predict.
   */
  ahead?: number;
  /**
   * A number, 0 or more: the wait in the sidecar after which no prediction is of use.
   */
  timeoutMs?: number;
}
/**
 * An object with one player's input at a tick, and their state after it.
 */
export interface PlayerRow {
  player: PlayerId;
  tick?: Tick;
  /**
   * The value true if the server set this state itself, which makes the row no evidence, or false.
   */
  corrected?: boolean;
  /**
   * An object of inputs, by column name.
   */
  inputs?: {
    [k: string]: Value;
  };
  /**
   * An object of state, by column name.
   */
  state?: {
    [k: string]: Value;
  };
}
/**
 * An object that ends a match.
 */
export interface EndRequest {
  /**
   * The protocol's version, which is 1.
   */
  version: 1;
  type: 'end';
  id?: RequestId;
  match: Name;
}
/**
 * An object that asks what the sidecar serves.
 */
export interface HelloRequest {
  /**
   * The protocol's version, which is 1.
   */
  version: 1;
  type: 'hello';
  id?: RequestId;
}
/**
 * The answer to a tick.
 */
export interface TickReply {
  /**
   * The protocol's version, which is 1.
   */
  version: 1;
  type: 'predictions';
  id?: RequestId;
  match: Name;
  tick: Tick;
  predictions: PlayerPrediction[];
  verdicts?: PlayerVerdict[];
  /**
   * The players who are here and flagged now, in case a verdict was missed.
   */
  flagged?: PlayerId[];
  /**
   * The replica that has the match, from 0. Absent if there is only one.
   */
  replica?: number;
  /**
   * The values that have just come for the first time in this round.
   */
  unseen?: UnseenCategory[];
  /**
   * A match or a round begins with this request.
   */
  isNew?: true;
  /**
   * The tick is far from the match's. Its rows count only if the next requests go on from it.
   */
  isHeld?: true;
  /**
   * The request waited past its timeoutMs. Its rows were taken, and nothing was predicted.
   */
  isLate?: true;
  /**
   * Wanted players who were never heard, have left, or would be predicted too far ahead.
   *
   * @maxItems 1000
   */
  unknown?: PlayerId[];
  /**
   * The places in players of rows that were too old, or for a tick at which the player has one.
   */
  ignored?: number[];
}
/**
 * Where a player is expected to be, and what they are expected to do.
 */
export interface PlayerPrediction {
  player: PlayerId;
  tick: Tick;
  /**
   * The ticks since the player's last row.
   */
  gap: number;
  /**
   * What gave the position. Null if none of theirs is known.
   */
  method: 'learned' | 'dampedVelocity' | 'velocity' | 'damped' | 'quadratic' | 'linear' | 'hold' | null;
  /**
   * The true position is within this distance nine times in ten. Null with no model.
   */
  radius: number | null;
  inputs: {
    [k: string]: number | null;
  };
  state: {
    [k: string]: number | boolean | string | null;
  };
}
/**
 * A player has been flagged as a cheat, or cleared.
 */
export interface PlayerVerdict {
  player: PlayerId;
  /**
   * Higher is more suspect, and 1 is a flag.
   */
  score: number;
  flagged: boolean;
  fromTick: Tick;
  toTick: Tick;
  reasons: string[];
  /**
   * What the sidecar's policy asks of the server.
   */
  action: 'report' | 'correct' | 'kick' | 'clear';
  /**
   * Why the evidence ends here, if it does.
   */
  ended?: 'left' | 'round' | 'end' | 'idle' | 'limit' | 'swap';
}
/**
 * A category value that the model was not trained on, and how many of the match's rows have had it.
 */
export interface UnseenCategory {
  column: string;
  value: number | boolean | string;
  rows: number;
}
/**
 * The answer to an end.
 */
export interface EndReply {
  /**
   * The protocol's version, which is 1.
   */
  version: 1;
  type: 'ended';
  unseen?: UnseenCategory[];
  verdicts?: PlayerVerdict[];
  id?: RequestId;
  match: Name;
}
/**
 * The answer to a hello.
 */
export interface HelloReply {
  /**
   * The protocol's version, which is 1.
   */
  version: 1;
  type: 'hello';
  id?: RequestId;
  /**
   * As in recording.json.
   */
  layout: {
    [k: string]: unknown;
  };
  /**
   * The model's version. Null with no model.
   */
  model: string | null;
  /**
   * The longest gap that is predicted, in ticks.
   */
  maxAhead: number;
}
/**
 * The answer to a request that was refused.
 */
export interface ErrorReply {
  /**
   * The protocol's version, which is 1.
   */
  version: 1;
  type: 'error';
  id?: RequestId;
  match?: Name;
  tick?: Tick;
  code: 'invalid' | 'version' | 'limit' | 'busy' | 'internal';
  /**
   * The place in the request, such as players[2].state.x. The whole request is "".
   */
  path: string;
  message: string;
}
