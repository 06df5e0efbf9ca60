import { Key, Kind } from '../messages.js';
import type { Message } from '../wire.generated.js';
import {
  type Method,
  regionsOf,
  renewalTicks,
  sendChunks,
  type SimulatedNode,
  versionsOf,
} from './method.js';

/** What an owner knows of one reader. */
interface Reader {
  server: number;
  /** By region. A higher one has forgotten what it was sent. */
  generations: Map<number, number>;
  /** The chunks that it has yet to confirm, and the tick at which each is to be sent next. */
  owed: Map<number, number>;
}

/** So that one lost receipt does not cost a chunk. */
const RECEIPT_REPEATS = 2;

/** The owner sends each change to each other server, and again until a receipt comes. */
export class Unicast implements Method {
  readonly subscriptions = [];
  private readonly readers: Reader[];
  /** By region: the chunks that have come, with how many receipts are still to name each. */
  private readonly receipts: Map<number, { chunks: Map<number, number>; sentTick: number }>;

  constructor(private readonly station: SimulatedNode) {
    const others = [...Array(station.servers).keys()].filter((server) => server !== station.server);
    this.readers = others.map((server) => ({ server, generations: new Map(), owed: new Map() }));
    for (const reader of this.readers) for (const region of station.ownRegions) this.oweAll(reader, region);
    this.receipts = new Map(
      regionsOf(station.readTiles).map((region) => [region, { chunks: new Map(), sentTick: -Infinity }]),
    );
  }

  publish(_region: number, _version: number, changed: number[], tick: number): void {
    for (const { owed } of this.readers) for (const chunk of changed) owed.set(chunk, tick);
  }

  receive({ kind, from, region, upTo: generation, chunks, versions }: Message): void {
    if (kind === Kind.chunks)
      for (const chunk of chunks) this.receipts.get(region)?.chunks.set(chunk, RECEIPT_REPEATS);
    const reader = this.readers.find(({ server }) => server === from);
    if (kind !== Kind.receipt || !reader || !this.station.ownRegions.has(region)) return;
    const known = reader.generations.get(region) ?? 0;
    if (generation < known) return;
    if (generation > known) this.oweAll(reader, region);
    reader.generations.set(region, generation);
    chunks.forEach((chunk, at) => {
      if (versions[at]! >= this.station.store.versions[chunk]!) reader.owed.delete(chunk);
    });
  }

  flush(tick: number): void {
    const { station } = this;
    for (const { server, owed } of this.readers) {
      const due: number[] = [];
      for (const [chunk, dueTick] of owed) if (dueTick <= tick) due.push(chunk);
      for (const chunk of due)
        owed.set(chunk, tick + station.retryTicks + RECEIPT_REPEATS * station.snapshotTicks);
      sendChunks(station, due, () => Key.inbox(server));
    }
    for (const [region, receipt] of this.receipts) {
      const waitTicks = receipt.chunks.size > 0 ? station.snapshotTicks : renewalTicks(station);
      if (tick < receipt.sentTick + waitTicks) continue;
      receipt.sentTick = tick;
      const named = versionsOf(station, [...receipt.chunks.keys()]);
      station.send(Key.region(region), { kind: Kind.receipt, region, upTo: station.generation, ...named });
      for (const [chunk, left] of receipt.chunks) {
        if (left > 1) receipt.chunks.set(chunk, left - 1);
        else receipt.chunks.delete(chunk);
      }
    }
  }

  private oweAll({ owed }: Reader, region: number): void {
    const { atlas, store } = this.station;
    for (const chunk of atlas.regions[region]!) if (store.versions[chunk]! > 0) owed.set(chunk, 0);
  }
}
