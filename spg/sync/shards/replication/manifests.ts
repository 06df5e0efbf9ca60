import { Key, Kind } from '../messages.js';
import type { Message } from '../wire.generated.js';
import { type Method, regionsOf, type SimulatedNode, versionsOf } from './method.js';
import { NamedChunks } from './named-chunks.js';

/**
 * The owner publishes a region's manifest at each snapshot, and readers fetch what is newer than their replica.
 * A manifest lists the chunks that changed after snapshot `since`, up to `upTo`. A whole one has `since` 0. A delta
 * starts where the last one ended, and a reader that finds a gap asks for the manifest since the last that it has.
 */
export class Manifests implements Method {
  readonly subscriptions: string[];
  private readonly named: NamedChunks;
  /** By own region, the snapshot of its last manifest. */
  private readonly announced = new Map<number, number>();
  /** By region read: up to which snapshot all is known, the newest heard of, and when to ask for the gap. */
  private readonly followed: Map<number, { upTo: number; newest: number; askTick: number }>;
  /** Replicas that are behind: the version to get, and when it was asked for. */
  private readonly behind = new Map<number, { version: number; askedTick?: number }>();

  constructor(
    private readonly station: SimulatedNode,
    private readonly isDelta: boolean,
  ) {
    const regions = regionsOf(station.readTiles);
    this.named = new NamedChunks(station);
    this.subscriptions = [...this.named.subscriptions, ...regions.map(Key.manifest)];
    this.followed = new Map(regions.map((region) => [region, { upTo: 0, newest: 0, askTick: 0 }]));
  }

  publish(region: number, version: number): void {
    const since = this.isDelta ? (this.announced.get(region) ?? 0) : 0;
    this.announced.set(region, version);
    this.sendManifest(Key.manifest(region), region, since);
  }

  receive(message: Message, tick: number): void {
    const { kind, from, region, since } = message;
    if (kind === Kind.manifest) this.read(message);
    else if (kind === Kind.gap) this.sendManifest(Key.inbox(from), region, since);
    else this.named.answer(message, tick);
  }

  flush(tick: number): void {
    const { station, named, behind } = this;
    named.flush(tick);
    const [fresh, overdue]: [number[], number[]] = [[], []];
    for (const [chunk, wish] of behind) {
      if (station.store.versions[chunk]! >= wish.version) behind.delete(chunk);
      else if (tick >= (wish.askedTick ?? -Infinity) + station.retryTicks) {
        (wish.askedTick === undefined ? fresh : overdue).push(chunk);
        wish.askedTick = tick;
      }
    }
    named.ask(fresh, Kind.request);
    named.ask(overdue, Kind.repeat);
    for (const [region, known] of this.followed) {
      if (known.upTo >= known.newest || tick < known.askTick) continue;
      known.askTick = tick + station.retryTicks;
      station.send(Key.region(region), { kind: Kind.gap, region, since: known.upTo });
    }
  }

  private sendManifest(key: string, region: number, since: number): void {
    const { station } = this;
    const upTo = this.announced.get(region);
    if (upTo === undefined || !station.sharedRegions.has(region)) return;
    const listed = station.atlas.regions[region]!.filter((chunk) => station.store.versions[chunk]! > since);
    station.send(key, { kind: Kind.manifest, region, since, upTo, ...versionsOf(station, listed) });
  }

  private read({ region, since, upTo, chunks, versions }: Message): void {
    const { atlas, store, readTiles } = this.station;
    const known = this.followed.get(region);
    if (!known) return;
    known.newest = Math.max(known.newest, upTo);
    if (since <= known.upTo) known.upTo = Math.max(known.upTo, upTo);
    chunks.forEach((chunk, at) => {
      const version = versions[at]!;
      const isNews = version > Math.max(store.versions[chunk]!, this.behind.get(chunk)?.version ?? 0);
      if (isNews && readTiles.has(atlas.tileOf(chunk))) this.behind.set(chunk, { version });
    });
  }
}
