import { randomBytes, timingSafeEqual } from 'node:crypto';
import { trustedLag } from '../../../netcode/lag-compensation.js';
import { MAX_AHEAD_TICKS } from '../../anticheat/rules/replay-window.js';
import type { ControllerBlock, GS, People } from '../../game/messages/wire.generated.js';
import { unlessMalformed } from '../packets/bytes.js';
import {
  type ClientPacket,
  decodeClientPacket,
  type HelloPacket,
  type InputPacket,
  KEY_BYTES,
  MAX_DATAGRAM_BYTES,
  MAX_RELAY_BYTES,
  NO_TICK,
  PROTOCOL_VERSION,
} from '../packets/client-packets.js';
import {
  encodeServerPacket,
  type Goodbye,
  type MatchAdmission,
  type ServerPacket,
} from '../packets/server-packets.js';
import type { ClientConnection, ConnectionHandler } from './connection.js';
import { claimSlot, REMOVED, type SlotTable } from './player-slots.js';
import { StateReplicator } from './state-replicator.js';
import { TokenBucket } from './token-bucket.js';

export interface SessionManagerOptions {
  matchInfo: Omit<MatchAdmission, 'player' | 'token'>;
  rewindTicks: number;
  /** The run's clock, which a pause stops, and one that goes on. */
  matchMs: () => number;
  wallMs: () => number;
  /** A player has passed between a simulated client and a person, or from one of a person's clients to another. */
  onHandOver?: (player: number) => void;
  /** In lockstep: what a person's peer sends. It may throw a `PacketError`. */
  onRelay?: (player: number, bytes: Uint8Array) => void;
  log: (message: string) => void;
  onDropped: (why: string) => void;
}

interface Session {
  player: number;
  connection: ClientConnection;
  key: Uint8Array;
  ackTick: number;
  newestTick: number;
  lagTicks: number;
  wantsTwin: boolean;
  wantsDeltas: boolean;
  waiting: ControllerBlock[];
}

/** An honest client sends a packet a tick and five pings a second, and after a stall all that was held back. */
const PACKETS = { perSecond: 250, burst: 750 };
/** A welcome may hold a map. */
const HELLO_COST = 25;
const RELAYED_BYTES_A_PACKET = 4096;
/** Input waits only while the run is paused. */
const MAX_WAITING = 750;
/** So long, a silent player is the twin's and then stands still. After that a bot has them. */
const HOLD_MS = 10_000;
/** In milliseconds: what a client adds to show states smoothly, and how far its claim may be from our estimate. */
const LAG = { interpolation: 50, tolerance: 200 };

/** The people of a match, with no I/O: who they are, what they sent, and what each is sent. */
export class SessionManager implements ConnectionHandler {
  private readonly sessions = new Map<ClientConnection, Session>();
  private readonly feed = new StateReplicator();
  /** By player, so that joining again refills neither. */
  private readonly allowances: TokenBucket[];
  private readonly heardMs: number[];

  constructor(
    private readonly options: SessionManagerOptions,
    readonly lobby: SlotTable,
  ) {
    this.allowances = lobby.places.map(() => new TokenBucket(PACKETS, options.wallMs()));
    this.heardMs = lobby.places.map(() => options.wallMs());
  }

  get maxBytes(): number {
    return this.options.onRelay ? MAX_RELAY_BYTES : MAX_DATAGRAM_BYTES;
  }

  decode(bytes: Uint8Array): ClientPacket | undefined {
    return unlessMalformed(() => decodeClientPacket(bytes), this.options.onDropped);
  }

  receive(connection: ClientConnection, packet: ClientPacket): void {
    const session = this.sessions.get(connection);
    if (packet.kind === 'hello' && !session) return this.greet(connection, packet);
    // The key comes first, so that a forged address spends nobody's allowance.
    if (!session || !(packet.kind === 'hello' || timingSafeEqual(packet.key, session.key)))
      return this.options.onDropped('its sender has not joined');
    if (!this.hear(session.player, costOf(packet))) return;
    if (packet.kind === 'hello') this.welcome(session);
    else if (packet.kind === 'input') this.takeInput(session, packet);
    else if (packet.kind === 'leave') this.release(session.player, 'left');
    else if (packet.kind === 'relay') this.takeRelay(session, packet.bytes);
    else send(connection, { kind: 'pong', clientMs: packet.clientMs, serverMs: this.options.matchMs() });
  }

  isAdmitted(connection: ClientConnection): boolean {
    return this.sessions.has(connection);
  }

  /** The player is still held, for the person to come back to. */
  disconnect(connection: ClientConnection): void {
    this.sessions.delete(connection);
  }

  isHeld(player: number): boolean {
    return this.lobby.places[player]?.isHeld === true;
  }

  /** All the Controller Data since the last call. */
  drainInput(): ControllerBlock[] {
    return [...this.sessions.values()].flatMap(({ waiting }) => waiting.splice(0));
  }

  /** Gives the players of people who have long been silent back to the bots. */
  releaseIdleSlots(): void {
    this.heardMs.forEach((heardMs, player) => {
      if (this.options.wallMs() - heardMs > HOLD_MS) this.release(player, 'fell silent');
    });
  }

  people(): People['people'] {
    return this.lobby.places.flatMap(({ isHeld, name }, player) => {
      const session = this.sessionOf(player);
      const { lagTicks = 0, wantsTwin = true } = session ?? {};
      return isHeld ? { player, name, isConnected: session !== undefined, lagTicks, wantsTwin } : [];
    });
  }

