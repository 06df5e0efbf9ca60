import { Kind, pack, unpack } from '../messages.js';
import type { Message } from '../wire.generated.js';
import type { RegionHost } from '../world.js';
import type { Entity } from './entities.js';
import type { Effect } from './partial-tick.js';

/** All that one region gives another in one tick. */
export interface Transfer {
  tick: number;
  entities: Entity[];
  effects: Effect[];
}

/** One region's end of its exchange with another. Parcels are numbered from 1, each way. */
export interface ChannelState {
  confirmed: number;
  /** Those after `confirmed`. */
  unconfirmed: Transfer[];
  taken: number;
}

/** After a long cut-off, the backlog goes in several messages. */
const MAX_TRANSFERS_PER_MESSAGE = 64;

/** Carries parcels between regions, each once and in order, over links that lose and reorder. */
export class ReliableChannel {
  /** By region: parcels that have come and are not taken yet, by number. */
  private readonly arrived: Map<number, Transfer>[];
  /** By region: when its unconfirmed parcels go out next, and whether it waits to hear from us. */
  private readonly schedules: { dueTick: number; isAckDue: boolean }[];

  /** `routes`, by region, is kept up to date, and is all that must outlive this object. */
  constructor(
    private readonly region: number,
    private readonly routes: ChannelState[],
    private readonly host: RegionHost,
  ) {
    this.arrived = routes.map(() => new Map<number, Transfer>());
    this.schedules = routes.map(() => ({ dueTick: 0, isAckDue: false }));
  }

  get isAtRest(): boolean {
    return this.routes.every(({ unconfirmed }) => unconfirmed.length === 0);
  }

  enqueue(to: number, transfer: Transfer): void {
    this.routes[to]!.unconfirmed.push(transfer);
    this.schedules[to]!.dueTick = 0;
  }

  receive({ since: from, upTo: confirmed, data }: Message): void {
    const route = this.routes[from];
    if (!route) return;
    if (confirmed > route.confirmed) {
      if (route.unconfirmed.length > MAX_TRANSFERS_PER_MESSAGE) this.schedules[from]!.dueTick = 0;
      route.unconfirmed.splice(0, confirmed - route.confirmed);
      route.confirmed = confirmed;
    }
    for (const bytes of data) {
      const [number, transfer] = unpack<[number, Transfer]>(bytes);
      if (number > route.taken) this.arrived[from]!.set(number, transfer);
      else this.schedules[from]!.isAckDue = true;
    }
  }

  /** Those from before this tick, so that nothing is simulated twice in one, however far a server lags. */
  take(tick: number): Transfer[] {
    return this.routes.flatMap((route, from) => {
      const [arrived, transfers] = [this.arrived[from]!, [] as Transfer[]];
      while ((arrived.get(route.taken + 1)?.tick ?? Infinity) < tick) {
        transfers.push(arrived.get(++route.taken)!);
        arrived.delete(route.taken);
        this.schedules[from]!.isAckDue = true;
      }
      return transfers;
    });
  }

  flush(tick: number): void {
    this.routes.forEach(({ confirmed, unconfirmed, taken }, to) => {
      const schedule = this.schedules[to]!;
      const due = tick >= schedule.dueTick ? unconfirmed.slice(0, MAX_TRANSFERS_PER_MESSAGE) : [];
      if (due.length === 0 && !schedule.isAckDue) return;
      if (due.length > 0) schedule.dueTick = tick + this.host.retryTicks;
      schedule.isAckDue = false;
      const data = due.map((transfer, at) => pack([confirmed + 1 + at, transfer]));
      this.host.toRegion(to, { kind: Kind.transfers, since: this.region, upTo: taken, data });
    });
  }
}
