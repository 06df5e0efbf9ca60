import { PacketError } from '../../../server/packets/bytes.js';
import { decodeInputs, encodeOwnInput, joinInputs } from '../input-codec.js';
import { ALL } from '../match.js';
import type { LockstepPacket, PacketPart, SendParts } from '../packets.js';
import { SequenceBuffer, type SequenceSlice } from '../sequence-buffer.js';
import type { NodeContext, Ordering } from './ordering.js';

export type SavedHostless = SequenceSlice<Uint8Array>[];
type Run = PacketPart<'share'>['runs'][number];

/** How far a peer's input may get ahead of the confirmed frames. Then it waits, and soon all do. */
const LEAD_MS = 1000;
/** A peer that lacks older inputs than these takes a snapshot. */
const QUEUE_MS = 5000;
const RUN_MS = 2000;

interface RemotePeer {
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
export class HostlessOrdering implements Ordering<SavedHostless> {
  readonly host = undefined;
  readonly term = 0;
  readonly members: readonly number[];
  private readonly inputQueues: SequenceBuffer<Uint8Array>[];
  private readonly others = new Map<number, RemotePeer>();
  /** From then on the others wait for this peer, so it never needs anyone's snapshot to catch up. */
  private hasIssuedInput = false;

  constructor(
    private readonly context: NodeContext,
    private isResuming: boolean,
    saved?: SavedHostless,
  ) {
    const { match } = context;
    this.members = match.peers;
    this.inputQueues = match.peers.map(
      (player) => new SequenceBuffer(match.framesIn(QUEUE_MS), saved?.[player]),
    );
  }

  save(): SavedHostless {
    return this.inputQueues.map((queue) => queue.read(0));
  }

  receive({ from, life, parts: { share } }: LockstepPacket, nowMs: number): void {
    if (!share) return;
    const { match, id, snapshots } = this.context;
    const { have, isResuming, runs } = share;
    if (have.length !== this.inputQueues.length) throw new PacketError('it is for another number of players');
    this.skipToSnapshot();
    const knowsOurLife = runs.some((run) => run.player === id && run.life === this.context.life);
    this.others.set(from, { life, have, isResuming, knowsOurLife });
    for (const { player, first, inputs } of runs) {
      const queue = this.inputQueues[player];
      const isResumer = player === id ? this.isResuming : this.others.get(player)?.isResuming;
      if (!queue || !(player === from || isResumer)) continue;
      if (first > queue.end) {
        if (player === from && !this.hasIssuedInput) snapshots.requestFrom(from, 'behind', nowMs);
        continue;
      }
      for (const input of inputs.slice(queue.end - first, this.inputLimit() - first)) {
        decodeInputs(input, match.specs, 1);
        queue.push(input.slice());
      }
    }
  }

  update(send: SendParts, nowMs: number): void {
    const { id, life, simulation } = this.context;
    this.skipToSnapshot();
    this.isResuming &&= !this.hasResumed();
    if (!this.isResuming) this.issueInput(nowMs);
    for (let frame = simulation.confirmed; this.inputQueues.every(({ end }) => end > frame); frame++)
      simulation.confirm(joinInputs(this.inputQueues.map((queue) => queue.at(frame)!)));
    const runs = [this.runOf(id, life)];
    for (const [player, other] of this.others)
      if (other.isResuming) runs.push(this.runOf(player, other.life));
    send(ALL, { share: { have: this.inputQueues.map(({ end }) => end), isResuming: this.isResuming, runs } });
  }

  /** No honest peer is further ahead, and a tape must never lose an input that is not confirmed. */
  private inputLimit(): number {
    const { match, simulation } = this.context;
    return Math.min(match.frames, simulation.confirmed + match.framesIn(QUEUE_MS));
  }

  private skipToSnapshot(): void {
    const { confirmed } = this.context.simulation;
    for (const queue of this.inputQueues)
      if (queue.end < confirmed || queue.first > confirmed) queue.endAt(confirmed);
  }

  private hasResumed(): boolean {
    const { id } = this.context;
    const agreeing = [...this.others.values()].filter(
      ({ knowsOurLife, have }) => knowsOurLife && have[id] === this.inputQueues[id]!.end,
    );
    return agreeing.length === this.members.length - 1;
  }

  /** One a frame, and more if the others have gone ahead, since they wait for the slowest. */
  private issueInput(nowMs: number): void {
    const { match, simulation, id, read } = this.context;
    const own = this.inputQueues[id]!;
    const furthest = Math.max(...this.inputQueues.map(({ end }) => end));
    const most = Math.min(
      match.frames,
      match.dueFrame(nowMs) + 1,
      simulation.confirmed + match.framesIn(LEAD_MS),
    );
    for (const end = Math.min(most, own.end + (furthest > own.end ? 2 : 1)); own.end < end;) {
      own.push(encodeOwnInput(read!(own.end)));
      this.hasIssuedInput = true;
      this.context.onIssued(own.end, nowMs);
    }
  }

  private runOf(player: number, life: number): Run {
    const { match, id } = this.context;
    const needed = this.members.map((peer) =>
      peer === id ? Infinity : (this.others.get(peer)?.have[player] ?? 0),
    );
    const { first, items } = this.inputQueues[player]!.read(Math.min(...needed), match.framesIn(RUN_MS));
    return { player, life, first, inputs: items };
  }
}
