import { initialFrame } from '../../game/game.js';
import { unlessMalformed } from '../../server/packets/bytes.js';
import { DesyncDetector } from './desync/desync-detector.js';
import { AuthoritativeKeyState, keyUpdateOf } from './key-state.js';
import { ALL, type LockstepMatch, SERVER } from './match.js';
import { HostedOrdering, type Term } from './ordering/hosted.js';
import { HostlessOrdering, type SavedHostless } from './ordering/hostless.js';
import type { InputPredictor, NodeContext, Ordering } from './ordering/ordering.js';
import {
  type ChecksumVote,
  encodePacket,
  type LockstepPacket,
  type PacketParts,
  type SendParts,
} from './packets.js';
import { LockstepSimulation, type SavedSimulation } from './simulation.js';
import { type SnapshotCounts, SnapshotTransfer } from './snapshot-transfer.js';

export interface NodeOptions {
  /** A player's number, or `SERVER`. */
  id: number;
  /**
   * Reads the local player's input for a frame, in the layout's order. `node` has the state that the player
   * sees.
   */
  read?: (frame: number, node: LockstepNode) => number[];
  /** False for a person's page, which a browser may put to sleep at any time. */
  canHost?: boolean;
  predictor?: InputPredictor;
  onMalformed?: (from: number, why: string) => void;
}

export interface SavedNode {
  simulation: SavedSimulation;
  ordering: unknown;
  counts: SnapshotCounts;
}

export interface OutgoingPacket {
  /** A node, or `ALL`. */
  to: number;
  bytes: Uint8Array;
}

/** A node that is behind catches up at this many times the match's speed. */
const MAX_FRAMES_PER_UPDATE = 8;
/**
 * Nodes vote only on every fourth frame, so their votes can be compared although they are never all at the
 * same one.
 */
const VOTE_EVERY_FRAMES = 4;

/**
 * A peer or the server: a full simulation, and this node's side of the protocol. It has no I/O and no clock.
 */
export class LockstepNode {
  readonly id: number;
  readonly simulation: LockstepSimulation;
  readonly snapshots: SnapshotTransfer;
  readonly ordering: Ordering;
  readonly desyncDetector: DesyncDetector;
  /** Only a peer in a mixed match has it. */
  readonly keyState: AuthoritativeKeyState | undefined;
  /** This node's incarnation, which is higher after each restart. */
  readonly life: number;
  /**
   * How many frames it has ordered or, with no host, given its input for, and how many frames late the last
   * one was.
   */
  issued = { frames: 0, lateFrames: 0 };
  /** The newest packet from each node. */
  private readonly newest = new Map<number, { life: number; sequence: number }>();

  /** `resumed` is set for a node that restarts or joins late, whether or not it has saved state. */
  constructor(
    readonly match: LockstepMatch,
    private readonly options: NodeOptions,
    resumed?: { atMs: number; saved?: SavedNode },
  ) {
    const { layout, game, settings } = match;
    const { id, read, predictor, canHost = true } = options;
    this.id = id;
    const { atMs = 0, saved } = resumed ?? {};
    this.life = resumed ? Math.floor(atMs) + 1 : 0;
    this.simulation = new LockstepSimulation(match, saved?.simulation);
    this.snapshots = new SnapshotTransfer(match, id, this.simulation, saved && { ...saved.counts });
    const { life, simulation, snapshots } = this;
    const context: NodeContext = {
      match,
      id,
      life,
      canHost,
      simulation,
      snapshots,
      predictor,
      isResumed: resumed !== undefined,
      read: read && ((frame) => read(frame, this)),
      onIssued: (frames, nowMs) => {
        this.issued = { frames, lateFrames: match.dueFrame(nowMs) + 1 - frames };
      },
    };
    this.ordering =
      settings.topology === 'hostless'
        ? new HostlessOrdering(context, saved?.ordering as SavedHostless | undefined)
        : new HostedOrdering(context, atMs, saved?.ordering as Term | undefined);
    this.desyncDetector = new DesyncDetector(match, id, simulation);
    const hasKeyState = settings.topology === 'mixed' && id !== SERVER;
    this.keyState = hasKeyState
      ? new AuthoritativeKeyState(match, initialFrame(layout, game, settings.players))
      : undefined;
  }

