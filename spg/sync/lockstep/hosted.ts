import { chainOf } from './checksum.js';
import { Election } from './election.js';
import { GRANT_MS, Host } from './host.js';
import { decodeInputs, encodeOwnInput } from './inputs.js';
import { ALL, SERVER } from './match.js';
import type { Core, Ordering } from './ordering.js';
import type { Packet, Part, Post } from './packets.js';
import { SequenceBuffer } from './sequence-buffer.js';

/** Who orders the frames. Of two, that with the higher term stands, and then that with the lower number. */
export interface Term {
  term: number;
  host: number;
  members: readonly number[];
}

const SILENT_MS = 1500;
/** A peer that is further behind takes a snapshot. The server trusts none, and plays every frame that it can get. */
const FAR_BEHIND_MS = 5000;
/** Of inputs in each packet. */
const REDUNDANCY_MS = 250;

/** A node of a match that has a host: it follows that, is that, or looks for the next. */
export class Hosted implements Ordering<Term> {
  private reign: Term;
  private hosting: Host | undefined;
  private heardMs: number;
  private readonly election: Election;
  private readonly inputs: SequenceBuffer<Uint8Array>;

  /** A client that starts again does not take up its reign again, since the others may have frames that it lost. */
  constructor(
    private readonly core: Core,
    isResuming: boolean,
    nowMs: number,
    saved?: Term,
  ) {
    const { match, id, life } = core;
    const host = match.terms.topology === 'server-host' ? SERVER : 0;
    this.reign = saved ?? { term: 0, host, members: match.peers };
    this.heardMs = nowMs;
    this.election = new Election(id);
    this.inputs = new SequenceBuffer(match.framesIn(REDUNDANCY_MS));
    if (id === host && (id === SERVER || !isResuming)) this.takeOver(life, match.peers, nowMs);
  }

  get host(): number | undefined {
    return this.hosting || this.reign.host !== this.core.id ? this.reign.host : undefined;
  }

  get term(): number {
    return this.reign.term;
  }

  get members(): readonly number[] {
    return this.hosting?.members ?? this.reign.members;
  }

  save(): Term {
    return { ...this.reign, members: this.members };
  }

  receive({ from, parts: { ack, order, seeking } }: Packet, nowMs: number): void {
    if (seeking && from !== SERVER) this.election.hear(from, seeking, nowMs);
    if (ack) this.hosting?.hear(from, ack, nowMs);
    if (order && this.mayOrder(from, order.term, nowMs)) this.follow(from, order, nowMs);
  }

  update(post: Post, nowMs: number): void {
    const { match, simulation, id, canHost } = this.core;
    if (this.isSeeking(nowMs) && id !== SERVER && match.terms.topology !== 'server-host') {
      const seeking = { term: this.reign.term, have: simulation.confirmed, canHost };
      const won = canHost && this.election.decide(seeking, this.reign, nowMs);
      if (won) this.takeOver(won.term, won.members, nowMs);
      else post(ALL, { seeking });
    }
    if (this.hosting) this.hosting.update(post, nowMs);
    else if (this.host !== undefined) post(this.host, { ack: this.acknowledge(nowMs) });
  }

  private isSeeking(nowMs: number): boolean {
    return !this.hosting && (this.host === undefined || nowMs - this.heardMs > SILENT_MS);
  }

  private takeOver(term: number, members: readonly number[], nowMs: number): void {
    this.reign = { term, host: this.core.id, members };
    this.hosting = new Host(this.core, term, members, nowMs);
  }

  /** A node that has lost its host follows any that is alive. */
  private mayOrder(from: number, term: number, nowMs: number): boolean {
    if ((from === SERVER) !== (this.core.match.terms.topology === 'server-host')) return false;
    return (term - this.reign.term || this.reign.host - from) >= 0 || this.isSeeking(nowMs);
  }

  private follow(host: number, order: Part<'order'>, nowMs: number): void {
    const { match, simulation, snapshots, id } = this.core;
    const { term, members, confirmed, oldest } = order;
    if (term > this.reign.term || (term === this.reign.term && host !== this.reign.host))
      simulation.rewind(order.start);
    [this.reign, this.hosting, this.heardMs] = [{ term, host, members }, undefined, nowMs];
    this.election.cancel();
    const behind = confirmed - simulation.confirmed;
    const isFarBehind =
      simulation.confirmed < oldest || (id !== SERVER && behind > match.framesIn(FAR_BEHIND_MS));
    const isForked = !isFarBehind && (behind < 0 || !this.takeFrames(order));
    if (isFarBehind || (isForked && !(id === SERVER && this.backUp()))) snapshots.want(host, 'behind', nowMs);
  }

  /** Towards a fork at the start of a term that it missed. False if it can go back no further. */
  private backUp(): boolean {
    const { match, simulation } = this.core;
    const { confirmed } = simulation;
    simulation.rewind(Math.max(0, confirmed - match.framesIn(GRANT_MS)));
    return simulation.confirmed < confirmed;
  }

  /** False if the host's frames do not follow from ours. */
  private takeFrames({ first, frames, chain }: Part<'order'>): boolean {
    const { match, simulation } = this.core;
    const { confirmed } = simulation;
    if (first > confirmed) return true;
    const news = frames.slice(confirmed - first, match.frames - first);
    const known = simulation.chainAt(Math.min(confirmed, first + frames.length));
    if (known === undefined) return true;
    if (news.reduce((before, frame) => chainOf(frame, before), known) !== chain) return false;
    for (const frame of news) {
      decodeInputs(frame, match.specs, match.terms.players);
      simulation.confirm(frame.slice());
    }
    return true;
  }

  private acknowledge(nowMs: number): Part<'ack'> {
    const { match, simulation, read } = this.core;
    const newest = Math.round(nowMs / match.frameMs);
    if (read) {
      this.inputs.endAt(newest);
      this.inputs.push(encodeOwnInput(read(Math.max(0, match.dueFrame(nowMs)))));
    }
    const inputs = this.inputs.read(newest + 1 - match.framesIn(REDUNDANCY_MS)).items;
    const have = simulation.confirmed;
    return { term: this.reign.term, have, grant: have + match.framesIn(GRANT_MS), newest, inputs };
  }
}
