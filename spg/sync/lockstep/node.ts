import { initialFrame } from '../../game/game.js';
import { unlessMalformed } from '../../server/packets/bytes.js';
import { DesyncDetector } from './desync-detector.js';
import { Hosted, type Term } from './hosted.js';
import { Hostless, type SavedHostless } from './hostless.js';
import { ALL, type Match, SERVER } from './match.js';
import type { Core, Filler, Ordering } from './ordering.js';
import { encodePacket, type Packet, type Parts, type Post, type Vote } from './packets.js';
import { rulingOf, Rulings } from './rulings.js';
import { type SavedSimulation, Simulation } from './simulation.js';
import { type SnapshotCounts, Snapshots } from './snapshots.js';

export interface NodeOptions {
  /** A player's number, or `SERVER`. */
  id: number;
  /** The own player's input for a frame, in the layout's order. `node` has the state that the player sees. */
  read?: (frame: number, node: LockstepNode) => number[];
  /** False for a person's page, which a browser may put to sleep at any time. */
  canHost?: boolean;
  filler?: Filler;
  onMalformed?: (from: number, why: string) => void;
}

export interface SavedNode {
  simulation: SavedSimulation;
  ordering: unknown;
  counts: SnapshotCounts;
}

export interface Outgoing {
  /** A node, or `ALL`. */
  to: number;
  bytes: Uint8Array;
}

/** How many times as fast as the match a node plays that is behind. */
const CATCH_UP = 8;
/** Nodes vote on the same frames, although they are never all at the same one. */
const VOTE_EVERY = 4;

/** A peer or the server: the whole simulation, and its side of the protocol. It has no I/O and no clock. */
export class LockstepNode {
  readonly id: number;
  readonly simulation: Simulation;
  readonly snapshots: Snapshots;
  readonly ordering: Ordering;
  readonly jury: DesyncDetector;
  /** Only a peer of a mixed match has them. */
  readonly rulings: Rulings | undefined;
  readonly life: number;
  /** The last frame that it ordered or, with no host, gave its input for: their count, and how overdue it was. */
  issued = { frames: 0, lateFrames: 0 };
  private readonly newest = new Map<number, { life: number; sequence: number }>();

  /** `resumed` is for a node that is not there from the start, whether or not it has saved anything. */
  constructor(
    readonly match: Match,
    private readonly options: NodeOptions,
    resumed?: { atMs: number; saved?: SavedNode },
  ) {
    const { layout, game, terms } = match;
    const { id, read, filler, canHost = true } = options;
    this.id = id;
    const { atMs = 0, saved } = resumed ?? {};
    const life = (this.life = resumed ? Math.floor(atMs) + 1 : 0);
    const simulation = (this.simulation = new Simulation(match, saved?.simulation));
    const snapshots = (this.snapshots = new Snapshots(match, id, simulation, saved && { ...saved.counts }));
    const core: Core = {
      ...{ match, id, life, canHost, simulation, snapshots, filler },
      read: read && ((frame) => read(frame, this)),
      onIssued: (frames, nowMs) => (this.issued = { frames, lateFrames: match.dueFrame(nowMs) + 1 - frames }),
    };
    this.ordering =
      terms.topology === 'hostless'
        ? new Hostless(core, resumed !== undefined, saved?.ordering as SavedHostless | undefined)
        : new Hosted(core, resumed !== undefined, atMs, saved?.ordering as Term | undefined);
    this.jury = new DesyncDetector(match, id, simulation);
    const isRuled = terms.topology === 'mixed' && id !== SERVER;
    this.rulings = isRuled ? new Rulings(match, initialFrame(layout, game, terms.players)) : undefined;
  }

  /** Whether it still waits for something other than frames. */
  get isBusy(): boolean {
    const awaitsRuling = this.rulings !== undefined && this.rulings.frames < this.simulation.latest.frames;
    return awaitsRuling || this.snapshots.isWaiting || this.jury.open.length > 0;
  }

  save(): SavedNode {
    const { simulation, ordering, snapshots } = this;
    return { simulation: simulation.save(), ordering: ordering.save(), counts: { ...snapshots.counts } };
  }

  /** A packet that has been overtaken says nothing that is still true, and is passed over. */
  receive(packet: Packet, nowMs: number): void {
    const { from, life, sequence } = packet;
    const newest = this.newest.get(from);
    if (from === this.id || !this.match.nodes.includes(from)) return;
    if (newest && (life - newest.life || sequence - newest.sequence) < 0) return;
    this.newest.set(from, { life, sequence });
    unlessMalformed(
      () => this.take(packet, nowMs),
      (why) => this.options.onMalformed?.(from, why),
    );
  }

  /** Call it once in each `frameMs`, with the time on the run's clock at which the call was due. */
  update(nowMs: number): Outgoing[] {
    const { match, simulation, snapshots, life } = this;
    const { id } = this;
    const outbox = new Map<number, Parts>();
    const post: Post = (to, parts) => outbox.set(to, { ...outbox.get(to), ...parts });
    this.ordering.update(post, nowMs);
    simulation.playUpTo(simulation.latest.frames + CATCH_UP);
    const vote = this.vote();
    if (this.judge === id) this.deliberate(vote, post, nowMs);
    snapshots.update(post, nowMs);
    if (match.terms.topology === 'mixed') {
      if (id === SERVER) post(ALL, { ruling: rulingOf(match, simulation) });
      else post(SERVER, {});
    }
    const header = { from: id, life, sequence: Math.round(nowMs / match.frameMs), vote };
    const { finding } = snapshots;
    return [...outbox].map(([to, parts]) => ({
      to,
      bytes: encodePacket({ ...header, parts: { ...parts, finding } }),
    }));
  }

  /** With no host, every peer hears all the votes, and takes nobody's word for the result. */
  private get judge(): number | undefined {
    const { hasServer, terms } = this.match;
    return hasServer ? SERVER : terms.topology === 'hostless' ? this.id : this.ordering.host;
  }

  private take(packet: Packet, nowMs: number): void {
    const { snapshots, ordering } = this;
    const { id } = this;
    const { from, life, vote, parts } = packet;
    if (parts.snapshot) snapshots.take(from, parts.snapshot, ordering.host === id, nowMs);
    ordering.receive(packet, nowMs);
    if (parts.ask) snapshots.hearAsk(from, parts.ask);
    if (this.judge === id) this.jury.hear(from, life, vote, parts.finding);
    if (from === this.judge && parts.charge?.restores === snapshots.counts.restores)
      snapshots.want(parts.charge.witness, 'desync', nowMs);
    if (from === SERVER && parts.ruling) this.rulings?.hear(parts.ruling);
  }

  private vote(): Vote {
    const { simulation } = this;
    const { latest } = simulation;
    const isOver = latest.frames === this.match.frames;
    const mark = isOver
      ? latest
      : (simulation.markAt(latest.frames - (latest.frames % VOTE_EVERY)) ?? latest);
    return {
      frames: mark.frames,
      chain: mark.chain,
      checksum: mark.checksum,
      restores: this.snapshots.counts.restores,
    };
  }

  private deliberate(vote: Vote, post: Post, nowMs: number): void {
    const { jury, snapshots, ordering } = this;
    const { id } = this;
    jury.hear(id, this.life, vote, snapshots.finding);
    jury.count(ordering.members, ordering.host, nowMs);
    for (const { peer, restores, witness } of jury.open) {
      if (peer === id) snapshots.want(witness, 'desync', nowMs);
      else if (this.match.terms.topology !== 'hostless') post(peer, { charge: { restores, witness } });
    }
  }
}
