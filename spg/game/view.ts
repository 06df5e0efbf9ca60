import type { Frame, Operations } from './messages/wire.generated.js';

/** The part of a canvas's 2D context that a browser and the Virtual Client both have. */
export interface Pen {
  fillStyle: unknown;
  strokeStyle: unknown;
  lineWidth: number;
  lineCap: string;
  lineJoin: string;
  globalAlpha: number;
  font: string;
  textAlign: string;
  textBaseline: string;
  save(): void;
  restore(): void;
  translate(x: number, y: number): void;
  rotate(radians: number): void;
  scale(x: number, y: number): void;
  setLineDash(lengths: number[]): void;
  beginPath(): void;
  closePath(): void;
  moveTo(x: number, y: number): void;
  lineTo(x: number, y: number): void;
  rect(x: number, y: number, width: number, height: number): void;
  roundRect(x: number, y: number, width: number, height: number, radius: number): void;
  arc(x: number, y: number, radius: number, from: number, to: number, isAnticlockwise?: boolean): void;
  fill(): void;
  stroke(): void;
  fillRect(x: number, y: number, width: number, height: number): void;
  fillText(text: string, x: number, y: number, maxWidth?: number): void;
}

/** A frame as a client has it. */
export interface ShownFrame extends Frame {
  /**
   * The rows that were left out of this tick's state for want of room, by table name ("actors" for those) and then by
   * id. Each keeps the values of this many ticks earlier, but for its position, which is dead reckoned.
   */
  staleTicks?: ReadonlyMap<string, ReadonlyMap<number, number>>;
}

/** What one player is to see at one moment. */
export interface Scene {
  /** The frame's positions are already predicted or interpolated. It may lack any row but the viewer's own actor. */
  frame: ShownFrame;
  /** The part of the map that the frame covers, if the rest is hidden. The picture is blank outside it. */
  area?: Camera;
  /** The viewer's id. */
  player: number;
  /** The players' names, by id. */
  names: readonly string[];
  /** The operations of the last five seconds, the oldest first, for effects that last a while. */
  events: readonly { ageTicks: number; operations: Operations[] }[];
}

/** A rectangle of the map, by its centre. */
export interface Camera {
  x: number;
  y: number;
  width: number;
  height: number;
}

/** How a game looks. A view keeps no state. It may use all of `Math`, since the game's state does not depend on it. */
export interface View {
  /** How to play, in a sentence or two. */
  help: string;
  /** Half an actor's width, which is the size of the ghost markers that show other estimates of its position. */
  radius: number;
  /**
   * The tables that a player sees at their own predicted time, such as a ball that their paddle must meet. A row of
   * any table is also shown that way if its column `owner` is that player. All else is shown slightly in the past.
   */
  predicted?: string[];
  /** The smallest rectangle that must be in the picture. */
  camera(scene: Scene): Camera;
  /** The most of the map that a picture shows. A screen that would show more is left blank at its sides. */
  largestPicture?: Pick<Camera, 'width' | 'height'>;
  /** Draws in map units. `visible` is all that the picture shows. */
  draw(pen: Pen, scene: Scene, visible: Camera): void;
  /** Draws over the map. The origin is at the top left, and the picture is 540 units high. */
  overlay?(pen: Pen, scene: Scene, width: number, height: number): void;
}
