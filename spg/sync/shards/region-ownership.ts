import { Kind, type MessageDraft, pack, unpack } from './messages.js';
import type { Move } from './schedule.js';
import type { Message, Report } from './wire.generated.js';
import type { Region, RegionHost, ShardedWorld } from './world.js';

/** A region as it is saved, and as it travels to another server. */
export interface RegionRecord {
  region: number;
  /** How many of its scheduled moves it has made. */
  moves: number;
  /** The number of its last snapshot. */
  version: number;
  state: unknown;
}

/** It travels in each `Report`, from which a server restarts, so its keys must not change. */
export interface SavedOwnership {
  /** The regions that the server owns. */
  deeds: RegionRecord[];
  /** The regions that it has released, and whose new owners have not acknowledged them yet. */
  offers: { to: number; deed: RegionRecord; dueTick: number }[];
  /**
   * For each region, the `moves` of the last offer that was accepted. It tells a repeated offer from a new
   * one.
   */
  taken: number[];
}

interface OwnershipOptions {
  world: ShardedWorld;
  host: RegionHost;
  server: number;
  moves: Move[];
  send(server: number, message: MessageDraft): void;
}

export function regionRecordsOf({ saved }: Report): RegionRecord[] {
  return unpack<SavedOwnership>(saved).deeds;
}

/**
 * The regions that a server owns, and the protocol that moves one. The owner first releases the region, and
 * then offers it until the other server acknowledges, so it never has two owners. No third server is
 * involved.
 */
export class RegionOwnership {
  readonly regions = new Map<number, { region: Region; moves: number; version: number }>();
  private offers: SavedOwnership['offers'];
  private readonly acceptedMoves: number[];

  constructor(
    private readonly options: OwnershipOptions,
    saved?: SavedOwnership,
  ) {
    this.offers = saved?.offers ?? [];
    this.acceptedMoves = saved?.taken ?? options.world.chunkMap.regions.map(() => 0);
    const first = { region: options.server, moves: 0, version: 0, state: undefined };
    for (const record of saved?.deeds ?? [first]) this.open(record);
  }

  get isAtRest(): boolean {
    const isStill = [...this.regions].every(([at, { region }]) => region.isAtRest && !this.nextMove(at));
    return isStill && this.offers.length === 0;
  }

  /** Runs the protocol for one tick. Returns whether the set of owned regions has changed. */
  exchange(arrived: Message[], tick: number): boolean {
    const hasGained = this.receiveOffers(arrived);
    const hasReleased = this.releaseDueRegions(tick);
    this.sendDueOffers(tick);
    return hasGained || hasReleased;
  }

  save(): SavedOwnership {
    const records = [...this.regions.keys()].map((region) => this.recordOf(region));
    return { deeds: records, offers: this.offers, taken: this.acceptedMoves };
  }

  private receiveOffers(arrived: Message[]): boolean {
    let hasGained = false;
    for (const { kind, from, region, upTo: moves, data } of arrived) {
      if (kind === Kind.offerAck)
        this.offers = this.offers.filter(
          ({ deed: record }) => record.region !== region || record.moves > moves,
        );
      if (kind !== Kind.offer || !data[0]) continue;
      this.options.send(from, { kind: Kind.offerAck, region, upTo: moves });
      if (moves <= this.acceptedMoves[region]!) continue;
      this.acceptedMoves[region] = moves;
      this.open(unpack<RegionRecord>(data[0]));
      hasGained = true;
    }
    return hasGained;
  }

  private releaseDueRegions(tick: number): boolean {
    let hasReleased = false;
    for (const [region, owned] of this.regions) {
      const move = this.nextMove(region);
      if (!move || move.tick > tick) continue;
      owned.moves++;
      if (move.server === this.options.server) continue;
      this.offers.push({ to: move.server, deed: this.recordOf(region), dueTick: tick });
      this.regions.delete(region);
      hasReleased = true;
    }
    return hasReleased;
  }

  private sendDueOffers(tick: number): void {
    for (const offer of this.offers) {
      const { to, deed: record, dueTick } = offer;
      if (dueTick > tick) continue;
      offer.dueTick = tick + this.options.host.retryTicks;
      this.options.send(to, {
        kind: Kind.offer,
        region: record.region,
        upTo: record.moves,
        data: [pack(record)],
      });
    }
  }

  private nextMove(region: number): Move | undefined {
    return this.options.moves.filter((move) => move.region === region)[this.regions.get(region)!.moves];
  }

  private recordOf(at: number): RegionRecord {
    const { region, moves, version } = this.regions.get(at)!;
    return { region: at, moves, version, state: region.save() };
  }

  private open({ region, moves, version, state }: RegionRecord): void {
    const { world, host } = this.options;
    this.regions.set(region, { region: world.openRegion(region, host, state), moves, version });
  }
}
