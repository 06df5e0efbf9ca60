import type { LinkModel } from '../../../netcode/link-model.js';
import type { LinkMaker } from '../../evaluation/bots/links.js';
import { positionColumns } from '../../game/layout.js';
import { rowOf } from '../../game/messages/frame.js';
import { unlessMalformed } from '../../server/packets/bytes.js';
import type { Fault } from './faults.js';
import { ALL, type Match, SERVER } from './match.js';
import { LockstepNode, type NodeOptions, type Outgoing, type SavedNode } from './node.js';
import { decodePacket, type Packet } from './packets.js';

export interface StationOptions extends NodeOptions {
  /** The way from another node to this one. */
  linkFrom: (node: number) => LinkModel;
  faults: readonly Fault[];
}

/** A node that is killed on purpose has what it saved last, as one that the controller restarts has. */
const SAVE_EVERY_MS = 1000;
/** A slow node runs in one frame of so many, which even at the speed of catching up is half the match's pace. */
const SLOWNESS = 16;
const EDIT = 100;
/** What is sent in a frame is never heard in the same one, whichever node's turn comes first. */
const LEAST_DELAY_MS = 1;

/** Each pair of nodes has a link of its own each way. */
export function linksTo(node: number, makeLink: LinkMaker): StationOptions['linkFrom'] {
  return (from) => makeLink(from * (ALL + 1) + node, { draws: 0, isDown: false });
}

/** A node behind simulated links, to which simulated faults happen. It has no I/O and no clock. */
export class SimulatedNode {
  /** Absent while it is dead, or while a person has its seat. */
  node: LockstepNode | undefined;
  sentBytes = 0;
  isSeatTaken = false;
  private saved: SavedNode | undefined;
  private inFlight: { dueMs: number; packet: Packet }[] = [];
  private readonly links = new Map<number, LinkModel>();
  private coming: Fault[];
  private readonly begun: Fault[] = [];

  constructor(
    private readonly match: Match,
    private readonly options: StationOptions,
    resumed?: { atMs: number; saved?: SavedNode },
  ) {
    this.node = new LockstepNode(match, options, resumed);
    this.saved = resumed?.saved;
    const isPast = ({ kind, who, fromTick }: Fault): boolean =>
      resumed !== undefined && (kind === 'edit' || who === 'host') && fromTick <= this.tickAt(resumed.atMs);
    this.coming = options.faults.filter((fault) => !isPast(fault));
  }

  save(): SavedNode | undefined {
    return this.node?.save() ?? this.saved;
  }

  /** A person's packet has come over a real link, and so meets no simulated one. */
  arrive(bytes: Uint8Array, sentMs: number, link: 'simulated' | 'real'): void {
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
      this.inFlight.push({ dueMs: sentMs + Math.max(LEAST_DELAY_MS, delayMs), packet });
  }

  /** `period` counts the frames of the run's clock. */
  update(period: number): Outgoing[] {
    const { match, options } = this;
    const nowMs = period * match.frameMs;
    const suffers = this.faultsAt(this.tickAt(nowMs));
    if (suffers.has('kill') || this.isSeatTaken) {
      [this.node, this.inFlight] = [undefined, []];
      return [];
    }
    const node = (this.node ??= new LockstepNode(match, options, { atMs: nowMs, saved: this.saved }));
    if (suffers.has('slow') && period % SLOWNESS !== 0) return [];
    const due = this.inFlight.filter(({ dueMs }) => dueMs <= nowMs);
    this.inFlight = this.inFlight.filter(({ dueMs }) => dueMs > nowMs);
    due.sort((a, b) => a.dueMs - b.dueMs || a.packet.from - b.packet.from);
    if (!suffers.has('cut')) for (const { packet } of due) node.receive(packet, nowMs);
    const outgoing = node.update(nowMs);
    if (period % match.framesIn(SAVE_EVERY_MS) === 0) this.saved = node.save();
    if (suffers.has('cut')) return [];
    for (const { to, bytes } of outgoing)
      this.sentBytes += bytes.length * (to === ALL ? match.nodes.length - 1 : 1);
    return outgoing;
  }

  private tickAt(nowMs: number): number {
    const { match } = this;
    return (match.dueFrame(nowMs) * match.layout.tickRate) / match.logicRate;
  }

  private faultsAt(tick: number): Set<Fault['kind']> {
    const { id } = this.options;
    const host = this.match.terms.topology === 'hostless' ? 0 : this.node?.ordering.host;
    for (const fault of this.coming) {
      const isOurs = fault.who === 'all' ? id !== SERVER : id === (fault.who === 'host' ? host : fault.who);
      if (!isOurs || fault.fromTick > tick) continue;
      if (fault.kind === 'edit') this.edit();
      else this.begun.push(fault);
    }
    this.coming = this.coming.filter(({ fromTick }) => fromTick > tick);
    return new Set(this.begun.filter(({ toTick }) => tick < toTick).map(({ kind }) => kind));
  }

  /** As a memory editor would: it raises the own actor's score, or in a game with no key column its position. */
  private edit(): void {
    if (!this.node) return;
    const { layout, game } = this.match;
    const { latest } = this.node.simulation;
    const { actors } = latest.state;
    const [target, own] = [
      game.key?.columns?.[0] ?? positionColumns(layout)[0],
      rowOf(actors.ids, this.options.id),
    ];
    const columns = actors.columns.map(({ name, values }) => ({
      name,
      values:
        name === target
          ? values.map((value, row) => (row === Math.max(0, own) ? value + EDIT : value))
          : values,
    }));
    this.node.simulation.adopt({ ...latest, state: { ...latest.state, actors: { ...actors, columns } } });
  }
}
