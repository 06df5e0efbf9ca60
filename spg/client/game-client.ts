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
import { type ControllerReading, InputSender, type SentInput, toControllerBlock } from './input-sender.js';
import { type LocalInput, LocalPlayer } from './local-player.js';
import { StaleRows } from './stale-rows.js';
import type { Techniques } from './techniques.js';

const CONVERGENCE_MS = 150;
const LOCAL_LAG_MS = 100;
/** An error larger than this many of the game's longest steps is shown at once, with no smoothing. */
const SNAP_STEPS = 5;

/**
 * An online player's client, between the connection and the screen. It sends input, predicts the local player and
 * interpolates the others. It has no I/O and no clock.
 */
export class GameClient {
  readonly context: GameContext;
  readonly interpolator: EntityInterpolator;
  readonly gapTrails: GapTrails;
  private readonly staleRows: StaleRows;
  private readonly inputSender: InputSender;
  private readonly bindings: Bindings;
  private readonly convergence: ConvergerOptions;
  private readonly localLag: LocalLag<void, LocalInput>;
  private readonly localLagTicks: number;
  private localPlayer: LocalPlayer | undefined;
  /** The fractional tick that the local player is at. */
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
    this.staleRows = new StaleRows(this.context);
    this.gapTrails = new GapTrails(this.context);
    this.inputSender = new InputSender(connection, techniques, read);
    this.bindings = new Bindings(definition);
    this.localLagTicks = Math.round(LOCAL_LAG_MS / this.context.tickMs);
    this.localLag = new LocalLag<void, LocalInput>(
      undefined,
      (_, input) => this.localPlayer?.act(input),
      this.localLagTicks,
    );
  }

  addFrame(received: Frame, nowMs: number, inView?: number[][]): void {
    const frame = this.staleRows.fill(received, inView);
    this.interpolator.add(frame, nowMs);
    if (this.interpolator.frames.at(-1) === frame) this.gapTrails.add(frame, nowMs);
    this.localPlayer ??= new LocalPlayer(this.context, frame, this.convergence);
  }

  /** Reads and sends the input that is due. Call it every few milliseconds. */
  update(nowMs: number): void {
    const { interpolator, techniques } = this;
    const synchronisedTick = this.connection.inputTick(nowMs);
    if (!this.localPlayer || synchronisedTick === undefined) return;
    // Without clock synchronisation a client can only answer the newest state, so its input is a round trip late.
    this.playedTick = techniques.clockSync ? synchronisedTick : interpolator.frames.at(-1)!.tick;
    const tick = Math.floor(this.playedTick) + 1;
    const inputDelayTicks = techniques.localLag ? this.localLagTicks : 0;
    const lagTicks = this.playedTick - inputDelayTicks - interpolator.tickAt(nowMs);
    for (const sent of this.inputSender.sendUpTo(tick, lagTicks)) this.applyLocally(sent, lagTicks);
    // The queue always delays by `localLagTicks`. With local lag off, its clock runs ahead by as much to cancel that.
    this.localLag.advance(tick + this.localLagTicks - inputDelayTicks);
  }

  /** What to draw now. It is undefined before the first state. */
  scene(nowMs: number): Scene | undefined {
    const { interpolator, localPlayer, context, techniques } = this;
    if (!localPlayer) return undefined;
    this.convergence.method = techniques.convergence;
    localPlayer.reconcile(interpolator.frames.at(-1)!, nowMs);
    const others = interpolator.show(nowMs);
    const frame = techniques.prediction ? localPlayer.overlay(others, this.playedTick % 1, nowMs) : others;
    const viewpoint = {
      player: context.player,
      players: this.connection.admission!.players,
      tick: interpolator.tickAt(nowMs),
      tickRate: context.layout.tickRate,
    };
    // The rows that are drawn were chosen around where the server had the player, and not where they are predicted.
    const area = context.game.visibility?.area?.(interpolator.frameAt(viewpoint.tick), context.player);
    return { ...sceneOf(frame, viewpoint, interpolator.frames, this.connection.names), area };
  }

  /** Queues an input that has been sent, for client-side prediction. */
  private applyLocally({ tick, reading }: SentInput, lagTicks: number): void {
    const { player } = this.context;
    const { actors } = this.interpolator.frameAt(tick - Math.min(MAX_REWIND_TICKS, Math.round(lagTicks)));
    const seen = this.techniques.lagCompensation ? { ...actors, name: seenTableName(player) } : undefined;
    this.bindings.read({ blocks: [toControllerBlock(reading, player, tick)] }, (_, __, reusedValues) => {
      const values = reusedValues.slice();
      this.gapTrails.addInput(tick, values);
      this.localLag.add({ time: tick, peer: player, action: { tick, values, seen } });
    });
  }
}
