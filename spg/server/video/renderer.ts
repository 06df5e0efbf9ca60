import { type Canvas, createCanvas } from '@napi-rs/canvas';
import type { Game } from '../../game/game.js';
import { Interest } from '../../game/interest.js';
import type { Layout } from '../../game/layout.generated.js';
import { positionColumns } from '../../game/layout.js';
import type { Frame } from '../../game/messages/wire.generated.js';
import { drawPicture, viewOf } from '../../game/picture.js';
import { EVENT_SECONDS, sceneOf } from '../../game/scene.js';
import type { Scene, View } from '../../game/view.js';

type Events = Pick<Frame, 'tick' | 'operations'>;

/** Renders what a player may see on the server, with the same drawing code that a browser runs. */
export class Renderer {
  names: ReadonlyMap<number, string> = new Map();
  private readonly canvas: Canvas;
  private readonly view: View;
  private newest: { frame: Frame; interest: Interest } | undefined;
  /** By viewer, the recent operations that they were allowed to see. */
  private histories = new Map<number, Events[]>();

  constructor(
    private readonly layout: Layout,
    private readonly game: Game,
    { width, height }: { width: number; height: number },
  ) {
    this.canvas = createCanvas(width, height);
    this.view = viewOf(layout, game);
  }

  /** Give it every frame, drawn or not, so that no effect is missed. */
  addFrame(frame: Frame, viewers: readonly number[]): void {
    const { layout, game, histories } = this;
    const interest = new Interest(frame, positionColumns(layout), game.visibility);
    const historyOf = (player: number): Events[] => [
      ...(histories.get(player) ?? []).slice(-EVENT_SECONDS * layout.tickRate),
      { tick: frame.tick, operations: interest.partFor(player).operations },
    ];
    this.newest = { frame, interest };
    this.histories = new Map(viewers.map((player) => [player, historyOf(player)]));
  }

  /** What the player sees of the newest frame. */
  sceneFor(player: number): Scene {
    const { frame, interest } = this.newest!;
    const { tickRate } = this.layout;
    const viewpoint = { player, players: frame.inputs.ids.length, tick: frame.tick, tickRate };
    const scene = sceneOf(interest.frameFor(player), viewpoint, this.histories.get(player) ?? [], this.names);
    return { ...scene, area: this.game.visibility?.area?.(frame, player) };
  }

  /** Returns the pixels of the newest frame as RGBA. */
  draw(player: number): Uint8Array {
    const { canvas } = this;
    const pen = canvas.getContext('2d');
    // The canvas records every drawing call until it is reset, and would otherwise grow without limit.
    pen.reset();
    drawPicture(pen, this.view, this.sceneFor(player), canvas);
    return Buffer.from(canvas.data());
  }
}
