import { sum } from '../../../statistics.js';
import { isActor } from './entities.js';
import type { RegionState, TransferCounts } from './game-region.js';

export interface GameSummary {
  /**
   * In a game: the actors handed over between regions. `duplicated` counts those that were ever in two
   * regions at one tick, and `lost` those in none at the end.
   */
  handovers: TransferCounts & { duplicated: number; lost: number };
  /** In a game: the objects handed over between regions. */
  objects: TransferCounts;
  /** In a game: the operations and points sent to actors in other regions. */
  effects: TransferCounts;
  /** In a game: how many actors of other regions each region saw, summed over the regions and the ticks. */
  ghostTicks: number;
}

/** How far one server may lag behind another, and still have its ticks compared. */
const REMEMBERED_TICKS = 1024;

/**
 * Checks independently that each actor has one owner. It looks at where the actors are, and not at the
 * servers' own counts.
 */
export class OwnershipCheck {
  private readonly ownersByTick = new Map<number, Map<number, string>>();

  constructor(
    private readonly actors: number[],
    readonly duplicated = new Set<number>(),
  ) {}

  /** `owner` names the server and the region. */
  add(owner: string, { tick, own }: RegionState): void {
    const owners = this.ownersByTick.get(tick) ?? new Map<number, string>();
    const seen = new Set<number>();
    for (const { id } of own.filter(isActor)) {
      const hasOtherOwner = owners.has(id) && owners.get(id) !== owner;
      if (hasOtherOwner || seen.has(id)) this.duplicated.add(id);
      seen.add(id);
      owners.set(id, owner);
    }
    this.ownersByTick.set(tick, owners);
    if (this.ownersByTick.size > REMEMBERED_TICKS)
      this.ownersByTick.delete(this.ownersByTick.keys().next().value!);
  }

  summary(regions: RegionState[]): GameSummary {
    const total = (pick: (state: RegionState) => number): number => sum(regions.map(pick));
    const transfers = (kind: 'handovers' | 'objects' | 'effects'): TransferCounts => ({
      sent: total((state) => state[kind].sent),
      received: total((state) => state[kind].received),
    });
    const found = new Set(regions.flatMap(({ own }) => own.filter(isActor).map(({ id }) => id)));
    const lost = this.actors.filter((id) => !found.has(id)).length;
    return {
      handovers: { ...transfers('handovers'), duplicated: this.duplicated.size, lost },
      objects: transfers('objects'),
      effects: transfers('effects'),
      ghostTicks: total(({ ghostTicks }) => ghostTicks),
    };
  }
}

/**
 * Whether every transfer has been delivered. Reports come from different moments, so each server may look at
 * rest while one is in flight.
 */
export function haveAllArrived(regions: Map<number, RegionState>): boolean {
  return [...regions].every(([from, { routes }]) =>
    routes.every(({ confirmed }, to) => confirmed === regions.get(to)?.routes[from]!.taken),
  );
}
