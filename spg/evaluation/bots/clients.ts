import type { LinkModel } from '../../../netcode/link-model.js';
import type { InputRows } from '../../game/controllers/bindings.js';
import type { Layout } from '../../game/layout.generated.js';
import { emptyRows, sequentialIds } from '../../game/messages/frame.js';
import type { Truth } from '../../game/messages/wire.generated.js';
import { arrivalMs, MAX_LEAD_TICKS, tickMs } from '../../game/timeline.js';
import type { LinkMaker, LinkState } from './links.js';
import type { InputSource } from './recorded-players.js';
import { HONEST_SENDING, type SendBehaviour } from './send-behaviour.js';
import { emptyUplink, Uplink, type UplinkState } from './uplink.js';

export interface ClientOptions {
  layout: Layout;
  players: number;
  makeLink: LinkMaker;
  /** How many of a client's latest inputs each packet carries. */
  redundancy: number;
  ticks: number;
  /** What each client does with a tick's packet. By default, it sends one copy without delay. */
  sending?: (player: number, tick: number) => SendBehaviour;
}

export interface ClientStep {
  /** The inputs in the packets that have just reached the server. The next step reuses their `values`. */
  arrived: InputRows;
  /** Every player's true input for this tick, lost or not. Absent before the first tick and after the last. */
  truth?: Truth;
}

/** What a snapshot stores. */
export interface ClientsState {
  /** The server's tick at the next `step`. It starts below 0, since clients run ahead of the server. */
  tick: number;
  links: LinkState[];
  uplink: UplinkState;
  /** The true inputs of the ticks that `step` has yet to return, and of the match's last tick. */
  truths: Map<number, Truth>;
}

/** Keeps a delay of exactly N ticks from being rounded up to N + 1. */
const ROUNDING_TICKS = 1e-9;

function initialState(players: number): ClientsState {
  return {
    tick: -MAX_LEAD_TICKS,
    links: Array.from({ length: players }, () => ({ draws: 0, isDown: false })),
    uplink: emptyUplink(players),
    truths: new Map(),
  };
}

/** Simulates every player's client and uplink, one tick of the server's clock at a time. It does no I/O. */
export class SimulatedClients {
  private readonly links: LinkModel[];
  /** How far each client runs ahead of the server, as clock synchronisation would set it. */
  private readonly leadTicks: number[];
  private readonly uplink: Uplink;

  constructor(
    private readonly options: ClientOptions,
    readonly state = initialState(options.players),
  ) {
    this.uplink = new Uplink(state.uplink, Object.keys(options.layout.inputs).length, options.redundancy);
    this.links = state.links.map((link, player) => options.makeLink(player, link));
    this.leadTicks = this.links.map((link) =>
      Math.min(MAX_LEAD_TICKS, Math.round(link.typicalDelayMs / tickMs(options.layout))),
    );
  }

  /** The Truth of the match's last tick, once `step` has returned it. */
  get lastTruth(): Truth | undefined {
    const { ticks } = this.options;
    return this.state.tick >= ticks ? this.state.truths.get(ticks - 1) : undefined;
  }

  step(source: InputSource): ClientStep {
    const now = this.state.tick++;
    const { truths } = this.state;
    const nowMs = arrivalMs(this.options.layout, now);
    for (let player = 0; player < this.links.length; player++) this.sendPacket(player, now, nowMs, source);
    const result = { arrived: this.uplink.receive(now), truth: truths.get(now) };
    if (now < this.options.ticks - 1) truths.delete(now);
    return result;
  }

  private sendPacket(player: number, now: number, nowMs: number, source: InputSource): void {
    const { layout, ticks, sending } = this.options;
    const tick = now + this.leadTicks[player]!;
    if (tick < 0) return;
    const { copies, heldTicks, backdatedTicks } = sending?.(player, tick) ?? HONEST_SENDING;
    // After its last input, a client goes on sending the same packet, as it would go on sending in a longer match.
    if (tick < ticks) {
      const values = source(player, tick);
      const { columns } = this.truthAt(tick).inputs;
      for (let at = 0; at < columns.length; at++) columns[at]!.values[player] = values[at]!;
      if (tick >= backdatedTicks) this.uplink.addInput(player, tick - backdatedTicks, values);
    }
    const delayMs = this.links[player]!.delayMs(nowMs);
    if (delayMs === undefined) return;
    const delayTicks = Math.max(0, Math.ceil(delayMs / tickMs(layout) - ROUNDING_TICKS));
    for (let copy = 0; copy < copies; copy++) this.uplink.send(player, now + heldTicks + delayTicks);
  }

  private truthAt(tick: number): Truth {
    const { layout, players } = this.options;
    let truth = this.state.truths.get(tick);
    if (!truth) {
      truth = { tick, inputs: emptyRows(sequentialIds(players), Object.keys(layout.inputs)) };
      this.state.truths.set(tick, truth);
    }
    return truth;
  }
}
