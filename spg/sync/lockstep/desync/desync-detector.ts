import { type LockstepMatch, SERVER } from '../match.js';
import type { ChecksumVote, PacketPart } from '../packets.js';
import { HISTORY_MS, type LockstepSimulation } from '../simulation.js';
import { hexOf } from './checksum.js';

/**
 * A peer that has been outvoted. There is at most one record for each incarnation of a peer: each `life` and
 * count of `restores`.
 */
export interface DesyncRecord {
  peer: number;
  life: number;
  restores: number;
  /** The number of frames after which its checksum differed. */
  frames: number;
  /** A node that holds the agreed state. */
  witness: number;
  lastOutvotedMs: number;
  isRestored: boolean;
  finding?: PacketPart<'finding'>;
}

/** A record expires when its peer has not been outvoted for this long, as happens when the peer has left. */
const EXPIRY_MS = 5000;

/**
 * Compares the nodes' checksums, at a node that receives all of them. If that node is the server, its own
 * checksum is right. Otherwise the majority is. A tie goes to the host's group or, with no host, to that of
 * the lowest peer.
 */
export class DesyncDetector {
  /** The unresolved desyncs, and those that were resolved lately. */
  records: DesyncRecord[] = [];
  /** By number of frames, and then by peer. */
  private readonly votesByFrame = new Map<number, Map<number, ChecksumVote>>();
  /** The frames that have had a new vote since they were last counted. */
  private readonly uncounted = new Set<number>();
  private readonly incarnations = new Map<number, { life: number; restores: number }>();

  constructor(
    private readonly match: LockstepMatch,
    private readonly id: number,
    private readonly simulation: LockstepSimulation,
  ) {}

  get unresolved(): DesyncRecord[] {
    return this.records.filter((record) => this.currentRecordOf(record.peer) === record);
  }

  /** Stores a vote. The node passes its own votes too, so that its own restores are noticed. */
  receiveVote(
    peer: number,
    life: number,
    vote: ChecksumVote,
    finding: PacketPart<'finding'> | undefined,
  ): void {
    const { frames, restores } = vote;
    const known = this.incarnations.get(peer);
    if (known?.life !== life || known.restores !== restores) {
      // The peer has been restored or has restarted, so its earlier votes are void.
      const record = this.currentRecordOf(peer);
      if (record?.life === life) {
        record.isRestored = true;
        record.finding = finding;
      }
      for (const frameVotes of this.votesByFrame.values()) frameVotes.delete(peer);
      this.incarnations.set(peer, { life, restores });
    }
    if (peer === this.id || this.isOutsideHistory(frames)) return;
    if (!this.votesByFrame.has(frames)) this.votesByFrame.set(frames, new Map());
    this.votesByFrame.get(frames)!.set(peer, vote);
    this.uncounted.add(frames);
  }

  countVotes(voters: readonly number[], host: number | undefined, nowMs: number): void {
    const { votesByFrame, uncounted, simulation } = this;
    this.records = this.records.filter(({ lastOutvotedMs }) => nowMs - lastOutvotedMs <= EXPIRY_MS);
    for (const frames of uncounted) {
      if (frames > simulation.latest.frames) continue;
      uncounted.delete(frames);
      const groups = this.groupsAt(frames);
      const winners = groups.length > 1 && this.winnersOf(groups, voters, host);
      if (!winners) continue;
      const witness = winners.includes(this.id) ? this.id : Math.min(...winners);
      for (const peer of groups.flat())
        if (!winners.includes(peer)) this.recordDesync(peer, frames, witness, nowMs);
    }
    for (const frames of votesByFrame.keys()) {
      if (!this.isOutsideHistory(frames)) break;
      votesByFrame.delete(frames);
    }
  }

  private isOutsideHistory(frames: number): boolean {
    return Math.abs(frames - this.simulation.latest.frames) > this.match.framesIn(HISTORY_MS.states);
  }

  private currentRecordOf(peer: number): DesyncRecord | undefined {
    const { life, restores } = this.incarnations.get(peer) ?? {};
    return this.records.find(
      (each) => each.peer === peer && each.life === life && each.restores === restores,
    );
  }

  /**
   * Groups the nodes by checksum, with this node's group first. A node that had other inputs is left out,
   * since the host is about to correct it.
   */
  private groupsAt(frames: number): number[][] {
    const own = this.simulation.stateAt(frames);
    if (!own) return [];
    const groups = new Map([[hexOf(own.checksum), [this.id]]]);
    for (const [peer, { chain, checksum }] of this.votesByFrame.get(frames) ?? []) {
      const hex = hexOf(checksum);
      if (chain === own.chain) groups.set(hex, [...(groups.get(hex) ?? []), peer]);
    }
    return [...groups.values()];
  }

  /** The group that has the right state, or undefined while missing votes could change the result. */
  private winnersOf(
    groups: number[][],
    voters: readonly number[],
    host: number | undefined,
  ): number[] | undefined {
    if (this.id === SERVER) return groups[0];
    const votes = (group: number[]): number => group.filter((peer) => voters.includes(peer)).length;
    const precedence = (group: number[]): number => (group.includes(host!) ? -1 : Math.min(...group));
    const [best] = [...groups].sort((a, b) => votes(b) - votes(a) || precedence(a) - precedence(b));
    const hasMajority = 2 * votes(best!) > voters.length;
    const haveAllVoted = votes(groups.flat()) === voters.length;
    return hasMajority || haveAllVoted ? best : undefined;
  }

  private recordDesync(peer: number, frames: number, witness: number, lastOutvotedMs: number): void {
    const unresolved = this.currentRecordOf(peer);
    if (unresolved) {
      unresolved.witness = witness;
      unresolved.lastOutvotedMs = lastOutvotedMs;
    } else {
      const incarnation = this.incarnations.get(peer)!;
      this.records.push({ peer, ...incarnation, frames, witness, lastOutvotedMs, isRestored: false });
    }
  }
}
