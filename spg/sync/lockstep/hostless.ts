import { PacketError } from '../../server/packets/bytes.js';
import { decodeInputs, encodeOwnInput, joinInputs } from './inputs.js';
import { ALL } from './match.js';
import type { Core, Ordering } from './ordering.js';
import type { Packet, Part, Post } from './packets.js';
import { type SavedTape, SequenceBuffer } from './sequence-buffer.js';

export type SavedHostless = SavedTape<Uint8Array>[];
type Run = Part<'share'>['runs'][number];

/** How far a peer's input may get ahead of the confirmed frames. Then it waits, and soon all do. */
const LEAD_MS = 1000;
/** A peer that lacks older inputs than these takes a snapshot. */
const KEPT_MS = 5000;
const RUN_MS = 2000;

interface Other {
  life: number;
  have: number[];
  isResuming: boolean;
  /** It knows that we have started again, and so takes nothing more from our earlier life. */
  knowsOurLife: boolean;
}

/**
 * Every peer sends its inputs to all, and a frame is confirmed when all of its inputs are there.
 *
 * A peer that starts again may have forgotten inputs that only some have got, and must not give those frames another
 * one. So while it resumes, all pass on what they have of its inputs, and it gives no new one until all have the same.
 */
export class Hostless implements Ordering<SavedHostless> {
  readonly host = undefined;
  readonly term = 0;
  readonly members: readonly number[];
  private readonly tapes: SequenceBuffer<Uint8Array>[];
  private readonly others = new Map<number, Other>();
  /** From then on the others wait for this peer, so it never needs anyone's snapshot to catch up. */
  private hasGivenInput = false;

  constructor(
    private readonly core: Core,
    private isResuming: boolean,
    saved?: SavedHostless,
  ) {
    const { match } = core;
    this.members = match.peers;
    this.tapes = match.peers.map((player) => new SequenceBuffer(match.framesIn(KEPT_MS), saved?.[player]));
  }

  save(): SavedHostless {
    return this.tapes.map((tape) => tape.read(0));
  }

  receive({ from, life, parts: { share } }: Packet, nowMs: number): void {
    if (!share) return;
    const { match, id, snapshots } = this.core;
    const { have, isResuming, runs } = share;
    if (have.length !== this.tapes.length) throw new PacketError('it is for another number of players');
    this.skipToSnapshot();
    const knowsOurLife = runs.some((run) => run.player === id && run.life === this.core.life);
    this.others.set(from, { life, have, isResuming, knowsOurLife });
    for (const { player, first, inputs } of runs) {
      const tape = this.tapes[player];
      const isResumer = player === id ? this.isResuming : this.others.get(player)?.isResuming;
      if (!tape || !(player === from || isResumer)) continue;
      if (first > tape.end) {
        if (player === from && !this.hasGivenInput) snapshots.want(from, 'behind', nowMs);
        continue;
      }
      for (const input of inputs.slice(tape.end - first, this.limit() - first)) {
        decodeInputs(input, match.specs, 1);
        tape.push(input.slice());
      }
    }
  }

  update(post: Post, nowMs: number): void {
    const { id, life, simulation } = this.core;
    this.skipToSnapshot();
    this.isResuming &&= !this.hasResumed();
    if (!this.isResuming) this.giveInput(nowMs);
    for (let frame = simulation.confirmed; this.tapes.every(({ end }) => end > frame); frame++)
      simulation.confirm(joinInputs(this.tapes.map((tape) => tape.at(frame)!)));
    const runs = [this.runOf(id, life)];
    for (const [player, other] of this.others)
      if (other.isResuming) runs.push(this.runOf(player, other.life));
    post(ALL, { share: { have: this.tapes.map(({ end }) => end), isResuming: this.isResuming, runs } });
  }

  /** No honest peer is further ahead, and a tape must never lose an input that is not confirmed. */
  private limit(): number {
    const { match, simulation } = this.core;
    return Math.min(match.frames, simulation.confirmed + match.framesIn(KEPT_MS));
  }

  private skipToSnapshot(): void {
    const { confirmed } = this.core.simulation;
    for (const tape of this.tapes) if (tape.end < confirmed || tape.first > confirmed) tape.endAt(confirmed);
  }

  private hasResumed(): boolean {
    const { id } = this.core;
    const agreeing = [...this.others.values()].filter(
      ({ knowsOurLife, have }) => knowsOurLife && have[id] === this.tapes[id]!.end,
    );
    return agreeing.length === this.members.length - 1;
  }

  /** One a frame, and more if the others have gone ahead, since they wait for the slowest. */
  private giveInput(nowMs: number): void {
    const { match, simulation, id, read } = this.core;
    const own = this.tapes[id]!;
    const furthest = Math.max(...this.tapes.map(({ end }) => end));
    const most = Math.min(
      match.frames,
      match.dueFrame(nowMs) + 1,
      simulation.confirmed + match.framesIn(LEAD_MS),
    );
    for (const end = Math.min(most, own.end + (furthest > own.end ? 2 : 1)); own.end < end;) {
      own.push(encodeOwnInput(read!(own.end)));
      this.hasGivenInput = true;
      this.core.onIssued(own.end, nowMs);
    }
  }

  private runOf(player: number, life: number): Run {
    const { match, id } = this.core;
    const needed = this.members.map((peer) =>
      peer === id ? Infinity : (this.others.get(peer)?.have[player] ?? 0),
    );
    const { first, items } = this.tapes[player]!.read(Math.min(...needed), match.framesIn(RUN_MS));
    return { player, life, first, inputs: items };
  }
}
