import type { Frame, Table } from './messages/wire.generated.js';
import type { Camera } from './view.js';

export const AUDIENCES = ['source', 'destination', 'everyone'] as const;
/** Who is told of an operation: those who see its source, those who see its destination, or everyone. */
export type Audience = (typeof AUDIENCES)[number];

/**
 * What a player may see. The server sends a client nothing else. A player always sees their own actor, and gets the
 * input of each actor that they see.
 */
export interface Visibility {
  /**
   * A rectangle in the first two position columns. Actors and objects that lie outside it are hidden. A client calls
   * it too, with the part of the frame that it has.
   */
  area?(frame: Frame, player: number): Camera;
  /** Returns a function that hides further rows, such as those behind a wall. `table` is "actors" or a table's name. */
  hides?(frame: Frame): (player: number, table: string, row: number) => boolean;
  /** The tables of objects that everyone sees whole. */
  publicTables?: string[];
  /** Audiences by method name. Any other operation goes to those from whom no actor that it names is hidden. */
  operations?: Record<string, Audience>;
  /** Returns a function that gives a player further tables, such as a scoreboard, made from the whole frame. */
  summary?(frame: Frame): (player: number) => Table[];
}
