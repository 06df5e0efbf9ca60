import { PacketError } from '../../../server/packets/bytes.js';
import { decodeInputs, encodeOwnInput, joinInputs } from '../input-codec.js';
import { ALL } from '../match.js';
import type { LockstepPacket, PacketPart, SendParts } from '../packets.js';
import { SequenceBuffer, type SequenceSlice } from '../sequence-buffer.js';
import type { NodeContext, Ordering } from './ordering.js';

export type SavedHostless = SequenceSlice<Uint8Array>[];
type InputRun = PacketPart<'share'>['runs'][number];

/** How far a peer's input may run ahead of the confirmed frames. Then the peer waits, and soon all do. */
const MAX_LEAD_MS = 1000;
/** How much input each queue keeps. A peer that lacks older input adopts a snapshot. */
const QUEUE_MS = 5000;
const MAX_RUN_MS = 2000;

interface RemotePeer {
  life: number;
  /** How many inputs of each player it has. */
  have: number[];
  isResuming: boolean;
  /** It knows that this node has restarted, and so accepts nothing more from the earlier incarnation. */
  knowsOurLife: boolean;
}

/**
 * Classic peer-to-peer lockstep: every peer broadcasts its inputs, and a frame is confirmed when all of them
 * have arrived.
 *
 * A peer that restarts may have forgotten inputs that only some peers received, and must not issue different
 * ones for those frames. So while it resumes, the others relay what they have of its inputs, and it issues
 * nothing new until all of them have the same.
 */
export class HostlessOrdering implements Ordering<SavedHostless> {
  readonly host = undefined;
  readonly term = 0;
  readonly members: readonly number[];
  private readonly inputQueues: SequenceBuffer<Uint8Array>[];
  private readonly others = new Map<number, RemotePeer>();
  /**
   * Once it has issued input, the others wait for this peer, so it never again needs a snapshot to catch up.
   */
  private hasIssuedInput = false;
  private isResuming: boolean;

  constructor(
    private readonly context: NodeContext,
    saved?: SavedHostless,
  ) {
    const { match } = context;
    this.isResuming = context.isResumed;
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
      // A player's inputs are accepted only from that player, or from anyone while the player resumes.
      const isPlayerResuming = player === id ? this.isResuming : this.others.get(player)?.isResuming;
      if (!queue || !(player === from || isPlayerResuming)) continue;
      if (first > queue.end) {
        if (player === from && !this.hasIssuedInput) snapshots.requestFrom(from, 'behind', nowMs);
        continue;
      }
      for (const input of inputs.slice(queue.end - first, this.inputLimit() - first)) {
        // Decoding throws on a malformed input, before it can enter the queue.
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

  /**
   * The frame up to which inputs are accepted. No honest peer is further ahead, and a full queue would drop
   * unconfirmed inputs.
   */
  private inputLimit(): number {
    const { match, simulation } = this.context;
    return Math.min(match.frames, simulation.confirmed + match.framesIn(QUEUE_MS));
  }

  /** Realigns the queues with the simulation after it has adopted a snapshot. */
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

  /**
   * Issues one input in each period, or two if other peers are ahead, since they all wait for the slowest.
   */
  private issueInput(nowMs: number): void {
    const { match, simulation, id, read } = this.context;
    const own = this.inputQueues[id]!;
    const furthest = Math.max(...this.inputQueues.map(({ end }) => end));
    const maxFrames = Math.min(
      match.frames,
      match.dueFrame(nowMs) + 1,
      simulation.confirmed + match.framesIn(MAX_LEAD_MS),
    );
    const count = furthest > own.end ? 2 : 1;
    const end = Math.min(maxFrames, own.end + count);
    while (own.end < end) {
      own.push(encodeOwnInput(read!(own.end)));
      this.hasIssuedInput = true;
      this.context.onIssued(own.end, nowMs);
    }
  }

  /** A player's inputs, starting at the first that some other peer lacks. */
  private runOf(player: number, life: number): InputRun {
    const { match, id } = this.context;
    const needed = this.members.map((peer) =>
      peer === id ? Infinity : (this.others.get(peer)?.have[player] ?? 0),
    );
    const { first, items } = this.inputQueues[player]!.read(Math.min(...needed), match.framesIn(MAX_RUN_MS));
    return { player, life, first, inputs: items };
  }
}
