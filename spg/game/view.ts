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

/** One moment, as one player is to see it. */
export interface Scene {
  /** Its positions are already predicted or interpolated. */
  frame: Frame;
  /** The viewer's id. */
  player: number;
  /** By player id. */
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

/** How a game looks. It keeps no state, and it may use any of `Math`, since nothing depends on it. */
export interface View {
  /** How to play, in a sentence or two. */
  help: string;
  /** Half an actor's width, for the ghosts. */
  radius: number;
  /**
   * Tables that a player sees in their own predicted time, such as a ball that their paddle must meet. So are the
   * rows of any table whose column `owner` is theirs. All else is shown a little in the past.
   */
  predicted?: string[];
  /** The least that must be in the picture. */
  camera(scene: Scene): Camera;
  /** Draws in map units. `visible` is all that the picture shows. */
  draw(pen: Pen, scene: Scene, visible: Camera): void;
  /** Draws over that, from the top left, on a picture that is 540 units high. */
  overlay?(pen: Pen, scene: Scene, width: number, height: number): void;
}
