import { Kind, type MessageDraft, pack, unpack } from './messages.js';
import type { Move } from './schedule.js';
import type { Message, Report } from './wire.generated.js';
import type { Region, RegionHost, ShardedWorld } from './world.js';

/** A region as it is saved, and as it travels to another server. */
export interface RegionRecord {
  region: number;
  /** How many of its moves have been made. */
  moves: number;
  /** Its last snapshot. */
  version: number;
  state: unknown;
}

export interface SavedOwnership {
  deeds: RegionRecord[];
  /** Given up, and not yet known to have arrived. */
  offers: { to: number; deed: RegionRecord; dueTick: number }[];
  /** By region, the `moves` of the last deed that was taken. It tells a repeated offer from a new one. */
  taken: number[];
}

export interface OwnershipOptions {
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
 * The regions that a server owns. One that is to move is given up first, and then offered until the other server has
 * it, so it never has two owners. Only those two servers know.
 */
export class RegionOwnership {
  readonly regions = new Map<number, { region: Region; moves: number; version: number }>();
  private offers: SavedOwnership['offers'];
  private readonly taken: number[];

  constructor(
    private readonly options: OwnershipOptions,
    saved?: SavedOwnership,
  ) {
    this.offers = saved?.offers ?? [];
    this.taken = saved?.taken ?? options.world.chunkMap.regions.map(() => 0);
    const first = { region: options.server, moves: 0, version: 0, state: undefined };
    for (const deed of saved?.deeds ?? [first]) this.open(deed);
  }

  get isAtRest(): boolean {
    const isStill = [...this.regions].every(([at, { region }]) => region.isAtRest && !this.nextMove(at));
    return isStill && this.offers.length === 0;
  }

  /** Takes and gives regions. Returns whether the server's regions have changed. */
  exchange(arrived: Message[], tick: number): boolean {
    const { host, server } = this.options;
    let hasChanged = false;
    for (const { kind, from, region, upTo: moves, data } of arrived) {
      if (kind === Kind.offerAck)
        this.offers = this.offers.filter(({ deed }) => deed.region !== region || deed.moves > moves);
      if (kind !== Kind.offer || !data[0]) continue;
      this.options.send(from, { kind: Kind.offerAck, region, upTo: moves });
      if (moves <= this.taken[region]!) continue;
      this.taken[region] = moves;
      this.open(unpack<RegionRecord>(data[0]));
      hasChanged = true;
    }
    for (const [region, holding] of this.regions) {
      const move = this.nextMove(region);
      if (!move || move.tick > tick) continue;
      holding.moves++;
      if (move.server === server) continue;
      this.offers.push({ to: move.server, deed: this.recordOf(region), dueTick: tick });
      this.regions.delete(region);
      hasChanged = true;
    }
    for (const offer of this.offers.filter(({ dueTick }) => dueTick <= tick)) {
      const { to, deed } = offer;
      offer.dueTick = tick + host.retryTicks;
      this.options.send(to, { kind: Kind.offer, region: deed.region, upTo: deed.moves, data: [pack(deed)] });
    }
    return hasChanged;
  }

  save(): SavedOwnership {
    const { offers, taken } = this;
    return { deeds: [...this.regions.keys()].map((region) => this.recordOf(region)), offers, taken };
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
