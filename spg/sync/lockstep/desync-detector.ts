import { hexOf } from './checksum.js';
import { type Match, SERVER } from './match.js';
import type { Part, Vote } from './packets.js';
import { KEPT_MS, type Simulation } from './simulation.js';

/** A peer that has been outvoted. It has one such case at most for each `life` and count of `restores`. */
export interface Case {
  peer: number;
  life: number;
  restores: number;
  /** The count of frames at which the vote went against it. */
  frames: number;
  /** One that holds the agreed state. */
  witness: number;
  seenMs: number;
  isRestored: boolean;
  finding?: Part<'finding'>;
}

/** A case is set aside when its peer has not been outvoted for so long, as when it has left. */
const LAPSE_MS = 5000;

/**
 * Compares checksums, at a node that hears everyone's. The server's own settles the matter. Otherwise the most votes
 * do, and in a tie those on the side of the host, or with no host of the lowest peer.
 */
export class DesyncDetector {
  /** The open ones and the recent ones. */
  cases: Case[] = [];
  /** By frames, and then by peer. */
  private readonly ballots = new Map<number, Map<number, Vote>>();
  private readonly uncounted = new Set<number>();
  private readonly standings = new Map<number, { life: number; restores: number }>();

  constructor(
    private readonly match: Match,
    private readonly id: number,
    private readonly simulation: Simulation,
  ) {}

  get open(): Case[] {
    return this.cases.filter(({ peer }, at) => this.caseOf(peer) === this.cases[at]);
  }

  /** A node's own votes are heard too. */
  hear(peer: number, life: number, vote: Vote, finding: Part<'finding'> | undefined): void {
    const { frames, restores } = vote;
    const known = this.standings.get(peer);
    if (known?.life !== life || known.restores !== restores) {
      const closed = this.caseOf(peer);
      if (closed?.life === life) Object.assign(closed, { isRestored: true, finding });
      for (const ballot of this.ballots.values()) ballot.delete(peer);
      this.standings.set(peer, { life, restores });
    }
    if (peer === this.id || this.isOutOfReach(frames)) return;
    if (!this.ballots.has(frames)) this.ballots.set(frames, new Map());
    this.ballots.get(frames)!.set(peer, vote);
    this.uncounted.add(frames);
  }

  count(voters: readonly number[], host: number | undefined, nowMs: number): void {
    const { ballots, uncounted, simulation } = this;
    this.cases = this.cases.filter(({ seenMs }) => nowMs - seenMs <= LAPSE_MS);
    for (const frames of uncounted) {
      if (frames > simulation.latest.frames) continue;
      uncounted.delete(frames);
      const sides = this.sidesAt(frames);
      const winners = sides.length > 1 && this.winnersOf(sides, voters, host);
      if (!winners) continue;
      const witness = winners.includes(this.id) ? this.id : Math.min(...winners);
      for (const peer of sides.flat()) if (!winners.includes(peer)) this.charge(peer, frames, witness, nowMs);
    }
    for (const frames of ballots.keys()) {
      if (!this.isOutOfReach(frames)) break;
      ballots.delete(frames);
    }
  }

  private isOutOfReach(frames: number): boolean {
    return Math.abs(frames - this.simulation.latest.frames) > this.match.framesIn(KEPT_MS.marks);
  }

  private caseOf(peer: number): Case | undefined {
    const { life, restores } = this.standings.get(peer) ?? {};
    return this.cases.find((each) => each.peer === peer && each.life === life && each.restores === restores);
  }

  /** The nodes, by their checksum. One that had other inputs is about to hear so from the host, and is left out. */
  private sidesAt(frames: number): number[][] {
    const own = this.simulation.markAt(frames);
    if (!own) return [];
    const sides = new Map([[hexOf(own.checksum), [this.id]]]);
    for (const [peer, { chain, checksum }] of this.ballots.get(frames) ?? []) {
      const hex = hexOf(checksum);
      if (chain === own.chain) sides.set(hex, [...(sides.get(hex) ?? []), peer]);
    }
    return [...sides.values()];
  }

  /** Undefined while votes that are still out could change it. */
  private winnersOf(
    sides: number[][],
    voters: readonly number[],
    host: number | undefined,
  ): number[] | undefined {
    if (this.id === SERVER) return sides[0];
    const votes = (side: number[]): number => side.filter((peer) => voters.includes(peer)).length;
    const precedence = (side: number[]): number => (side.includes(host!) ? -1 : Math.min(...side));
    const [best] = [...sides].sort((a, b) => votes(b) - votes(a) || precedence(a) - precedence(b));
    return 2 * votes(best!) > voters.length || votes(sides.flat()) === voters.length ? best : undefined;
  }

  private charge(peer: number, frames: number, witness: number, seenMs: number): void {
    const open = this.caseOf(peer);
    if (open) Object.assign(open, { witness, seenMs });
    else this.cases.push({ peer, ...this.standings.get(peer)!, frames, witness, seenMs, isRestored: false });
  }
}
