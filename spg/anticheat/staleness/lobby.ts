import type { SignalScore } from '../detector.js';
import type { Side, Signal } from '../signals/signal.js';

/** A player departs from the model at the first z-score, which one honest player in forty has, and leans at the second. */
const Z = { departs: 2, leans: 1 };
/** A player's vote has its full weight after this much evidence, so that one who has hardly moved decides nothing. */
const FULL_VOTE_WEIGHT = 10;
/** Only this many players vote: those who were assessed last. */
const MAX_VOTERS = 64;
/** From this score on, a player votes with their highest. A patch to a match's opening then counts at its end too. */
const HELD_SCORE = 0.75;
/** The votes are counted again once this share of them may have changed. */
const RECOUNT_SHARE = 0.25;

/** How the players of one match stand on one side of one signal. */
export interface Tally {
  signal: Signal;
  side: Side;
  /** The weight of all votes, of those that depart to this side, and of those that at least lean to it. */
  weight: number;
  departing: number;
  leaning: number;
  /** How many players depart. */
  players: number;
}

export function keyOf({ signal, side }: Pick<Tally, 'signal' | 'side'>): string {
  return `${side} ${signal.name}`;
}

/** The scores of a match's players, which say whether the model fits that match. */
export class Lobby {
  private readonly scores = new Map<object, SignalScore[]>();
  private cached: Map<string, Tally> | undefined;
  private updatesSinceCount = 0;

  /** `voter` stands for one player's evidence, and not their id, which someone else may get. Returns whether to recount. */
  update(voter: object, scores: SignalScore[]): boolean {
    const earlier = this.scores.get(voter);
    const votes = scores.map((latest, at) => {
      const held = earlier?.[at];
      return held && held.score >= HELD_SCORE && held.score > latest.score ? held : latest;
    });
    this.scores.delete(voter);
    this.scores.set(voter, votes);
    if (this.scores.size > MAX_VOTERS) this.scores.delete(this.scores.keys().next().value!);
    if (++this.updatesSinceCount < RECOUNT_SHARE * this.scores.size) return false;
    this.updatesSinceCount = 0;
    this.cached = undefined;
    return true;
  }

  /** Withdraws a vote. Returns whether there was one. */
  remove(voter: object): boolean {
    if (!this.scores.delete(voter)) return false;
    this.cached = undefined;
    return true;
  }

  /** A tally for each side on which a signal can raise a flag, by `keyOf`. */
  get tallies(): Map<string, Tally> {
    return (this.cached ??= this.count());
  }

  private count(): Map<string, Tally> {
    const voters = [...this.scores.values()];
    // One detector scored every player, so they all have the same signals in the same order.
    const tallies = (voters[0] ?? []).flatMap(({ signal, baseline }, at) => {
      const sides = signal.isAdvisory ? [] : (Object.keys(baseline.limits) as Side[]);
      return sides.map((side) =>
        tallyOf(
          signal,
          side,
          voters.map((scores) => scores[at]!),
        ),
      );
    });
    return new Map(tallies.map((tally) => [keyOf(tally), tally]));
  }
}

function tallyOf(signal: Signal, side: Side, votes: SignalScore[]): Tally {
  const tally = { signal, side, weight: 0, departing: 0, leaning: 0, players: 0 };
  for (const vote of votes) {
    const weight = Math.min(1, vote.weight / FULL_VOTE_WEIGHT);
    const z = side === 'high' ? vote.z : -vote.z;
    tally.weight += weight;
    if (z >= Z.leans) tally.leaning += weight;
    if (z < Z.departs) continue;
    tally.departing += weight;
    tally.players++;
  }
  return tally;
}
