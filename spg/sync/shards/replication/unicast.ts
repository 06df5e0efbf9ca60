import { Key, Kind } from '../messages.js';
import type { Message } from '../wire.generated.js';
import {
  regionsOf,
  renewalTicks,
  type ReplicationContext,
  type ReplicationMethod,
  sendChunks,
  versionsOf,
} from './method.js';

/** What an owner knows of one reader. */
interface Reader {
  server: number;
  /** The reader's last generation for each region. A higher one means that it has lost what it was sent. */
  generations: Map<number, number>;
  /** The chunks that it has not acknowledged, and the tick at which each is sent next. */
  unacked: Map<number, number>;
}

/** Each chunk is acknowledged this many times, so that one lost ack causes no resend. */
const ACK_REPEATS = 2;

/** The owner sends each change to every other server, and resends it until it is acknowledged. */
export class Unicast implements ReplicationMethod {
  readonly subscriptions = [];
  private readonly readers: Reader[];
  /** For each region that is read: the chunks received, each with how many more acks must list it. */
  private readonly acks: Map<number, { chunks: Map<number, number>; sentTick: number }>;

  constructor(private readonly context: ReplicationContext) {
    const others = [...Array(context.servers).keys()].filter((server) => server !== context.server);
    this.readers = others.map((server) => ({ server, generations: new Map(), unacked: new Map() }));
    for (const reader of this.readers)
      for (const region of context.ownRegions) this.resendRegion(reader, region);
    this.acks = new Map(
      regionsOf(context.readTiles).map((region) => [region, { chunks: new Map(), sentTick: -Infinity }]),
    );
  }

  publish(_region: number, _version: number, changed: number[], tick: number): void {
    for (const { unacked } of this.readers) for (const chunk of changed) unacked.set(chunk, tick);
  }

  receive({ kind, from, region, upTo: generation, chunks, versions }: Message): void {
    if (kind === Kind.chunks)
      for (const chunk of chunks) this.acks.get(region)?.chunks.set(chunk, ACK_REPEATS);
    const reader = this.readers.find(({ server }) => server === from);
    if (kind !== Kind.ack || !reader || !this.context.ownRegions.has(region)) return;
    const known = reader.generations.get(region) ?? 0;
    if (generation < known) return;
    if (generation > known) this.resendRegion(reader, region);
    reader.generations.set(region, generation);
    chunks.forEach((chunk, at) => {
      if (versions[at]! >= this.context.store.versions[chunk]!) reader.unacked.delete(chunk);
    });
  }

  flush(tick: number): void {
    const { context } = this;
    for (const { server, unacked } of this.readers) {
      const due: number[] = [];
      for (const [chunk, dueTick] of unacked) if (dueTick <= tick) due.push(chunk);
      for (const chunk of due)
        unacked.set(chunk, tick + context.retryTicks + ACK_REPEATS * context.snapshotTicks);
      sendChunks(context, due, () => Key.inbox(server));
    }
    for (const [region, ack] of this.acks) {
      const waitTicks = ack.chunks.size > 0 ? context.snapshotTicks : renewalTicks(context);
      if (tick < ack.sentTick + waitTicks) continue;
      ack.sentTick = tick;
      const acknowledged = versionsOf(context, [...ack.chunks.keys()]);
      context.send(Key.region(region), { kind: Kind.ack, region, upTo: context.generation, ...acknowledged });
      for (const [chunk, left] of ack.chunks) {
        if (left > 1) ack.chunks.set(chunk, left - 1);
        else ack.chunks.delete(chunk);
      }
    }
  }

  private resendRegion({ unacked }: Reader, region: number): void {
    const { chunkMap, store } = this.context;
    for (const chunk of chunkMap.regions[region]!) if (store.versions[chunk]! > 0) unacked.set(chunk, 0);
  }
}