  publish(state: GS): void {
    const rumbles = this.feed.add(state);
    for (const { connection, player, ackTick, wantsDeltas } of this.sessions.values()) {
      // A Thin Client gets pictures, and no state.
      if (this.options.matchInfo.setting === 'online')
        connection.send(this.feed.packetFor(wantsDeltas ? ackTick : NO_TICK));
      if (rumbles.has(player)) send(connection, { kind: 'rumble', strength: rumbles.get(player)! });
    }
  }

  sendTo(player: number, packet: ServerPacket): void {
    this.sessionOf(player)?.connection.send(encodeServerPacket(packet));
  }

  sendRoster(): void {
    const people = this.people().map(({ player, name }) => ({ player, name }));
    for (const { connection } of this.sessions.values()) send(connection, { kind: 'roster', people });
  }

  kick(player: number): void {
    const place = this.lobby.places[player];
    if (place) place.isBarred = true;
    this.release(player, 'was kicked', REMOVED.reason);
  }

  close(reason?: string): void {
    for (const { connection } of [...this.sessions.values()]) this.dismiss(connection, reason);
  }

  private greet(connection: ClientConnection, { version, token, name }: HelloPacket): void {
    if (version !== PROTOCOL_VERSION)
      return this.dismiss(
        connection,
        `This gateway speaks version ${PROTOCOL_VERSION}, and the client ${version}.`,
      );
    const player = claimSlot(this.lobby, token, name);
    if (typeof player !== 'number') return this.dismiss(connection, player);
    if (!this.hear(player, HELLO_COST)) return connection.close();
    const earlier = this.sessionOf(player);
    if (earlier) this.dismiss(earlier.connection, 'You have joined from somewhere else.');
    const session: Session = {
      player,
      connection,
      key: randomBytes(KEY_BYTES),
      ackTick: NO_TICK,
      newestTick: NO_TICK,
      lagTicks: 0,
      wantsTwin: true,
      wantsDeltas: true,
      waiting: [],
    };
    this.sessions.set(connection, session);
    this.options.onHandOver?.(player);
    this.options.log(`${this.lobby.places[player]!.name} joined as player ${player}`);
    this.welcome(session);
    this.sendRoster();
  }

  private hear(player: number, cost: number): boolean {
    const nowMs = (this.heardMs[player] = this.options.wallMs());
    const isAllowed = this.allowances[player]!.spend(cost, nowMs);
    if (!isAllowed) this.options.onDropped(`player ${player} sends over ${PACKETS.perSecond} a second`);
    return isAllowed;
  }

  private welcome({ connection, key, player }: Session): void {
    const admission = { ...this.options.matchInfo, player, token: this.lobby.places[player]!.token! };
    send(connection, { kind: 'welcome', key, admission });
  }

  private takeInput(session: Session, input: InputPacket): void {
    const { controllerID, firstTick, tickCount, inputs, ackTick } = input;
    const ids = new Uint32Array(tickCount).fill(session.player);
    const ticks = Int32Array.from(ids, (_, row) => firstTick + row);
    if (session.waiting.length < MAX_WAITING)
      session.waiting.push({ controllerID, clientIDs: ids, playerIDs: ids, ticks, inputs });
    const newestTick = firstTick + tickCount - 1;
    // A packet that was overtaken says nothing new of the client.
    if (newestTick < session.newestTick && newestTick >= session.newestTick - MAX_AHEAD_TICKS) return;
    const { matchInfo, rewindTicks } = this.options;
    const inTicks = (ms: number): number => Math.round((ms * matchInfo.tickRate) / 1000);
    const measured = newestTick - ackTick + inTicks(LAG.interpolation);
    const limits = { window: rewindTicks, tolerance: inTicks(LAG.tolerance) };
    const lagTicks =
      input.lagTicks > 0 && ackTick !== NO_TICK ? trustedLag(input.lagTicks, measured, limits) : 0;
    const { wantsTwin, wantsDeltas } = input;
    Object.assign(session, { newestTick, ackTick, lagTicks, wantsTwin, wantsDeltas });
  }

  private takeRelay({ player }: Session, bytes: Uint8Array): void {
    const { onRelay, onDropped } = this.options;
    if (onRelay) unlessMalformed(() => onRelay(player, bytes), onDropped);
    else onDropped('it is for a lockstep match');
  }

  private sessionOf(player: number): Session | undefined {
    return [...this.sessions.values()].find((session) => session.player === player);
  }

  private release(player: number, how: string, reason?: string): void {
    const [place, session] = [this.lobby.places[player], this.sessionOf(player)];
    if (!place?.isHeld) return;
    place.isHeld = false;
    if (session) this.dismiss(session.connection, reason);
    this.options.onHandOver?.(player);
    this.options.log(`${place.name} ${how}`);
  }

  /** A client that is given no reason may try again. */
  private dismiss(connection: ClientConnection, why?: string | Goodbye): void {
    this.sessions.delete(connection);
    if (why)
      send(connection, {
        kind: 'goodbye',
        ...(typeof why === 'string' ? { cause: 'final', reason: why } : why),
      });
    connection.close();
  }
}

function costOf(packet: ClientPacket): number {
  if (packet.kind === 'relay') return 1 + Math.floor(packet.bytes.length / RELAYED_BYTES_A_PACKET);
  return packet.kind === 'hello' ? HELLO_COST : 1;
}

function send(connection: ClientConnection, packet: ServerPacket): void {
  connection.send(encodeServerPacket(packet));
}
