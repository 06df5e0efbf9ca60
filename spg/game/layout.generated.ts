// Made from schemas/recording.schema.json by "npm run generate". Do not edit.

export type Engine = 'physics' | 'behaviour' | 'rules';

/**
 * The inputs and the state of one player. A recording keeps it as recording.json, and a game declares the same.
 */
export interface Layout {
  /**
   * Taken as 1 if absent. A file with a mapping has version 2.
   */
  version?: 1 | 2;
  name?: string;
  /**
   * Ticks a second.
   */
  tickRate: number;
  /**
   * A column that is empty for honest play.
   */
  label?: string;
  /**
   * A column that is 1 where the server set the player's state itself, as in a correction or a stand-in.
   */
  corrected?: string;
  /**
   * A state column that is 0 while the player is out of play.
   */
  alive?: string;
  inputs: {
    [k: string]: InputColumn;
  };
  state: {
    [k: string]: StateColumn;
  };
  mapping?: Mapping;
  [k: string]: unknown;
}
export interface InputColumn {
  kind: 'analogue' | 'digital';
  /**
   * Of an analogue input; -1 if absent.
   */
  min?: number;
  /**
   * Of an analogue input; 1 if absent.
   */
  max?: number;
  /**
   * An action such as Fire, which no prediction may invent.
   */
  oneShot?: boolean;
  [k: string]: unknown;
}
export interface StateColumn {
  kind: 'position' | 'angle' | 'number' | 'category';
  /**
   * Of an angle; a full turn in radians if absent.
   */
  period?: number;
  engine?: Engine;
  [k: string]: unknown;
}
/**
 * Where a logger's own files keep what a plain recording has. Only the reader of those files sees it.
 */
export interface Mapping {
  /**
   * The column that names the match.
   */
  match?: string;
  /**
   * A column that divides a match into several.
   */
  round?: string;
  /**
   * The column that names the player, or several that do so together.
   *
   * @minItems 1
   * @maxItems 8
   */
  player?: string | string[];
  /**
   * The column that counts ticks.
   */
  tick?: string;
  /**
   * The column of times, which stands in for ticks.
   */
  time?: string;
  /**
   * Of times that are plain numbers; s if absent.
   */
  timeUnit?: 's' | 'ms' | 'us' | '100ns' | 'ns' | 'min' | 'h' | 'd';
  /**
   * The time or tick falls as play goes on.
   */
  countsDown?: boolean;
  /**
   * What a file's path says without its ending, such as {match}/{player}; {match} if absent.
   */
  path?: string;
  /**
   * A further ending of files to read, such as .log.
   */
  ending?: string;
  /**
   * How each player's own columns are named, such as p#_*, where # is a number and * the column.
   *
   * @minItems 1
   * @maxItems 200
   */
  wide?: string[];
  /**
   * The declared columns that the files do not have under that name.
   */
  columns?: {
    [k: string]: MappedColumn;
  };
}
export interface MappedColumn {
  /**
   * The files' column, or the four columns of a quaternion.
   */
  from: string | string[];
  /**
   * Of a vector in one cell, counted from 0.
   */
  part?: number;
  /**
   * Of a quaternion, in radians.
   */
  angle?: 'yaw' | 'pitch' | 'roll';
  /**
   * Of a quaternion's parts; xyzw if absent.
   */
  order?: 'xyzw' | 'wxyz';
  /**
   * The axis that yaw turns about; y if absent.
   */
  up?: 'y' | 'z';
}
