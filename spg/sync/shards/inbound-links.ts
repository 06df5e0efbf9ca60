import type { LinkModel } from '../../../netcode/link-model.js';
import { createRandom, type Random } from '../../../netcode/random.js';
import type { LinkMaker } from '../../evaluation/bots/links.js';
import type { CutOff } from './schedule.js';
import type { Message } from './wire.generated.js';
import { tickAt, type WorldTiming } from './world.js';

export interface NetworkOptions {
  makeLink: LinkMaker;
  seed: number;
  /** The share of messages that is dropped independently, on top of what the link model loses. */
  loss: number;
  cutOffs: CutOff[];
}

/** Link numbers seed the randomness, so these start above the numbers of the players' links. */
const FIRST_LINK = 10_000;

/**
 * The simulated links into one server. Loss is applied at the receiver, so one publication can reach some
 * servers and miss others.
 */
export class InboundLinks {
  private readonly links: { model: LinkModel; random: Random }[];
  private waiting: { tick: number; message: Message }[] = [];

  constructor(
    private readonly server: number,
    servers: number,
    private readonly timing: WorldTiming,
    private readonly options: NetworkOptions,
  ) {
    this.links = Array.from({ length: servers }, (_, from) => {
      const link = FIRST_LINK + from * servers + server;
      return {
        model: options.makeLink(link, { draws: 0, isDown: false }),
        random: createRandom(options.seed, link),
      };
    });
  }

  get slowestDelayMs(): number {
    return Math.max(...this.links.map(({ model }) => model.typicalDelayMs));
  }

  get nextTick(): number {
    return this.waiting.reduce((first, { tick }) => Math.min(first, tick), Infinity);
  }

  /** Queues a message. Returns the tick at which it arrives, or undefined if it is lost. */
  admit(message: Message, nowMs: number): number | undefined {
    const { model, random } = this.links[message.from]!;
    const delayMs = model.delayMs(nowMs);
    if (random() < this.options.loss || delayMs === undefined || this.isCut(message.from, nowMs))
      return undefined;
    const tick = tickAt(this.timing, nowMs + delayMs) + 1;
    this.waiting.push({ tick, message });
    return tick;
  }

  /**
   * Removes the messages that are due. They are sorted by sender, since the bus's order between senders
   * differs from run to run.
   */
  take(upToTick: number): Message[] {
    const due = this.waiting.filter(({ tick }) => tick <= upToTick);
    this.waiting = this.waiting.filter(({ tick }) => tick > upToTick);
    return due.map(({ message }) => message).sort((a, b) => a.from - b.from);
  }

  private isCut(from: number, nowMs: number): boolean {
    const tick = tickAt(this.timing, nowMs);
    return this.options.cutOffs.some(
      ({ server, fromTick, toTick }) =>
        (server === from || server === this.server) && tick >= fromTick && tick < toTick,
    );
  }
}
