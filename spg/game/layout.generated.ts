// Made from schemas/recording.schema.json by "npm run generate". Do not edit.

export type Engine = 'physics' | 'behaviour' | 'rules';

/**
 * The inputs and the state of one player. A recording keeps it as recording.json, and a game declares the same.
 */
export interface Layout {
  /**
   * Taken as 1 if absent.
   */
  version?: 1;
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
