import { Kind, pack, unpack } from '../messages.js';
import type { Message } from '../wire.generated.js';
import type { Host } from '../world.js';
import type { Entity } from './entities.js';
import type { Effect } from './partial-tick.js';

/** All that one region gives another in one tick. */
export interface Parcel {
  tick: number;
  entities: Entity[];
  effects: Effect[];
}

/** One region's end of its exchange with another. Parcels are numbered from 1, each way. */
export interface Route {
  confirmed: number;
  /** Those after `confirmed`. */
  unconfirmed: Parcel[];
  taken: number;
}

/** After a long cut-off, the backlog goes in several messages. */
const PARCELS_A_MESSAGE = 64;

/** Carries parcels between regions, each once and in order, over links that lose and reorder. */
export class ReliableChannel {
  /** By region: parcels that have come and are not taken yet, by number. */
  private readonly arrived: Map<number, Parcel>[];
  /** By region: when its unconfirmed parcels go out next, and whether it waits to hear from us. */
  private readonly duties: { dueTick: number; owesAnswer: boolean }[];

  /** `routes`, by region, is kept up to date, and is all that must outlive this object. */
  constructor(
    private readonly region: number,
    private readonly routes: Route[],
    private readonly host: Host,
  ) {
    this.arrived = routes.map(() => new Map<number, Parcel>());
    this.duties = routes.map(() => ({ dueTick: 0, owesAnswer: false }));
  }

  get isAtRest(): boolean {
    return this.routes.every(({ unconfirmed }) => unconfirmed.length === 0);
  }

  post(to: number, parcel: Parcel): void {
    this.routes[to]!.unconfirmed.push(parcel);
    this.duties[to]!.dueTick = 0;
  }

  receive({ since: from, upTo: confirmed, data }: Message): void {
    const route = this.routes[from];
    if (!route) return;
    if (confirmed > route.confirmed) {
      if (route.unconfirmed.length > PARCELS_A_MESSAGE) this.duties[from]!.dueTick = 0;
      route.unconfirmed.splice(0, confirmed - route.confirmed);
      route.confirmed = confirmed;
    }
    for (const bytes of data) {
      const [number, parcel] = unpack<[number, Parcel]>(bytes);
      if (number > route.taken) this.arrived[from]!.set(number, parcel);
      else this.duties[from]!.owesAnswer = true;
    }
  }

  /** Those from before this tick, so that nothing is simulated twice in one, however far a server lags. */
  take(tick: number): Parcel[] {
    return this.routes.flatMap((route, from) => {
      const [arrived, parcels] = [this.arrived[from]!, [] as Parcel[]];
      while ((arrived.get(route.taken + 1)?.tick ?? Infinity) < tick) {
        parcels.push(arrived.get(++route.taken)!);
        arrived.delete(route.taken);
        this.duties[from]!.owesAnswer = true;
      }
      return parcels;
    });
  }

  flush(tick: number): void {
    this.routes.forEach(({ confirmed, unconfirmed, taken }, to) => {
      const duty = this.duties[to]!;
      const due = tick >= duty.dueTick ? unconfirmed.slice(0, PARCELS_A_MESSAGE) : [];
      if (due.length === 0 && !duty.owesAnswer) return;
      if (due.length > 0) duty.dueTick = tick + this.host.retryTicks;
      duty.owesAnswer = false;
      const data = due.map((parcel, at) => pack([confirmed + 1 + at, parcel]));
      this.host.toRegion(to, { kind: Kind.parcels, since: this.region, upTo: taken, data });
    });
  }
}
