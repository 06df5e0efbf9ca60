import { standInInput } from '../../game/layout.js';
import { Origin } from '../../game/messages/frame.js';
import { MAX_PREDICTED_TICKS } from '../../game/timeline.js';
import { InputFeed } from './input-feed.js';
import { encodeInputs, type Input } from './inputs.js';
import { SERVER } from './match.js';
import type { Core } from './ordering.js';
import type { Part, Post } from './packets.js';

/** A peer acknowledges so far past the frames that it has, and the host orders none that nobody has acknowledged. */
export const GRANT_MS = 1500;
/** A peer is no member any more when the others have been heard so much later. */
const ABSENT_MS = 5000;
/** Of frames in one packet. */
const BATCH_MS = 2000;

/** One term of a node that orders the frames: one in each period, with whatever inputs have come. */
export class Host {
  private readonly start: number;
  private grant: number;
  private readonly feeds: InputFeed[];
  private readonly heardMs = new Map<number, number>();
  /** How many frames each node has. */
  private readonly have = new Map<number, number>();

  constructor(
    private readonly core: Core,
    readonly term: number,
    members: readonly number[],
    nowMs: number,
  ) {
    const { match, simulation, id } = core;
    this.start = simulation.confirmed;
    this.grant = this.start + match.framesIn(GRANT_MS);
    this.feeds = match.peers.map(() => new InputFeed(match));
    for (const member of members) if (member !== id) this.heardMs.set(member, nowMs);
  }

  /** Nobody is dropped while all are silent, since it may be the host that is cut off. */
  get members(): number[] {
    const { match, id } = this.core;
    const latestMs = Math.max(...match.peers.map((peer) => this.heardMs.get(peer) ?? -Infinity));
    const isPresent = (peer: number): boolean =>
      latestMs - (this.heardMs.get(peer) ?? -Infinity) <= ABSENT_MS;
    return match.peers.filter((peer) => peer === id || isPresent(peer));
  }

  hear(from: number, { term, have, grant, newest, inputs }: Part<'ack'>, nowMs: number): void {
    const { match, simulation } = this.core;
    this.heardMs.set(from, nowMs);
    this.feeds[from]?.put(newest, inputs, Math.round(nowMs / match.frameMs));
    if (term !== this.term) return;
    this.have.set(from, have);
    const most = simulation.confirmed + match.framesIn(GRANT_MS);
    if (from !== SERVER) this.grant = Math.max(this.grant, Math.min(grant, most));
  }

  update(post: Post, nowMs: number): void {
    const { match, simulation, id } = this.core;
    const { members, term, start } = this;
    const isAlone = members.every((member) => member === id);
    const most = Math.min(match.frames, match.dueFrame(nowMs) + 1, isAlone ? Infinity : this.grant);
    const now = Math.round(nowMs / match.frameMs);
    if (simulation.confirmed < most) this.order(now, nowMs);
    else for (const feed of this.feeds) feed.take(now);

    const { confirmed, oldest } = simulation;
    for (const node of match.nodes) {
      if (node === id) continue;
      const isListening = nowMs - (this.heardMs.get(node) ?? -Infinity) <= ABSENT_MS;
      const have = isListening ? (this.have.get(node) ?? start) : confirmed;
      const first = Math.max(oldest, Math.min(confirmed, have));
      const frames = simulation.framesFrom(first, match.framesIn(BATCH_MS));
      const chain = simulation.chainAt(first + frames.length)!;
      post(node, { order: { term, start, members, confirmed, oldest, first, frames, chain } });
    }
  }

  private order(now: number, nowMs: number): void {
    const { match, simulation, filler, id, read } = this.core;
    simulation.playUpTo(Infinity);
    const firstTick = simulation.latest.state.tick + 1;

    const inputs = match.peers.map((player) =>
      player === id
        ? { origin: Origin.real, values: read!(match.dueFrame(nowMs)) }
        : this.inputOf(player, now, firstTick),
    );
    simulation.confirm(encodeInputs(inputs));
    simulation.playUpTo(Infinity);
    this.core.onIssued(simulation.confirmed, nowMs);
    const isMissing = (player: number): boolean =>
      player !== id && !this.feeds[player]!.has(now + 1) && this.mayStandIn(player);
    filler?.observe(simulation.latest.state, match.peers.filter(isMissing));
  }

  private mayStandIn(player: number): boolean {
    const { ages } = this.core.simulation.latest.state.inputs;
    return this.feeds[player]!.last !== undefined && ages[player]! < MAX_PREDICTED_TICKS;
  }

  private inputOf(player: number, now: number, tick: number): Input {
    const feed = this.feeds[player]!;
    const { values, owed } = feed.take(now);
    const { origin, values: chosen } = values ? { origin: Origin.real, values } : this.standIn(player, tick);
    return { origin, values: chosen.map((value, at) => owed.get(at) ?? value) };
  }

  private standIn(player: number, tick: number): Input {
    const { specs } = this.core.match;
    if (!this.mayStandIn(player))
      return { origin: Origin.neutral, values: specs.map(({ neutral }) => neutral) };
    const guess = this.core.filler?.guess(player, tick);
    const values = guess ?? this.feeds[player]!.last!;
    return {
      origin: guess ? Origin.twinInput : Origin.repeated,
      values: specs.map((spec, at) => standInInput(spec, values[at]!)),
    };
  }
}
