import { Kind } from '../messages.js';
import type { Message } from '../wire.generated.js';
import { ChunkRequests } from './chunk-requests.js';
import { renewalTicks, type ReplicationContext, type ReplicationMethod } from './method.js';

/**
 * Each reader keeps a request pending for the next version of each chunk, as in long polling. An answer uses
 * the request up, and one that gets no answer is renewed.
 */
export class PerChunk implements ReplicationMethod {
  readonly subscriptions: string[];
  private readonly requests: ChunkRequests;
  /** The own chunks whose next version some reader waits for. */
  private readonly awaited = new Set<number>();
  /** For each replica, the tick at which its request is renewed. */
  private readonly renewals = new Map<number, number>();
  private readonly answered = new Set<number>();

  constructor(private readonly context: ReplicationContext) {
    this.requests = new ChunkRequests(context);
    this.subscriptions = this.requests.subscriptions;
    for (const { chunks } of context.readTiles) for (const chunk of chunks) this.renewals.set(chunk, 0);
  }

  publish(_region: number, _version: number, changed: number[]): void {
    for (const chunk of changed) if (this.awaited.delete(chunk)) this.requests.queue(chunk);
  }

  receive(message: Message, tick: number): void {
    const { requests } = this;
    if (message.kind === Kind.chunks) {
      for (const chunk of message.chunks) if (this.renewals.has(chunk)) this.answered.add(chunk);
    } else if (requests.answer(message, tick)) {
      for (const chunk of message.chunks) if (!requests.isQueued(chunk)) this.awaited.add(chunk);
    }
  }

  flush(tick: number): void {
    const { requests, renewals, answered } = this;
    requests.flush(tick);
    const expired: number[] = [];
    for (const [chunk, dueTick] of renewals) if (dueTick <= tick && !answered.has(chunk)) expired.push(chunk);
    requests.request([...answered], Kind.request);
    requests.request(expired, Kind.repeat);
    for (const chunk of [...answered, ...expired]) renewals.set(chunk, tick + renewalTicks(this.context));
    answered.clear();
  }
}
