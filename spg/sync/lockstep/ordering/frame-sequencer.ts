import { standInInput } from '../../../game/layout.js';
import { Origin } from '../../../game/messages/frame.js';
import { MAX_PREDICTED_TICKS } from '../../../game/timeline.js';
import { encodeInputs, type PlayerInput } from '../input-codec.js';
import { SERVER } from '../match.js';
import type { PacketPart, SendParts } from '../packets.js';
import { InputJitterBuffer } from './input-jitter-buffer.js';
import type { NodeContext } from './ordering.js';

/**
 * Flow control: each peer grants this much beyond the frames that it has, and the host orders nothing that no
 * peer has granted.
 */
export const GRANT_MS = 1500;
/** A peer stops being a member when its last ack is this much older than the newest ack of any peer. */
const ABSENT_MS = 5000;
/** The most play that one packet carries. */
const BATCH_MS = 2000;

/**
 * The host's role for one term. It orders one frame in each period, from whatever inputs have arrived, and
 * sends it to all.
 */
export class FrameSequencer {
  /** The frame at which the term began. */
  private readonly start: number;
  private grant: number;
  private readonly buffers: InputJitterBuffer[];
  private readonly lastAckMs = new Map<number, number>();
  /** How many frames each node has. */
  private readonly have = new Map<number, number>();

  constructor(
    private readonly context: NodeContext,
    readonly term: number,
    members: readonly number[],
    nowMs: number,
  ) {
    const { match, simulation, id } = context;
    this.start = simulation.confirmed;
    this.grant = this.start + match.framesIn(GRANT_MS);
    this.buffers = match.peers.map(() => new InputJitterBuffer(match));
    for (const member of members) if (member !== id) this.lastAckMs.set(member, nowMs);
  }

  /** Nobody is dropped while all are silent, since it may be the host that is cut off. */
  get members(): number[] {
    const { match, id } = this.context;
    const latestMs = Math.max(...match.peers.map((peer) => this.lastAckMs.get(peer) ?? -Infinity));
    const isPresent = (peer: number): boolean =>
      latestMs - (this.lastAckMs.get(peer) ?? -Infinity) <= ABSENT_MS;
    return match.peers.filter((peer) => peer === id || isPresent(peer));
  }

  receiveAck(from: number, { term, have, grant, newest, inputs }: PacketPart<'ack'>, nowMs: number): void {
    const { match, simulation } = this.context;
    this.lastAckMs.set(from, nowMs);
    this.buffers[from]?.put(newest, inputs, match.periodAt(nowMs));
    if (term !== this.term) return;
    this.have.set(from, have);
    const maxGrant = simulation.confirmed + match.framesIn(GRANT_MS);
    if (from !== SERVER) this.grant = Math.max(this.grant, Math.min(grant, maxGrant));
  }

  update(send: SendParts, nowMs: number): void {
    const { match, simulation, id } = this.context;
    const { members } = this;
    const isAlone = members.every((member) => member === id);
    const maxFrames = Math.min(match.frames, match.dueFrame(nowMs) + 1, isAlone ? Infinity : this.grant);
    const period = match.periodAt(nowMs);
    if (simulation.confirmed < maxFrames) {
      this.orderNextFrame(period, nowMs);
    } else {
      // The match waits in this period, so the inputs that are due in it are discarded.
      for (const buffer of this.buffers) buffer.take(period);
    }

    this.sendFrames(send, members, nowMs);
  }

  /** Sends each node the frames that it has not acknowledged. An absent node gets only the header. */
  private sendFrames(send: SendParts, members: number[], nowMs: number): void {
    const { match, simulation, id } = this.context;
    const { term, start } = this;
    const { confirmed, oldest } = simulation;
    for (const node of match.nodes) {
      if (node === id) continue;
      const isListening = nowMs - (this.lastAckMs.get(node) ?? -Infinity) <= ABSENT_MS;
      const have = isListening ? (this.have.get(node) ?? start) : confirmed;
      const first = Math.max(oldest, Math.min(confirmed, have));
      const frames = simulation.framesFrom(first, match.framesIn(BATCH_MS));
      const chain = simulation.chainAt(first + frames.length)!;
      send(node, { order: { term, start, members, confirmed, oldest, first, frames, chain } });
    }
  }

  private orderNextFrame(period: number, nowMs: number): void {
    const { match, simulation, predictor, id, read } = this.context;
    simulation.playUpTo(Infinity);
    const firstTick = simulation.latest.state.tick + 1;

    const inputs = match.peers.map((player) =>
      player === id
        ? { origin: Origin.real, values: read!(match.dueFrame(nowMs)) }
        : this.inputOf(player, period, firstTick),
    );
    simulation.confirm(encodeInputs(inputs));
    simulation.playUpTo(Infinity);
    this.context.onIssued(simulation.confirmed, nowMs);
    const isMissing = (player: number): boolean =>
      player !== id && !this.buffers[player]!.has(period + 1) && this.mayStandIn(player);
    predictor?.observe(simulation.latest.state, match.peers.filter(isMissing));
  }

  /**
   * A player gets stand-ins only after a first real input, and only for a limited gap. Otherwise their input
   * is neutral.
   */
  private mayStandIn(player: number): boolean {
    const { ages } = this.context.simulation.latest.state.inputs;
    return this.buffers[player]!.last !== undefined && ages[player]! < MAX_PREDICTED_TICKS;
  }

  private inputOf(player: number, period: number, tick: number): PlayerInput {
    const buffer = this.buffers[player]!;
    const { values, lateOneShots } = buffer.take(period);
    const { origin, values: chosen } = values ? { origin: Origin.real, values } : this.standIn(player, tick);
    return { origin, values: chosen.map((value, at) => lateOneShots.get(at) ?? value) };
  }

  private standIn(player: number, tick: number): PlayerInput {
    const { specs } = this.context.match;
    if (!this.mayStandIn(player))
      return { origin: Origin.neutral, values: specs.map(({ neutral }) => neutral) };
    const predicted = this.context.predictor?.predict(player, tick);
    const values = predicted ?? this.buffers[player]!.last!;
    return {
      origin: predicted ? Origin.twinInput : Origin.repeated,
      values: specs.map((spec, at) => standInInput(spec, values[at]!)),
    };
  }
}
