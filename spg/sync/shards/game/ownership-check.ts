import { isActor } from './entities.js';
import type { RegionState, TransferCounts } from './game-region.js';

export interface GameSummary {
  /** `duplicated` counts actors that were ever in two regions at one tick, and `lost` those in none at the end. */
  handovers: TransferCounts & { duplicated: number; lost: number };
  objects: TransferCounts;
  effects: TransferCounts;
  ghostTicks: number;
}

/** How far one server may lag behind another, and still have its ticks compared. */
const REMEMBERED_TICKS = 1024;

/** Checks from outside that each actor has one owner. It goes by where the actors are, and not by what servers count. */
export class OwnershipCheck {
  private readonly ownersByTick = new Map<number, Map<number, string>>();

  constructor(
    private readonly actors: number[],
    readonly duplicated = new Set<number>(),
  ) {}

  /** `owner` names the server and the region. */
  add(owner: string, { tick, own }: RegionState): void {
    const owners = this.ownersByTick.get(tick) ?? new Map<number, string>();
    const ids = own.filter(isActor).map(({ id }) => id);
    for (const id of ids) if ((owners.get(id) ?? owner) !== owner) this.duplicated.add(id);
    for (const id of ids) owners.set(id, owner);
    if (new Set(ids).size < ids.length)
      for (const id of ids.filter((each, at) => ids.indexOf(each) < at)) this.duplicated.add(id);
    this.ownersByTick.set(tick, owners);
    if (this.ownersByTick.size > REMEMBERED_TICKS)
      this.ownersByTick.delete(this.ownersByTick.keys().next().value!);
  }

  summary(regions: RegionState[]): GameSummary {
    const total = (pick: (state: RegionState) => number): number =>
      regions.reduce((sum, each) => sum + pick(each), 0);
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

/** Reports come from different moments, so each server may look at rest while a parcel lies between two of them. */
export function haveAllArrived(regions: Map<number, RegionState>): boolean {
  return [...regions].every(([from, { routes }]) =>
    routes.every(({ confirmed }, to) => confirmed === regions.get(to)?.routes[from]!.taken),
  );
}
