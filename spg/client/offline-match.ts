import { Bindings } from '../game/controllers/bindings.js';
import { type GameDefinition, initialFrame, type MatchOptions } from '../game/game.js';
import { unpackOperations } from '../game/messages/frame.js';
import type { Frame } from '../game/messages/wire.generated.js';
import { EVENT_SECONDS, sceneOf } from '../game/scene.js';
import type { Scene } from '../game/view.js';
import { GameStateEngine } from '../server/gse/game-state-engine.js';
import { runInline } from '../server/gse/run-inline.js';
import { GameContext } from './game-context.js';
import { type ControllerReading, toControllerBlock } from './input-sender.js';

/** After a longer stall, as in a hidden tab, the match has simply been paused. */
const MAX_OWED_TICKS = 8;

/** The offline setting with a person as player 0: the GSE and the engines, with the controller wired straight in. */
export class OfflineMatch {
  readonly context: GameContext;
  private readonly gse: GameStateEngine;
  private readonly bindings: Bindings;
  private frames: Frame[];
  private owedTicks = 0;
  private timeMs: number | undefined;

  constructor(
    definition: GameDefinition,
    private readonly options: MatchOptions & { name: string },
    private readonly controller: { read(): ControllerReading; rumble(strength: number): void },
  ) {
    const { layout } = definition;
    const { players, seed, map } = options;
    this.context = new GameContext(layout, definition.create({ players, seed, map }), 0);
    this.frames = [initialFrame(layout, this.context.game, players)];
    this.gse = new GameStateEngine({ layout, correction: 'input', rollbackTicks: 0 }, this.frames[0]!);
    this.bindings = new Bindings(definition);
  }

  /** Plays the ticks that are due, and gives what to draw. */
  scene(nowMs: number): Scene {
    const { context } = this;
    const { player, tickMs, layout } = context;
    this.owedTicks = Math.min(MAX_OWED_TICKS, this.owedTicks + (nowMs - (this.timeMs ?? nowMs)) / tickMs);
    this.timeMs = nowMs;
    for (; this.owedTicks >= 1; this.owedTicks--) this.play();
    const newest = this.frames.at(-1)!;
    const frame = context.interpolate(newest, this.frames.at(-2), newest.tick - 1 + this.owedTicks);
    const moment = { player, tick: newest.tick + this.owedTicks, tickRate: layout.tickRate };
    return sceneOf(frame, moment, this.frames, new Map([[player, this.options.name]]));
  }

  private play(): void {
    const { gse, context, controller } = this;
    const tick = gse.latest.tick + 1;
    this.bindings.read(
      { blocks: [toControllerBlock(controller.read(), context.player, tick)] },
      (player, _, values) => gse.receiveInput(player, tick, values),
    );
    const bots = context.game.bots(gse.latest);
    for (let player = 1; player < this.options.players; player++)
      gse.receiveInput(player, tick, bots(player, tick));
    const { frame } = runInline(gse.advance(), context.game).state;
    this.frames = [...this.frames.slice(-EVENT_SECONDS * context.layout.tickRate), frame];
    for (const { destination, params } of unpackOperations<'strength'>(frame, 'rumble'))
      if (destination === context.player) controller.rumble(params.strength);
  }
}
