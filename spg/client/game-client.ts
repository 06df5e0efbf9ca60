import type { ConvergerOptions } from '../../netcode/convergence.js';
import { LocalLag } from '../../netcode/local-lag.js';
import { Bindings } from '../game/controllers/bindings.js';
import type { GameDefinition } from '../game/game.js';
import { seenTableName } from '../game/messages/frame.js';
import type { Frame } from '../game/messages/wire.generated.js';
import { sceneOf } from '../game/scene.js';
import { MAX_REWIND_TICKS } from '../game/timeline.js';
import type { Scene } from '../game/view.js';
import { EntityInterpolator } from './entity-interpolator.js';
import { GameContext } from './game-context.js';
import { GapTrails } from './gap-trails.js';
import type { GatewayConnection } from './gateway-connection.js';
import { type ControllerReading, InputSender, toControllerBlock } from './input-sender.js';
import { type LocalInput, LocalPlayer } from './local-player.js';
import type { Techniques } from './techniques.js';

const CONVERGENCE_MS = 150;
const LOCAL_LAG_MS = 100;
/** An error of over so many of the game's longest steps is shown at once. */
const SNAP_STEPS = 5;

/** All that an online player's client does between the connection and the picture. It has no I/O and no clock. */
export class GameClient {
  readonly context: GameContext;
  readonly interpolator: EntityInterpolator;
  readonly gapTrails: GapTrails;
  private readonly inputSender: InputSender;
  private readonly bindings: Bindings;
  private readonly convergence: ConvergerOptions;
  private readonly localLag: LocalLag<void, LocalInput>;
  private readonly localLagTicks: number;
  private own: LocalPlayer | undefined;
  private playedTick = 0;

  /** The connection must have been admitted. */
  constructor(
    definition: GameDefinition,
    private readonly connection: GatewayConnection,
    private readonly techniques: Techniques,
    read: () => ControllerReading,
  ) {
    const { players, seed, map, player } = connection.admission!;
    this.context = new GameContext(definition.layout, definition.create({ players, seed, map }), player);
    const snapDistance = SNAP_STEPS * this.context.longestStep;
    this.convergence = { method: techniques.convergence, duration: CONVERGENCE_MS, snapDistance };
    this.interpolator = new EntityInterpolator(this.context, techniques, this.convergence);
    this.gapTrails = new GapTrails(this.context);
    this.inputSender = new InputSender(connection, techniques, read);
    this.bindings = new Bindings(definition);
    this.localLagTicks = Math.round(LOCAL_LAG_MS / this.context.tickMs);
    this.localLag = new LocalLag<void, LocalInput>(
      undefined,
      (_, input) => this.own?.act(input),
      this.localLagTicks,
    );
  }

  addFrame(frame: Frame, nowMs: number): void {
    this.interpolator.add(frame, nowMs);
    if (this.interpolator.frames.at(-1) === frame) this.gapTrails.add(frame, nowMs);
    this.own ??= new LocalPlayer(this.context, frame, this.convergence);
  }

  /** Reads and sends the input that is due. Call it every few milliseconds. */
  update(nowMs: number): void {
    const { interpolator, techniques, context } = this;
    const synchronised = this.connection.inputTick(nowMs);
    if (!this.own || synchronised === undefined) return;
    // With no clock to go by, a client can only answer the newest state, and so is a round trip late.
    this.playedTick = techniques.clockSync ? synchronised : interpolator.frames.at(-1)!.tick;
    const tick = Math.floor(this.playedTick) + 1;
    const heldTicks = techniques.localLag ? this.localLagTicks : 0;
    const lagTicks = this.playedTick - heldTicks - interpolator.tickAt(nowMs);
    for (const played of this.inputSender.sendUpTo(tick, lagTicks)) {
      const { actors } = interpolator.frameAt(played.tick - Math.min(MAX_REWIND_TICKS, Math.round(lagTicks)));
      const seen = techniques.lagCompensation
        ? { ...actors, name: seenTableName(context.player) }
        : undefined;
      this.bindings.read(
        { blocks: [toControllerBlock(played.reading, context.player, played.tick)] },
        (_, time, given) => {
          const values = given.slice();
          this.gapTrails.addInput(time, values);
          this.localLag.add({ time, peer: context.player, action: { tick: time, values, seen } });
        },
      );
    }
    this.localLag.advance(tick + this.localLagTicks - heldTicks);
  }

  /** What to draw now. Undefined before the first state. */
  scene(nowMs: number): Scene | undefined {
    const { interpolator, own, context, techniques } = this;
    if (!own) return undefined;
    this.convergence.method = techniques.convergence;
    own.reconcile(interpolator.frames.at(-1)!, nowMs);
    const others = interpolator.show(nowMs);
    const frame = techniques.prediction ? own.overlay(others, this.playedTick % 1, nowMs) : others;
    const moment = {
      player: context.player,
      tick: interpolator.tickAt(nowMs),
      tickRate: context.layout.tickRate,
    };
    return sceneOf(frame, moment, interpolator.frames, this.connection.names);
  }
}
