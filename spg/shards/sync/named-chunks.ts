import { Key, Kind } from '../messages.js';
import type { Message } from '../wire.generated.js';
import { sendChunks, type Station, versionsOf } from './method.js';

/**
 * Chunks by name, for every method but unicast. A request names chunks, and the version of each that the reader has.
 * The owner publishes a version once, on its name, however many ask. A reader that asks again has missed that, and
 * is answered alone.
 */
export class NamedChunks {
  readonly subscriptions: string[];
  private readonly published: Uint32Array;
  private readonly toAll = new Set<number>();
  private readonly toOne = new Map<number, Set<number>>();

  constructor(private readonly station: Station) {
    const { atlas, ownTiles, readTiles } = station;
    this.subscriptions = [
      ...atlas.nodesOf(readTiles).map(Key.chunks),
      ...atlas.nodesOf(ownTiles).map(Key.want),
    ];
    this.published = new Uint32Array(atlas.chunks.length);
  }

  ask(chunks: number[], kind: typeof Kind.request | typeof Kind.repeat): void {
    const { station } = this;
    for (const [{ path, region }, batch] of station.atlas.byTile(chunks))
      station.send(Key.want(path), { kind, region, ...versionsOf(station, batch) });
  }

  /** Takes a request, and returns whether the message was one for this server. */
  answer({ kind, from, region, chunks, versions }: Message): boolean {
    const { store, ownRegions } = this.station;
    if ((kind !== Kind.request && kind !== Kind.repeat) || !ownRegions.has(region)) return false;
    chunks.forEach((chunk, at) => {
      const version = store.versions[chunk]!;
      if (version <= versions[at]!) return;
      if (version > this.published[chunk]!) this.offer(chunk);
      else if (kind === Kind.repeat)
        this.toOne.set(from, (this.toOne.get(from) ?? new Set<number>()).add(chunk));
    });
    return true;
  }

  /** Publishes the chunk at the next flush. */
  offer(chunk: number): void {
    this.toAll.add(chunk);
  }

  isOffered(chunk: number): boolean {
    return this.toAll.has(chunk);
  }

  flush(): void {
    const { station, toAll, toOne } = this;
    sendChunks(station, toAll, ({ path }) => Key.chunks(path));
    for (const chunk of toAll) this.published[chunk] = station.store.versions[chunk]!;
    for (const [server, chunks] of toOne) {
      const rest = [...chunks].filter((chunk) => !toAll.has(chunk));
      sendChunks(station, rest, () => Key.inbox(server));
    }
    toAll.clear();
    toOne.clear();
  }
}
