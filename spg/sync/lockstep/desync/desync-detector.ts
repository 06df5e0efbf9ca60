import { type LockstepMatch, SERVER } from '../match.js';
import type { ChecksumVote, PacketPart } from '../packets.js';
import { HISTORY_MS, type LockstepSimulation } from '../simulation.js';
import { hexOf } from './checksum.js';

/** A peer that has been outvoted. It has one such case at most for each `life` and count of `restores`. */
export interface DesyncRecord {
  peer: number;
  life: number;
  restores: number;
  /** The count of frames at which the vote went against it. */
  frames: number;
  /** One that holds the agreed state. */
  witness: number;
  lastOutvotedMs: number;
  isRestored: boolean;
  finding?: PacketPart<'finding'>;
}

/** A case is set aside when its peer has not been outvoted for so long, as when it has left. */
const EXPIRY_MS = 5000;

/**
 * Compares checksums, at a node that hears everyone's. The server's own settles the matter. Otherwise the most votes
 * do, and in a tie those on the side of the host, or with no host of the lowest peer.
 */
export class DesyncDetector {
  /** The open ones and the recent ones. */
  records: DesyncRecord[] = [];
  /** By frames, and then by peer. */
  private readonly votesByFrame = new Map<number, Map<number, ChecksumVote>>();
  private readonly uncounted = new Set<number>();
  private readonly incarnations = new Map<number, { life: number; restores: number }>();

  constructor(
    private readonly match: LockstepMatch,
    private readonly id: number,
    private readonly simulation: LockstepSimulation,
  ) {}

  get unresolved(): DesyncRecord[] {
    return this.records.filter(({ peer }, at) => this.currentRecordOf(peer) === this.records[at]);
  }

  /** A node's own votes are heard too. */
  receiveVote(
    peer: number,
    life: number,
    vote: ChecksumVote,
    finding: PacketPart<'finding'> | undefined,
  ): void {
    const { frames, restores } = vote;
    const known = this.incarnations.get(peer);
    if (known?.life !== life || known.restores !== restores) {
      const closed = this.currentRecordOf(peer);
      if (closed?.life === life) Object.assign(closed, { isRestored: true, finding });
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
    return Math.abs(frames - this.simulation.latest.frames) > this.match.framesIn(HISTORY_MS.marks);
  }

  private currentRecordOf(peer: number): DesyncRecord | undefined {
    const { life, restores } = this.incarnations.get(peer) ?? {};
    return this.records.find(
      (each) => each.peer === peer && each.life === life && each.restores === restores,
    );
  }

  /** The nodes, by their checksum. One that had other inputs is about to hear so from the host, and is left out. */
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

  /** Undefined while votes that are still out could change it. */
  private winnersOf(
    groups: number[][],
    voters: readonly number[],
    host: number | undefined,
  ): number[] | undefined {
    if (this.id === SERVER) return groups[0];
    const votes = (group: number[]): number => group.filter((peer) => voters.includes(peer)).length;
    const precedence = (group: number[]): number => (group.includes(host!) ? -1 : Math.min(...group));
    const [best] = [...groups].sort((a, b) => votes(b) - votes(a) || precedence(a) - precedence(b));
    return 2 * votes(best!) > voters.length || votes(groups.flat()) === voters.length ? best : undefined;
  }

  private recordDesync(peer: number, frames: number, witness: number, lastOutvotedMs: number): void {
    const unresolved = this.currentRecordOf(peer);
    if (unresolved) Object.assign(unresolved, { witness, lastOutvotedMs });
    else
      this.records.push({
        peer,
        ...this.incarnations.get(peer)!,
        frames,
        witness,
        lastOutvotedMs,
        isRestored: false,
      });
  }
}
