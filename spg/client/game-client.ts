import type { ConvergerOptions } from '../../netcode/convergence.js';
import { LocalLag } from '../../netcode/local-lag.js';
import { Bindings } from '../game/controllers/bindings.js';
import type { GameDefinition } from '../game/game.js';
import { seenTableName } from '../game/messages/frame.js';
import type { Frame } from '../game/messages/wire.generated.js';
import { MAX_REWIND_TICKS } from '../game/timeline.js';
import { sceneOf } from '../game/view-state.js';
import type { Scene } from '../game/view.js';
import type { Connection } from './connection.js';
import { Ghosts } from './ghosts.js';
import { type OwnInput, OwnPlayer } from './own-player.js';
import { Playback } from './playback.js';
import { Stage } from './stage.js';
import type { Techniques } from './techniques.js';
import { blockOf, type Reading, Uplink } from './uplink.js';

const CONVERGENCE_MS = 150;
const LOCAL_LAG_MS = 100;
/** An error of over so many of the game's longest steps is shown at once. */
const SNAP_STEPS = 5;

/** All that an online player's client does between the connection and the picture. It has no I/O and no clock. */
export class GameClient {
  readonly stage: Stage;
  readonly playback: Playback;
  readonly ghosts: Ghosts;
  private readonly uplink: Uplink;
  private readonly bindings: Bindings;
  private readonly convergence: ConvergerOptions;
  private readonly localLag: LocalLag<void, OwnInput>;
  private readonly localLagTicks: number;
  private own: OwnPlayer | undefined;
  private playedTick = 0;

  /** The connection must have been admitted. */
  constructor(
    definition: GameDefinition,
    private readonly connection: Connection,
    private readonly techniques: Techniques,
    read: () => Reading,
  ) {
    const { players, seed, map, player } = connection.admission!;
    this.stage = new Stage(definition.layout, definition.create({ players, seed, map }), player);
    const snapDistance = SNAP_STEPS * this.stage.longestStep;
    this.convergence = { method: techniques.convergence, duration: CONVERGENCE_MS, snapDistance };
    this.playback = new Playback(this.stage, techniques, this.convergence);
    this.ghosts = new Ghosts(this.stage);
    this.uplink = new Uplink(connection, techniques, read);
    this.bindings = new Bindings(definition);
    this.localLagTicks = Math.round(LOCAL_LAG_MS / this.stage.tickMs);
    this.localLag = new LocalLag<void, OwnInput>(
      undefined,
      (_, input) => this.own?.act(input),
      this.localLagTicks,
    );
  }

  addFrame(frame: Frame, nowMs: number): void {
    this.playback.add(frame, nowMs);
    if (this.playback.frames.at(-1) === frame) this.ghosts.add(frame, nowMs);
    this.own ??= new OwnPlayer(this.stage, frame, this.convergence);
  }

  /** Reads and sends the input that is due. Call it every few milliseconds. */
  update(nowMs: number): void {
    const { playback, techniques, stage } = this;
    const synchronised = this.connection.inputTick(nowMs);
    if (!this.own || synchronised === undefined) return;
    // With no clock to go by, a client can only answer the newest state, and so is a round trip late.
    this.playedTick = techniques.clockSync ? synchronised : playback.frames.at(-1)!.tick;
    const tick = Math.floor(this.playedTick) + 1;
    const heldTicks = techniques.localLag ? this.localLagTicks : 0;
    const lagTicks = this.playedTick - heldTicks - playback.tickAt(nowMs);
    for (const played of this.uplink.playUpTo(tick, lagTicks)) {
      const { actors } = playback.frameAt(played.tick - Math.min(MAX_REWIND_TICKS, Math.round(lagTicks)));
      const seen = techniques.lagCompensation ? { ...actors, name: seenTableName(stage.player) } : undefined;
      this.bindings.read(
        { blocks: [blockOf(played.reading, stage.player, played.tick)] },
        (_, time, given) => {
          const values = given.slice();
          this.ghosts.remember(time, values);
          this.localLag.add({ time, peer: stage.player, action: { tick: time, values, seen } });
        },
      );
    }
    this.localLag.advance(tick + this.localLagTicks - heldTicks);
  }

  /** What to draw now. Undefined before the first state. */
  scene(nowMs: number): Scene | undefined {
    const { playback, own, stage, techniques } = this;
    if (!own) return undefined;
    this.convergence.method = techniques.convergence;
    own.reconcile(playback.frames.at(-1)!, nowMs);
    const others = playback.show(nowMs);
    const frame = techniques.prediction ? own.over(others, this.playedTick % 1, nowMs) : others;
    const moment = { player: stage.player, tick: playback.tickAt(nowMs), tickRate: stage.layout.tickRate };
    return sceneOf(frame, moment, playback.frames, this.connection.names);
  }
}
