import type { PacketPart } from '../packets.js';

type Candidacy = PacketPart<'seeking'>;

/** Shorter than the wait, so that peers who have found their host again no longer count by its end. */
const FRESH_MS = 400;
const WAIT_MS = { best: 600, eachRank: 1500, alone: 10_000 };

/**
 * Peers that have lost their host tell everyone how far they got. When most of the members do so, the furthest takes
 * over. If it does not, the next one does, a little later.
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

  /** The term that this peer is to host and who is in it, once it has won. */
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
    if (voters.length > 0 && 2 * votes <= voters.length) return void this.cancel();
    this.quorumSinceMs = Math.min(this.quorumSinceMs, nowMs);
    const rivals = others.filter(([, { canHost }]) => canHost);
    const rank = rivals.filter(
      ([peer, { term, have }]) => (term - own.term || have - own.have || id - peer) > 0,
    ).length;
    // One of two cannot tell whether the other is dead or cut off.
    const isAlone = others.length === 0 && members.some((member) => member !== id);
    if (nowMs - this.quorumSinceMs < (isAlone ? WAIT_MS.alone : WAIT_MS.best + rank * WAIT_MS.eachRank))
      return undefined;
    this.cancel();
    return { term: 1 + Math.max(own.term, ...others.map(([, { term }]) => term)), members: seekers };
  }
}
