import type { PacketPart } from '../packets.js';

type Candidacy = PacketPart<'seeking'>;

/**
 * How long a peer counts as seeking after its last packet. It is shorter than the wait, so a peer that has
 * found its host again drops out before the wait ends.
 */
const FRESH_MS = 400;
/**
 * How long a quorum must last before the best candidate takes over, and how much longer each next one waits.
 */
const WAIT_MS = { best: 600, eachRank: 1500, alone: 10_000 };

/**
 * Host migration. Peers that have lost their host broadcast their term and how many frames they have. Once a
 * majority of the members do so, the most up-to-date peer takes over. If it fails to, the next one does a
 * little later.
 */
export class Election {
  private readonly seekers = new Map<number, Candidacy & { receivedMs: number }>();
  private quorumSinceMs = Infinity;

  constructor(private readonly id: number) {}

  receive(from: number, candidacy: Candidacy, nowMs: number): void {
    this.seekers.set(from, { ...candidacy, receivedMs: nowMs });
  }

  cancel(): void {
    this.quorumSinceMs = Infinity;
  }

  /** Returns the new term and its members once this peer has won, and otherwise undefined. */
  decide(
    own: Candidacy,
    { host, members }: { host: number; members: readonly number[] },
    nowMs: number,
  ): { term: number; members: number[] } | undefined {
    const { id } = this;
    const others = [...this.seekers].filter(([, { receivedMs }]) => nowMs - receivedMs <= FRESH_MS);
    const seekers = [id, ...others.map(([peer]) => peer)];
    const voters = members.filter((member) => member !== host);
    const votes = voters.filter((voter) => seekers.includes(voter)).length;
    const hasQuorum = voters.length === 0 || 2 * votes > voters.length;
    if (!hasQuorum) {
      this.cancel();
      return undefined;
    }
    this.quorumSinceMs = Math.min(this.quorumSinceMs, nowMs);
    const outranksUs = ([peer, { term, have, canHost }]: [number, Candidacy]): boolean => {
      if (!canHost) return false;
      if (term !== own.term) return term > own.term;
      return have !== own.have ? have > own.have : peer < id;
    };
    const rank = others.filter(outranksUs).length;
    // A peer that is left alone cannot tell whether the other has died or is cut off, so it waits much
    // longer.
    const isAlone = others.length === 0 && members.some((member) => member !== id);
    const waitMs = isAlone ? WAIT_MS.alone : WAIT_MS.best + rank * WAIT_MS.eachRank;
    if (nowMs - this.quorumSinceMs < waitMs) return undefined;
    this.cancel();
    return { term: 1 + Math.max(own.term, ...others.map(([, { term }]) => term)), members: seekers };
  }
}