  /** Whether it still waits for something other than frames: key state, a snapshot or the end of a desync. */
  get isBusy(): boolean {
    const awaitsKeyState =
      this.keyState !== undefined && this.keyState.frames < this.simulation.latest.frames;
    return awaitsKeyState || this.snapshots.isWaiting || this.desyncDetector.unresolved.length > 0;
  }

  save(): SavedNode {
    const { simulation, ordering, snapshots } = this;
    return { simulation: simulation.save(), ordering: ordering.save(), counts: { ...snapshots.counts } };
  }

  /** A packet that a newer one has overtaken is out of date, and is ignored. */
  receive(packet: LockstepPacket, nowMs: number): void {
    const { from, life, sequence } = packet;
    const newest = this.newest.get(from);
    if (from === this.id || !this.match.nodes.includes(from)) return;
    const isStale = newest && (life === newest.life ? sequence < newest.sequence : life < newest.life);
    if (isStale) return;
    this.newest.set(from, { life, sequence });
    unlessMalformed(
      () => this.dispatch(packet, nowMs),
      (why) => this.options.onMalformed?.(from, why),
    );
  }

  /**
   * Runs one period, and returns the packets to send. `nowMs` is when the call was due on the run's clock.
   */
  update(nowMs: number): OutgoingPacket[] {
    const { match, simulation, snapshots, life, id } = this;
    const outbox = new Map<number, PacketParts>();
    const send: SendParts = (to, parts) => outbox.set(to, { ...outbox.get(to), ...parts });
    this.ordering.update(send, nowMs);
    simulation.playUpTo(simulation.latest.frames + MAX_FRAMES_PER_UPDATE);
    const vote = this.vote();
    if (this.arbiter === id) this.arbitrate(vote, send, nowMs);
    snapshots.update(send, nowMs);
    if (match.settings.topology === 'mixed') {
      if (id === SERVER) send(ALL, { ruling: keyUpdateOf(match, simulation) });
      // An empty packet still carries the vote.
      else send(SERVER, {});
    }
    const header = { from: id, life, sequence: match.periodAt(nowMs), vote };
    const { finding } = snapshots;
    return [...outbox].map(([to, parts]) => ({
      to,
      bytes: encodePacket({ ...header, parts: { ...parts, finding } }),
    }));
  }

  /**
   * The node that compares the checksums. With no host, every peer receives all the votes and decides for
   * itself.
   */
  private get arbiter(): number | undefined {
    const { hasServer, settings } = this.match;
    if (hasServer) return SERVER;
    return settings.topology === 'hostless' ? this.id : this.ordering.host;
  }

  private dispatch(packet: LockstepPacket, nowMs: number): void {
    const { snapshots, ordering, id } = this;
    const { from, life, vote, parts } = packet;
    if (parts.snapshot) snapshots.receiveSnapshot(from, parts.snapshot, ordering.host === id, nowMs);
    ordering.receive(packet, nowMs);
    if (parts.ask) snapshots.receiveAsk(from, parts.ask);
    if (this.arbiter === id) this.desyncDetector.receiveVote(from, life, vote, parts.finding);
    if (from === this.arbiter && parts.charge?.restores === snapshots.counts.restores)
      snapshots.requestFrom(parts.charge.witness, 'desync', nowMs);
    if (from === SERVER && parts.ruling) this.keyState?.receive(parts.ruling);
  }

  private vote(): ChecksumVote {
    const { simulation } = this;
    const { latest } = simulation;
    const isOver = latest.frames === this.match.frames;
    const voted = isOver
      ? latest
      : (simulation.stateAt(latest.frames - (latest.frames % VOTE_EVERY_FRAMES)) ?? latest);
    return {
      frames: voted.frames,
      chain: voted.chain,
      checksum: voted.checksum,
      restores: this.snapshots.counts.restores,
    };
  }

  /** Counts the votes, and tells each outvoted peer which node to restore its state from. */
  private arbitrate(vote: ChecksumVote, send: SendParts, nowMs: number): void {
    const { desyncDetector, snapshots, ordering, id } = this;
    desyncDetector.receiveVote(id, this.life, vote, snapshots.finding);
    desyncDetector.countVotes(ordering.members, ordering.host, nowMs);
    for (const { peer, restores, witness } of desyncDetector.unresolved) {
      if (peer === id) snapshots.requestFrom(witness, 'desync', nowMs);
      else if (this.match.settings.topology !== 'hostless') send(peer, { charge: { restores, witness } });
    }
  }
}
