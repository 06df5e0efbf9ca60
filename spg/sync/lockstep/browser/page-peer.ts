import { GameContext } from '../../../client/game-context.js';
import type { GatewayConnection } from '../../../client/gateway-connection.js';
import { type ControllerReading, toControllerBlock } from '../../../client/input-sender.js';
import { Bindings } from '../../../game/controllers/bindings.js';
import type { GameDefinition } from '../../../game/game.js';
import { unpackOperations } from '../../../game/messages/frame.js';
import type { Scene } from '../../../game/view.js';
import { unlessMalformed } from '../../../server/packets/bytes.js';
import { hexOf } from '../desync/checksum.js';
import { LockstepMatch, nodeName } from '../match.js';
import { LockstepNode } from '../node.js';
import { decodePacket, type LockstepPacket } from '../packets.js';
import { FrameInterpolator } from './frame-interpolator.js';
import { encodeBundle } from './relay.js';

/**
 * The most periods that one update runs. After a longer stall, as in a hidden tab, the rest go without this
 * player's input.
 */
const MAX_CATCH_UP_FRAMES = 8;
const MAX_WAITING_PACKETS = 4096;

/**
 * A peer that runs in a person's browser, over a connection to the gateway. It has no I/O and no clock of its
 * own. It saves nothing, so a page that reloads has forgotten the match.
 */
export class PagePeer {
  readonly context: GameContext;
  node: LockstepNode | undefined;
  private readonly match: LockstepMatch;
  private readonly bindings: Bindings;
  private readonly interpolator: FrameInterpolator;
  private waiting: LockstepPacket[] = [];
  private period = -Infinity;
  private isStarting = true;

  /** The connection must have been admitted. */
  constructor(
    definition: GameDefinition,
    private readonly connection: GatewayConnection,
    private readonly controller: { read(): ControllerReading; rumble(strength: number): void },
  ) {
    const { players, seed, map, terms: settings, player } = connection.admission!;
    this.context = new GameContext(definition.layout, definition.create({ players, seed, map }), player);
    this.match = new LockstepMatch(definition.layout, this.context.game, settings!);
    this.bindings = new Bindings(definition);
    this.interpolator = new FrameInterpolator(this.context);
  }

  get isOver(): boolean {
    return this.node?.simulation.latest.frames === this.match.frames;
  }

  /**
   * Restarts the node after the page has been admitted again, since a bot may have had its seat meanwhile.
   */
  rejoin(): void {
    this.isStarting = true;
  }

  receive(bytes: Uint8Array): void {
    const packet = unlessMalformed(() => decodePacket(bytes));
    if (packet && this.waiting.push(packet) > MAX_WAITING_PACKETS) this.waiting.shift();
  }

  /**
   * Call it every few milliseconds. It runs the periods that are due by the connection's estimate of the
   * run's clock.
   */
  update(nowMs: number): void {
    const { connection, match } = this;
    const { latestServerMs } = connection;
    const serverMs = connection.clock.serverMs(nowMs);
    if (serverMs === undefined || latestServerMs === undefined) return;
    if (this.isStarting) {
      const options = { id: this.context.player, canHost: false, read: () => this.read() };
      this.node = new LockstepNode(match, options, { atMs: latestServerMs, saved: this.node?.save() });
      this.isStarting = false;
    }
    const node = this.node!;
    const due = Math.floor(serverMs / match.frameMs);
    for (let period = Math.max(this.period + 1, due - MAX_CATCH_UP_FRAMES + 1); period <= due; period++) {
      const played = node.simulation.latest.frames;
      for (const packet of this.waiting.splice(0)) node.receive(packet, period * match.frameMs);
      connection.sendRelay(encodeBundle(node.update(period * match.frameMs)));
      this.period = period;
      this.rumble(node, played);
    }
  }

  scene(nowMs: number): Scene | undefined {
    return this.node && this.interpolator.scene(this.node, this.connection.names, nowMs);
  }

  figures(): Record<string, string> {
    if (!this.node) return {};
    const { simulation, ordering, snapshots } = this.node;
    const { frames, checksum } = simulation.latest;
    return {
      Lockstep: `${this.match.settings.topology}, ${this.match.logicRate} frames a second`,
      ...(ordering.host !== undefined && { Host: nodeName(ordering.host) }),
      Frame: String(frames),
      Checksum: hexOf(checksum),
      Desyncs: String(snapshots.counts.restores),
    };
  }

  private read(): number[] {
    let values = this.match.specs.map(({ neutral }) => neutral);
    const blocks = [toControllerBlock(this.controller.read(), this.context.player, 0)];
    this.bindings.read({ blocks }, (_player, _tick, read) => (values = [...read]));
    return values;
  }

  private rumble({ simulation }: LockstepNode, played: number): void {
    for (const event of simulation.statesFrom(played + 1).flatMap(({ events }) => events)) {
      for (const { destination, params } of unpackOperations<'strength'>(event, 'rumble'))
        if (destination === this.context.player) this.controller.rumble(params.strength);
    }
  }
}
