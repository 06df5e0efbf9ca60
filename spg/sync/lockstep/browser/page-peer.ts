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

/** After a longer stall, as in a hidden tab, the frames between go without this player's input. */
const MAX_CATCH_UP_FRAMES = 8;
const MAX_WAITING_PACKETS = 4096;

/** A person's peer, over a connection to the gateway. It has no I/O and no clock of its own. */
export class PagePeer {
  readonly stage: GameContext;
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
    const { players, seed, map, terms, player } = connection.admission!;
    this.stage = new GameContext(definition.layout, definition.create({ players, seed, map }), player);
    this.match = new LockstepMatch(definition.layout, this.stage.game, terms!);
    this.bindings = new Bindings(definition);
    this.interpolator = new FrameInterpolator(this.stage);
  }

  get isOver(): boolean {
    return this.node?.simulation.latest.frames === this.match.frames;
  }

  /** It has been admitted again, and a bot may have had its seat in between. */
  rejoin(): void {
    this.isStarting = true;
  }

  receive(bytes: Uint8Array): void {
    const packet = unlessMalformed(() => decodePacket(bytes));
    if (packet && this.waiting.push(packet) > MAX_WAITING_PACKETS) this.waiting.shift();
  }

  /** Call it every few milliseconds. The frames are those of the run's clock, as the connection reckons it. */
  update(nowMs: number): void {
    const { connection, match } = this;
    const { latestServerMs: heardServerMs } = connection;
    const serverMs = connection.clock.serverMs(nowMs);
    if (serverMs === undefined || heardServerMs === undefined) return;
    if (this.isStarting) {
      const options = { id: this.stage.player, canHost: false, read: () => this.read() };
      this.node = new LockstepNode(match, options, { atMs: heardServerMs, saved: this.node?.save() });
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
    const blocks = [toControllerBlock(this.controller.read(), this.stage.player, 0)];
    this.bindings.read({ blocks }, (_player, _tick, read) => (values = [...read]));
    return values;
  }

  private rumble({ simulation }: LockstepNode, played: number): void {
    for (const event of simulation.statesFrom(played + 1).flatMap((mark) => mark.events)) {
      for (const { destination, params } of unpackOperations<'strength'>(event, 'rumble'))
        if (destination === this.stage.player) this.controller.rumble(params.strength);
    }
  }
}
