import { Kind, pack, unpack } from '../messages.js';
import type { Message } from '../wire.generated.js';
import type { RegionHost } from '../world.js';
import type { Entity } from './entities.js';
import type { Effect } from './partial-tick.js';

/** Everything that one region sends to another in one tick. */
export interface Transfer {
  tick: number;
  entities: Entity[];
  effects: Effect[];
}

/** One region's end of its channel to another. Transfers are numbered from 1 in each direction. */
export interface ChannelState {
  /** How many of the sent transfers have been acknowledged. */
  confirmed: number;
  /** The transfers after those. */
  unconfirmed: Transfer[];
  /** How many of the other region's transfers have been delivered. */
  taken: number;
}

/** After a long cut-off, the backlog goes in several messages. */
const MAX_TRANSFERS_PER_MESSAGE = 64;

/**
 * Delivers transfers between regions exactly once and in order, over links that lose and reorder. It uses
 * cumulative acks and retransmission.
 */
export class ReliableChannel {
  /** For each region, the transfers that have arrived and are not delivered yet, by number. */
  private readonly arrived: Map<number, Transfer>[];
  /** For each region, when the unacknowledged transfers are sent next, and whether it needs an ack. */
  private readonly schedules: { dueTick: number; isAckDue: boolean }[];

  /**
   * `routes` has an entry for each region. It is updated in place, and is the only state that must be saved.
   */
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

  /**
   * Delivers the transfers that were sent before this tick, so no entity is simulated twice in one tick,
   * however far a server lags.
   */
  take(tick: number): Transfer[] {
    const transfers: Transfer[] = [];
    this.routes.forEach((route, from) => {
      const arrived = this.arrived[from]!;
      while ((arrived.get(route.taken + 1)?.tick ?? Infinity) < tick) {
        route.taken++;
        transfers.push(arrived.get(route.taken)!);
        arrived.delete(route.taken);
        this.schedules[from]!.isAckDue = true;
      }
    });
    return transfers;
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
