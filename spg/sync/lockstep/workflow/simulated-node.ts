import type { LinkModel } from '../../../../netcode/link-model.js';
import type { LinkMaker } from '../../../evaluation/bots/links.js';
import { positionColumns } from '../../../game/layout.js';
import { rowOf } from '../../../game/messages/frame.js';
import { unlessMalformed } from '../../../server/packets/bytes.js';
import { ALL, type LockstepMatch, SERVER } from '../match.js';
import { LockstepNode, type NodeOptions, type OutgoingPacket, type SavedNode } from '../node.js';
import { decodePacket, type LockstepPacket } from '../packets.js';
import { withActorColumns } from '../simulation.js';
import type { NodeFault } from './faults.js';

export interface SimulatedNodeOptions extends NodeOptions {
  /** The model of the link from another node to this one. */
  linkFrom: (node: number) => LinkModel;
  faults: readonly NodeFault[];
}

/** A node that a fault kills restarts from its last checkpoint, as one that the controller restarts does. */
const SAVE_EVERY_MS = 1000;
/**
 * A slow node runs in only one of this many periods. Even at its catch-up speed, that is half the match's
 * pace.
 */
const SLOWNESS = 16;
const EDIT_AMOUNT = 100;
/** A packet never arrives in the period in which it was sent, whichever node runs first. */
const MIN_DELAY_MS = 1;

/** Each pair of nodes has a link of its own each way. */
export function linksTo(node: number, makeLink: LinkMaker): SimulatedNodeOptions['linkFrom'] {
  return (from) => makeLink(from * (ALL + 1) + node, { draws: 0, isDown: false });
}

/** A lockstep node behind simulated links, with fault injection. It has no I/O and no clock. */
export class SimulatedNode {
  /** Undefined while the node is dead, or while a person has its seat. */
  node: LockstepNode | undefined;
  sentBytes = 0;
  isSeatTaken = false;
  private saved: SavedNode | undefined;
  private inFlight: { dueMs: number; packet: LockstepPacket }[] = [];
  private readonly links = new Map<number, LinkModel>();
  private upcomingFaults: NodeFault[];
  private readonly startedFaults: NodeFault[] = [];

  constructor(
    private readonly match: LockstepMatch,
    private readonly options: SimulatedNodeOptions,
    resumed?: { atMs: number; saved?: SavedNode },
  ) {
    this.node = new LockstepNode(match, options, resumed);
    this.saved = resumed?.saved;
    // After a restart, an edit must not happen twice, and a fault meant for an earlier host must not hit this
    // node.
    const isPast = ({ kind, who, fromTick }: NodeFault): boolean =>
      resumed !== undefined && (kind === 'edit' || who === 'host') && fromTick <= this.tickAt(resumed.atMs);
    this.upcomingFaults = options.faults.filter((fault) => !isPast(fault));
  }

  save(): SavedNode | undefined {
    return this.node?.save() ?? this.saved;
  }

  /**
   * Queues a packet. One from a person has already crossed a real link, so it gets no simulated delay or
   * loss.
   */
  deliver(bytes: Uint8Array, sentMs: number, link: 'simulated' | 'real'): void {
    const { links, options } = this;
    const packet =
      this.node &&
      unlessMalformed(
        () => decodePacket(bytes),
        (why) => options.onMalformed?.(ALL, why),
      );
    if (!packet || packet.from === options.id) return;
    if (!links.has(packet.from)) links.set(packet.from, options.linkFrom(packet.from));
    const delayMs = link === 'real' ? 0 : links.get(packet.from)!.delayMs(sentMs);
    if (delayMs !== undefined)
      this.inFlight.push({ dueMs: sentMs + Math.max(MIN_DELAY_MS, delayMs), packet });
  }

  /** Runs one period of the run's clock, and returns the packets to send. */
  update(period: number): OutgoingPacket[] {
    const { match, options } = this;
    const nowMs = period * match.frameMs;
    const faults = this.advanceFaults(this.tickAt(nowMs));
    if (faults.has('kill') || this.isSeatTaken) {
      this.node = undefined;
      this.inFlight = [];
      return [];
    }
    this.node ??= new LockstepNode(match, options, { atMs: nowMs, saved: this.saved });
    const { node } = this;
    if (faults.has('slow') && period % SLOWNESS !== 0) return [];
    const due = this.inFlight.filter(({ dueMs }) => dueMs <= nowMs);
    this.inFlight = this.inFlight.filter(({ dueMs }) => dueMs > nowMs);
    due.sort((a, b) => a.dueMs - b.dueMs || a.packet.from - b.packet.from);
    if (!faults.has('cut')) for (const { packet } of due) node.receive(packet, nowMs);
    const outgoing = node.update(nowMs);
    if (period % match.framesIn(SAVE_EVERY_MS) === 0) this.saved = node.save();
    if (faults.has('cut')) return [];
    for (const { to, bytes } of outgoing) this.sentBytes += bytes.length * match.recipientCount(to);
    return outgoing;
  }

  private tickAt(nowMs: number): number {
    const { match } = this;
    return (match.dueFrame(nowMs) * match.layout.tickRate) / match.logicRate;
  }

  /** Starts the faults that are due, and returns the kinds that are in force. */
  private advanceFaults(tick: number): Set<NodeFault['kind']> {
    const { id } = this.options;
    const host = this.match.settings.topology === 'hostless' ? 0 : this.node?.ordering.host;
    for (const fault of this.upcomingFaults) {
      const target = fault.who === 'host' ? host : fault.who;
      const isOurs = target === 'all' ? id !== SERVER : id === target;
      if (!isOurs || fault.fromTick > tick) continue;
      if (fault.kind === 'edit') this.edit();
      else this.startedFaults.push(fault);
    }
    this.upcomingFaults = this.upcomingFaults.filter(({ fromTick }) => fromTick > tick);
    return new Set(this.startedFaults.filter(({ toTick }) => tick < toTick).map(({ kind }) => kind));
  }

  /**
   * Acts as a memory editor would: it raises its own actor's first key column or, if there is none, its
   * position.
   */
  private edit(): void {
    if (!this.node) return;
    const { layout, game } = this.match;
    const { latest } = this.node.simulation;
    const target = game.key?.columns?.[0] ?? positionColumns(layout)[0];
    const ownRow = Math.max(0, rowOf(latest.state.actors.ids, this.options.id));
    const state = withActorColumns(latest.state, (name, values) =>
      name === target ? values.map((value, row) => (row === ownRow ? value + EDIT_AMOUNT : value)) : values,
    );
    this.node.simulation.adopt({ ...latest, state });
  }
}
