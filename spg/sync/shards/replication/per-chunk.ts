import { Kind } from '../messages.js';
import type { Message } from '../wire.generated.js';
import { type Method, renewalTicks, type SimulatedNode } from './method.js';
import { NamedChunks } from './named-chunks.js';

/** Each reader keeps a request standing for each chunk's next version. An answer uses it up, and a quiet one is renewed. */
export class PerChunk implements Method {
  readonly subscriptions: string[];
  private readonly named: NamedChunks;
  /** Own chunks whose next version someone waits for. */
  private readonly awaited = new Set<number>();
  /** Replicas, and the tick at which each one's request is renewed. */
  private readonly renewals = new Map<number, number>();
  private readonly answered = new Set<number>();

  constructor(private readonly station: SimulatedNode) {
    this.named = new NamedChunks(station);
    this.subscriptions = this.named.subscriptions;
    for (const { chunks } of station.readTiles) for (const chunk of chunks) this.renewals.set(chunk, 0);
  }

  publish(_region: number, _version: number, changed: number[]): void {
    for (const chunk of changed) if (this.awaited.delete(chunk)) this.named.offer(chunk);
  }

  receive(message: Message, tick: number): void {
    const { named } = this;
    if (message.kind === Kind.chunks) {
      for (const chunk of message.chunks) if (this.renewals.has(chunk)) this.answered.add(chunk);
    } else if (named.answer(message, tick)) {
      for (const chunk of message.chunks) if (!named.isOffered(chunk)) this.awaited.add(chunk);
    }
  }

  flush(tick: number): void {
    const { named, renewals, answered } = this;
    named.flush(tick);
    const expired: number[] = [];
    for (const [chunk, dueTick] of renewals) if (dueTick <= tick && !answered.has(chunk)) expired.push(chunk);
    named.ask([...answered], Kind.request);
    named.ask(expired, Kind.repeat);
    for (const chunk of [...answered, ...expired]) renewals.set(chunk, tick + renewalTicks(this.station));
    answered.clear();
  }
}
