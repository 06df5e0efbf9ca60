import type { LinkModel } from '../../../netcode/link-model.js';
import type { TickInput } from '../../game/controllers/bindings.js';
import type { Layout } from '../../game/layout.generated.js';
import { emptyRows, sequentialIds } from '../../game/messages/frame.js';
import type { Truth } from '../../game/messages/wire.generated.js';
import { arrivalMs, MAX_LEAD_TICKS, tickMs } from '../../game/timeline.js';
import type { LinkMaker, LinkState } from './links.js';
import type { InputSource } from './recorded-players.js';
import { HONEST_SENDING, type SendBehaviour } from './send-behaviour.js';

export interface ClientOptions {
  layout: Layout;
  players: number;
  makeLink: LinkMaker;
  /** How many of a client's latest inputs each packet carries. */
  redundancy: number;
  ticks: number;
  /** What each client does with a tick's packet. By default it sends it. */
  sending?: (player: number, tick: number) => SendBehaviour;
}

export interface ClientStep {
  /** The inputs in the packets that have just reached the server. */
  arrived: TickInput[];
  /** Absent before the first tick and after the last. */
  truth?: Truth;
}

export interface ClientsState {
  /** The next tick that `step` takes. Clients start before tick 0, since they run ahead. */
  tick: number;
  links: LinkState[];
  /** Each player's latest inputs. */
  recent: TickInput[][];
  /** By the tick in which they arrive. */
  inFlight: Map<number, TickInput[]>;
  /** Those still to be given out, and the match's last. */
  truths: Map<number, Truth>;
}

/** Keeps a delay of exactly N ticks from being rounded up to N + 1. */
const ROUNDING_TICKS = 1e-9;

function firstState(players: number): ClientsState {
  return {
    tick: -MAX_LEAD_TICKS,
    links: Array.from({ length: players }, () => ({ draws: 0, isDown: false })),
    recent: Array.from({ length: players }, () => []),
    inFlight: new Map(),
    truths: new Map(),
  };
}

/** Every player's client and uplink, one tick of the server's clock at a time. It does no I/O. */
export class SimulatedClients {
  private readonly links: LinkModel[];
  /** How far each client runs ahead of the server, as clock synchronisation would set it. */
  private readonly leads: number[];

  constructor(
    private readonly options: ClientOptions,
    readonly state = firstState(options.players),
  ) {
    this.links = state.links.map((link, player) => options.makeLink(player, link));
    this.leads = this.links.map((link) =>
      Math.min(MAX_LEAD_TICKS, Math.round(link.typicalDelayMs / tickMs(options.layout))),
    );
  }

  /** The Truth of the match's last tick, once `step` has given it out. */
  get lastTruth(): Truth | undefined {
    const { ticks } = this.options;
    return this.state.tick >= ticks ? this.state.truths.get(ticks - 1) : undefined;
  }

  step(source: InputSource): ClientStep {
    const now = this.state.tick++;
    const { recent, inFlight, truths } = this.state;
    const { layout, redundancy, ticks, sending } = this.options;
    this.links.forEach((link, player) => {
      const tick = now + this.leads[player]!;
      if (tick < 0) return;
      const packet = recent[player]!;
      const { copies, heldTicks, backdatedTicks } = sending?.(player, tick) ?? HONEST_SENDING;
      // After its last input a client goes on sending, as it would in a longer match.
      if (tick < ticks) {
        const values = this.play(player, tick, source);
        if (
          tick >= backdatedTicks &&
          packet.push({ player, tick: tick - backdatedTicks, values }) > redundancy
        )
          packet.shift();
      }
      const delayMs = link.delayMs(arrivalMs(layout, now));
      if (delayMs === undefined) return;
      const arrival = now + heldTicks + Math.max(0, Math.ceil(delayMs / tickMs(layout) - ROUNDING_TICKS));
      if (!inFlight.has(arrival)) inFlight.set(arrival, []);
      for (let copy = 0; copy < copies; copy++) inFlight.get(arrival)!.push(...packet);
    });
    const result = { arrived: inFlight.get(now) ?? [], truth: truths.get(now) };
    inFlight.delete(now);
    if (now < ticks - 1) truths.delete(now);
    return result;
  }

  private play(player: number, tick: number, source: InputSource): ArrayLike<number> {
    const { layout, players } = this.options;
    const { truths } = this.state;
    if (!truths.has(tick))
      truths.set(tick, { tick, inputs: emptyRows(sequentialIds(players), Object.keys(layout.inputs)) });
    const values = source(player, tick);
    truths.get(tick)!.inputs.columns.forEach((input, at) => (input.values[player] = values[at]!));
    return values;
  }
}
