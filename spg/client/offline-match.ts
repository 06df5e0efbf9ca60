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

/** The most ticks that are played to catch up. A longer stall, as in a hidden tab, acts as a pause. */
const MAX_CATCH_UP_TICKS = 8;

/**
 * An offline match with a person as player 0. The GSE and the engines run in place, and read the controller directly.
 */
export class OfflineMatch {
  readonly context: GameContext;
  private readonly gse: GameStateEngine;
  private readonly bindings: Bindings;
  private frames: Frame[];
  /** The accumulator of a fixed time step: the time that has passed and is not yet simulated. */
  private pendingTicks = 0;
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
    const elapsedMs = nowMs - (this.timeMs ?? nowMs);
    this.pendingTicks = Math.min(MAX_CATCH_UP_TICKS, this.pendingTicks + elapsedMs / tickMs);
    this.timeMs = nowMs;
    for (; this.pendingTicks >= 1; this.pendingTicks--) this.playTick();
    const newest = this.frames.at(-1)!;
    const frame = context.interpolate(newest, this.frames.at(-2), newest.tick - 1 + this.pendingTicks);
    const viewpoint = { player, tick: newest.tick + this.pendingTicks, tickRate: layout.tickRate };
    return sceneOf(frame, viewpoint, this.frames, new Map([[player, this.options.name]]));
  }

  private playTick(): void {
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
