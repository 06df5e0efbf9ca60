import { type Canvas, createCanvas } from '@napi-rs/canvas';
import type { Frame } from '../../game/messages/wire.generated.js';
import { drawPicture } from '../../game/picture.js';
import { EVENT_SECONDS, sceneOf } from '../../game/scene.js';
import type { View } from '../../game/view.js';

/** Renders a player's view on the server, with the same drawing code that a browser runs. */
export class Renderer {
  names: ReadonlyMap<number, string> = new Map();
  private readonly canvas: Canvas;
  private history: Pick<Frame, 'tick' | 'operations'>[] = [];

  constructor(
    private readonly view: View,
    private readonly tickRate: number,
    { width, height }: { width: number; height: number },
  ) {
    this.canvas = createCanvas(width, height);
  }

  /** Give it every frame, drawn or not, so that no effect is missed. */
  addFrame({ tick, operations }: Frame): void {
    this.history = [...this.history.slice(-EVENT_SECONDS * this.tickRate), { tick, operations }];
  }

  /** Returns the picture's pixels as RGBA. */
  draw(frame: Frame, player: number): Uint8Array {
    const { canvas, tickRate } = this;
    const pen = canvas.getContext('2d');
    // The canvas records every drawing call until it is reset, and would otherwise grow without limit.
    pen.reset();
    drawPicture(
      pen,
      this.view,
      sceneOf(frame, { player, tick: frame.tick, tickRate }, this.history, this.names),
      canvas,
    );
    return Buffer.from(canvas.data());
  }
}
