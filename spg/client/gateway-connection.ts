import { ClockSync } from '../../netcode/clock-sync.js';
import { Slew } from '../../netcode/slew.js';
import type { Frame } from '../game/messages/wire.generated.js';
import { MAX_LEAD_TICKS } from '../game/timeline.js';
import { PacketError } from '../server/packets/bytes.js';
import {
  type ClientPacket,
  COOKIE_BYTES,
  encodeClientPacket,
  type InputPacket,
  NO_TICK,
  PROTOCOL_VERSION,
} from '../server/packets/client-packets.js';
import { decodeDelta } from '../server/packets/delta.js';
import { Reassembler } from '../server/packets/fragments.js';
import {
  decodeServerPacket,
  type Goodbye,
  type MatchAdmission,
  type ServerPacket,
  type VideoPacket,
} from '../server/packets/server-packets.js';

export interface GatewayConnectionOptions {
  token: string;
  name: string;
  send(packet: Uint8Array): void;
  /** Also after each reconnection. */
  onAdmitted?(admission: MatchAdmission): void;
  /** In the order of arrival. */
  onFrame?(frame: Frame, nowMs: number): void;
  onVideo?(video: VideoPacket, nowMs: number): void;
  onRumble?(strength: number): void;
  /** In lockstep: another node's packet. */
  onRelay?(bytes: Uint8Array): void;
}

const HELLO_EVERY_MS = 300;
const PING_EVERY_MS = 200;
/** After this much silence it says hello again, which finds a restarted gateway, or one that knew another address. */
const SILENCE_MS = 1500;
/** Twice what the gateway keeps. */
const KEPT_TICKS = 128;
/** Past the server's clock as last heard. That may have been paused since, and input from the future is an offence. */
const MAX_BLIND_TICKS = 110;
const LEAD = { share: 0.8, rate: 0.1, jumpMs: 100 };

/** A client's side of the protocol, over any transport. It has no I/O and no clock of its own. */
export class GatewayConnection {
  admission: MatchAdmission | undefined;
  /** Why the gateway has sent it away. It then sends nothing more. */
  goodbye: Goodbye | undefined;
  /** The people in the match, by player. */
  names = new Map<number, string>();
  readonly clock = new ClockSync();

  private key: Uint8Array | undefined;
  private cookie: Uint8Array = new Uint8Array(COOKIE_BYTES);
  private readonly frames = new Map<number, Frame>();
  private readonly pieces = new Reassembler();
  private readonly lead = new Slew(LEAD.rate, LEAD.jumpMs);
  private ackTick = NO_TICK;
  private lastMs = {
    heard: -Infinity,
    hello: -Infinity,
    ping: -Infinity,
    server: -Infinity,
    welcome: 0,
    pong: -Infinity,
  };

  constructor(private readonly options: GatewayConnectionOptions) {}

  isLive(nowMs: number): boolean {
    return this.key !== undefined && nowMs - this.lastMs.heard < SILENCE_MS;
  }

  /** A time that the run's clock has shown since the last welcome. */
  get latestServerMs(): number | undefined {
    return this.lastMs.pong >= this.lastMs.welcome ? this.lastMs.server : undefined;
  }

  /** The transport has closed. It joins again at the next `update`. */
  reset(): void {
    this.key = undefined;
    this.lastMs.hello = -Infinity;
  }

  /** Call it every few milliseconds. */
  update(nowMs: number): void {
    const { key, lastMs, cookie, options } = this;
    if (this.goodbye !== undefined) return;
    if (!this.isLive(nowMs) && nowMs - lastMs.hello >= HELLO_EVERY_MS) {
      lastMs.hello = nowMs;
      const token = this.admission?.token ?? options.token;
      this.send({ kind: 'hello', version: PROTOCOL_VERSION, cookie, token, name: options.name });
    }
    if (key && nowMs - lastMs.ping >= PING_EVERY_MS) {
      lastMs.ping = nowMs;
      this.send({ kind: 'ping', key, clientMs: nowMs });
    }
  }

  /** The tick, with its fraction, for which input that is sent now is just in time. Undefined until a ping is back. */
  inputTick(nowMs: number): number | undefined {
    const serverMs = this.clock.serverMs(nowMs);
    if (!this.admission || serverMs === undefined) return undefined;
    const { startMs, tickRate } = this.admission;
    const inTicks = (ms: number): number => (ms * tickRate) / 1000;
    const lead = inTicks(this.lead.towards(this.clock.roundTripMs(LEAD.share)! / 2, nowMs));
    const tick = inTicks(serverMs - startMs) + Math.min(MAX_LEAD_TICKS, lead);
    return Math.min(tick, inTicks(this.lastMs.server - startMs) + MAX_BLIND_TICKS);
  }

  sendInput(input: Omit<InputPacket, 'kind' | 'key' | 'ackTick'>): void {
    if (this.key) this.send({ kind: 'input', key: this.key, ackTick: this.ackTick, ...input });
  }

  sendRelay(bytes: Uint8Array): void {
    if (this.key) this.send({ kind: 'relay', key: this.key, bytes });
  }

  leave(): void {
    if (this.key) this.send({ kind: 'leave', key: this.key });
    [this.key, this.goodbye] = [undefined, { cause: 'final', reason: 'You have left.' }];
  }

  /** What is no packet, or a kind that a later gateway has added, is passed over. */
  receive(bytes: Uint8Array, nowMs: number): void {
    try {
      this.take(decodeServerPacket(bytes), nowMs);
    } catch (error) {
      if (!(error instanceof PacketError)) throw error;
    }
  }

  private take(packet: ServerPacket, nowMs: number): void {
    const { options, lastMs } = this;
    if (packet.kind !== 'challenge') lastMs.heard = nowMs;
    switch (packet.kind) {
      case 'challenge':
        [this.cookie, lastMs.hello] = [packet.cookie, -Infinity];
        return;
      case 'welcome':
        [this.key, this.admission, lastMs.welcome] = [packet.key, packet.admission, nowMs];
        return options.onAdmitted?.(packet.admission);
      case 'goodbye':
        [this.key, this.goodbye] = [undefined, packet];
        return;
      case 'pong':
        lastMs.server = Math.max(lastMs.server, packet.serverMs);
        lastMs.pong = Math.max(lastMs.pong, packet.clientMs);
        return this.clock.add(packet.clientMs, packet.serverMs, nowMs);
      case 'roster':
        this.names = new Map(packet.people.map(({ player, name }) => [player, name]));
        return;
      case 'rumble':
        return options.onRumble?.(packet.strength);
      case 'relay':
        return options.onRelay?.(packet.bytes);
      case 'video':
        this.ackTick = Math.max(this.ackTick, packet.tick);
        return options.onVideo?.(packet, nowMs);
      case 'fragment': {
        const whole = this.pieces.add(packet);
        return whole && this.receive(whole, nowMs);
      }
      case 'state':
        return this.takeState(packet, nowMs);
    }
  }

  private takeState({ tick, baseTick, delta }: ServerPacket & { kind: 'state' }, nowMs: number): void {
    const { frames } = this;
    if (frames.has(tick) || (baseTick !== NO_TICK && !frames.has(baseTick))) return;
    const frame = decodeDelta(delta, tick, frames.get(baseTick));
    frames.set(tick, frame);
    this.ackTick = Math.max(this.ackTick, tick);
    for (const old of frames.keys()) if (old <= this.ackTick - KEPT_TICKS) frames.delete(old);
    this.options.onFrame?.(frame, nowMs);
  }

  private send(packet: ClientPacket): void {
    this.options.send(encodeClientPacket(packet));
  }
}
