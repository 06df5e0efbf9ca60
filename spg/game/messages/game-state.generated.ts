// Made from schemas/game-state.schema.json by "npm run generate". Do not edit.

/**
 * A Game Message (GM) in the standard's record form.
 */
export type GameMessageRecord = OperationRecord | StateRecord;

/**
 * A Game State (GS) in the standard's record form.
 */
export interface GameStateRecord {
  /**
   * The tick.
   */
  timestamp: number;
  revision?: number;
  GMs: GameMessageRecord[];
}
/**
 * Something that an entity did, or that was done to it.
 */
export interface OperationRecord {
  /**
   * The tick.
   */
  timestamp: number;
  /**
   * Such as fire or hit.
   */
  methodName: string;
  /**
   * An entity's id, or the name of an engine.
   */
  SourceID: number | string;
  /**
   * An entity's id, or the name of an engine.
   */
  DestinationID: number | string;
  communicationType: 'unicast' | 'broadcast';
  params: {
    [k: string]: number | string;
  };
}
/**
 * The values of one entity.
 */
export interface StateRecord {
  /**
   * The tick.
   */
  timestamp: number;
  /**
   * What kind of entity it is: input, actor, or one of the game's own tables.
   */
  state: string;
  /**
   * An entity's id, or the name of an engine.
   */
  SourceID: number | string;
  /**
   * An entity's id, or the name of an engine.
   */
  DestinationID: number | string;
  communicationType: 'unicast' | 'broadcast';
  params: {
    [k: string]: number | string;
  };
}
