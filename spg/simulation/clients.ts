import type { LinkModel } from '../../netcode/link-model.js';
import type { TickInput } from '../controllers/bindings.js';
import type { Layout } from '../game/layout.generated.js';
import { emptyRows, sequentialIds } from '../messages/frame.js';
import type { Truth } from '../messages/wire.generated.js';
import { arrivalMs, MAX_LEAD_TICKS, tickMs } from '../server/timeline.js';
import type { InputSource } from './recorded-players.js';

export interface ClientOptions {
  layout: Layout;
  links: LinkModel[];
  /** How many of a client's latest inputs each packet carries. */
  redundancy: number;
  ticks: number;
}

export interface ClientStep {
  /** The inputs in the packets that have just reached the server. */
  arrived: TickInput[];
  /** Absent before the first tick and after the last. */
  truth?: Truth;
}

/** Keeps a delay of exactly N ticks from being rounded up to N + 1. */
const ROUNDING_TICKS = 1e-9;

/** Every player's client and uplink, one tick of the server's clock at a time. It does no I/O. */
export class SimulatedClients {
  /** The next tick that `step` takes. Clients start before tick 0, since they run ahead. */
  tick = -MAX_LEAD_TICKS;

  /** How far each client runs ahead of the server, as clock synchronisation would set it. */
  private readonly leads: number[];
  private readonly recent: TickInput[][];
  /** By the tick in which they arrive. */
  private readonly inFlight = new Map<number, TickInput[]>();
  private readonly truths = new Map<number, Truth>();

  constructor(private readonly options: ClientOptions) {
    const { layout, links } = options;
    this.leads = links.map((link) =>
      Math.min(MAX_LEAD_TICKS, Math.round(link.typicalDelayMs / tickMs(layout))),
    );
    this.recent = links.map(() => []);
  }

  step(source: InputSource): ClientStep {
    const now = this.tick++;
    const { layout, links, redundancy, ticks } = this.options;
    links.forEach((link, player) => {
      const tick = now + this.leads[player]!;
      if (tick < 0) return;
      const packet = this.recent[player]!;
      // After its last input a client goes on sending, as it would in a longer match.
      if (tick < ticks && packet.push(this.play(player, tick, source)) > redundancy) packet.shift();
      const delayMs = link.delayMs(arrivalMs(layout, now));
      if (delayMs === undefined) return;
      const arrival = now + Math.max(0, Math.ceil(delayMs / tickMs(layout) - ROUNDING_TICKS));
      if (!this.inFlight.has(arrival)) this.inFlight.set(arrival, []);
      this.inFlight.get(arrival)!.push(...packet);
    });
    const result = { arrived: this.inFlight.get(now) ?? [], truth: this.truths.get(now) };
    this.inFlight.delete(now);
    this.truths.delete(now);
    return result;
  }

  private play(player: number, tick: number, source: InputSource): TickInput {
    const { layout, links } = this.options;
    if (!this.truths.has(tick)) {
      this.truths.set(tick, {
        tick,
        inputs: emptyRows(sequentialIds(links.length), Object.keys(layout.inputs)),
      });
    }
    const values = source(player, tick);
    this.truths.get(tick)!.inputs.columns.forEach((input, at) => (input.values[player] = values[at]!));
    return { player, tick, values };
  }
}
