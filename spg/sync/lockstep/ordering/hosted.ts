import { extendChain } from '../desync/checksum.js';
import { decodeInputs, encodeOwnInput } from '../input-codec.js';
import { ALL, SERVER } from '../match.js';
import type { LockstepPacket, PacketPart, SendParts } from '../packets.js';
import { SequenceBuffer } from '../sequence-buffer.js';
import { Election } from './election.js';
import { FrameSequencer, GRANT_MS } from './frame-sequencer.js';
import type { NodeContext, Ordering } from './ordering.js';

/** Who orders the frames. Of two rivals, the higher term wins, and then the lower node id. */
export interface Term {
  term: number;
  host: number;
  members: readonly number[];
}

const HOST_TIMEOUT_MS = 1500;
/**
 * A peer that is further behind than this adopts a snapshot. The server trusts no snapshot, and plays every
 * frame that it can get.
 */
const FAR_BEHIND_MS = 5000;
/** Each ack repeats the inputs of this much time, so a lost packet loses no input. */
const REDUNDANCY_MS = 250;

/**
 * Ordering for a match with a host. The node is the host, follows the host, or takes part in electing the
 * next.
 */
export class HostedOrdering implements Ordering<Term> {
  private current: Term;
  /** Set while this node is the host. */
  private sequencer: FrameSequencer | undefined;
  private lastOrderMs: number;
  private readonly election: Election;
  private readonly inputs: SequenceBuffer<Uint8Array>;

  /** A peer that restarts does not resume hosting, since the others may have frames that it has lost. */
  constructor(
    private readonly context: NodeContext,
    nowMs: number,
    saved?: Term,
  ) {
    const { match, id, life, isResumed } = context;
    const host = match.settings.topology === 'server-host' ? SERVER : 0;
    this.current = saved ?? { term: 0, host, members: match.peers };
    this.lastOrderMs = nowMs;
    this.election = new Election(id);
    this.inputs = new SequenceBuffer(match.framesIn(REDUNDANCY_MS));
    // A restarted server's incarnation serves as its new term.
    if (id === host && (id === SERVER || !isResumed)) this.takeOver(life, match.peers, nowMs);
  }

  /** Undefined for a peer that was the host before it restarted, until it finds the new one. */
  get host(): number | undefined {
    const isFormerHost = this.current.host === this.context.id && !this.sequencer;
    return isFormerHost ? undefined : this.current.host;
  }

  get term(): number {
    return this.current.term;
  }

  get members(): readonly number[] {
    return this.sequencer?.members ?? this.current.members;
  }

  save(): Term {
    return { ...this.current, members: this.members };
  }

  receive({ from, parts: { ack, order, seeking } }: LockstepPacket, nowMs: number): void {
    if (seeking && from !== SERVER) this.election.receive(from, seeking, nowMs);
    if (ack) this.sequencer?.receiveAck(from, ack, nowMs);
    if (order && this.acceptsHost(from, order.term, nowMs)) this.follow(from, order, nowMs);
  }

  update(send: SendParts, nowMs: number): void {
    const { match, simulation, id, canHost } = this.context;
    if (this.hasLostHost(nowMs) && id !== SERVER && match.settings.topology !== 'server-host') {
      const seeking = { term: this.current.term, have: simulation.confirmed, canHost };
      const won = canHost && this.election.decide(seeking, this.current, nowMs);
      if (won) this.takeOver(won.term, won.members, nowMs);
      else send(ALL, { seeking });
    }
    if (this.sequencer) this.sequencer.update(send, nowMs);
    else if (this.host !== undefined) send(this.host, { ack: this.acknowledge(nowMs) });
  }

  private hasLostHost(nowMs: number): boolean {
    return !this.sequencer && (this.host === undefined || nowMs - this.lastOrderMs > HOST_TIMEOUT_MS);
  }

  private takeOver(term: number, members: readonly number[], nowMs: number): void {
    this.current = { term, host: this.context.id, members };
    this.sequencer = new FrameSequencer(this.context, term, members, nowMs);
  }

  /**
   * Whether to follow a node that sends frames. A node that has lost its host follows any host that is alive.
   */
  private acceptsHost(from: number, term: number, nowMs: number): boolean {
    const isServerHosted = this.context.match.settings.topology === 'server-host';
    if ((from === SERVER) !== isServerHosted) return false;
    const { current } = this;
    const isCurrentOrBetter = term === current.term ? from <= current.host : term > current.term;
    return isCurrentOrBetter || this.hasLostHost(nowMs);
  }

  private follow(host: number, order: PacketPart<'order'>, nowMs: number): void {
    const { match, simulation, snapshots, id } = this.context;
    const { term, members, confirmed, oldest } = order;
    const isNewHost = term > this.current.term || (term === this.current.term && host !== this.current.host);
    // Frames that the new host never received are void.
    if (isNewHost) simulation.rewind(order.start);
    this.current = { term, host, members };
    this.sequencer = undefined;
    this.lastOrderMs = nowMs;
    this.election.cancel();
    const behind = confirmed - simulation.confirmed;
    const isFarBehind =
      simulation.confirmed < oldest || (id !== SERVER && behind > match.framesIn(FAR_BEHIND_MS));
    if (isFarBehind) return snapshots.requestFrom(host, 'behind', nowMs);
    if (behind >= 0 && this.appendFrames(order)) return;
    // Our log has forked from the host's.
    if (id === SERVER && this.rewindTowardsFork()) return;
    snapshots.requestFrom(host, 'behind', nowMs);
  }

  /**
   * Rewinds one step, to find a fork at the start of a term that this node missed. Returns false if it cannot
   * go further back.
   */
  private rewindTowardsFork(): boolean {
    const { match, simulation } = this.context;
    const { confirmed } = simulation;
    simulation.rewind(Math.max(0, confirmed - match.framesIn(GRANT_MS)));
    return simulation.confirmed < confirmed;
  }

  /**
   * Confirms the frames that are new. Returns false if the hash chain shows that they do not follow from
   * ours.
   */
  private appendFrames({ first, frames, chain }: PacketPart<'order'>): boolean {
    const { match, simulation } = this.context;
    const { confirmed } = simulation;
    if (first > confirmed) return true;
    const newFrames = frames.slice(confirmed - first, match.frames - first);
    const known = simulation.chainAt(Math.min(confirmed, first + frames.length));
    if (known === undefined) return true;
    if (newFrames.reduce((before, frame) => extendChain(frame, before), known) !== chain) return false;
    for (const frame of newFrames) {
      // Decoding throws on a malformed frame, before it can enter the log.
      decodeInputs(frame, match.specs, match.settings.players);
      simulation.confirm(frame.slice());
    }
    return true;
  }

  private acknowledge(nowMs: number): PacketPart<'ack'> {
    const { match, simulation, read } = this.context;
    const newest = match.periodAt(nowMs);
    if (read) {
      this.inputs.endAt(newest);
      this.inputs.push(encodeOwnInput(read(Math.max(0, match.dueFrame(nowMs)))));
    }
    const inputs = this.inputs.read(newest + 1 - match.framesIn(REDUNDANCY_MS)).items;
    const have = simulation.confirmed;
    return { term: this.current.term, have, grant: have + match.framesIn(GRANT_MS), newest, inputs };
  }
}
