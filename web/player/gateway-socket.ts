import type { LinkPreset } from '../../netcode/link-model.js';
import { GatewayConnection, type GatewayConnectionOptions } from '../../spg/client/gateway-connection.js';
import { LinkConditioner } from '../../spg/client/link-conditioner.js';
import { type Figures, showLinkSliders, showStatus } from './panel.js';

/** It also keeps a game of any tick rate under the gateway's limit on packets. */
const UPDATE_MS = 5;
const WAIT_FOR_PLACE_MS = 3000;
const REDIAL_MS = 500;
const CUT_MS = 300;
/** Input that waits this long in our own socket is of no use any more. */
const MAX_UNSENT_BYTES = 16 * 1024;

/** The page's connection: a WebSocket that is dialled again when it closes, behind the sliders' faults. */
export class GatewaySocket {
  readonly connection: GatewayConnection;
  private readonly up: LinkConditioner;
  private readonly down: LinkConditioner;
  private socket!: WebSocket;
  private heardAtMs = 0;
  private counted = { atMs: performance.now(), up: 0, down: 0 };

  /** `onUpdate` is called every few milliseconds. */
  constructor(
    { token, ...options }: Omit<GatewayConnectionOptions, 'send'>,
    onUpdate: (nowMs: number) => void,
  ) {
    const faults: LinkPreset = { latencyMs: 0, jitterMs: 0, lossRatio: 0, burstPackets: 12 };
    // The tab keeps the player's own token, so that a reload finds the same player.
    const place = `token for ${token}`;
    this.connection = new GatewayConnection({
      ...options,
      token: sessionStorage.getItem(place) ?? token,
      send: (packet) => this.up.send(packet, performance.now()),
      onAdmitted(admission) {
        sessionStorage.setItem(place, admission.token);
        options.onAdmitted?.(admission);
      },
    });
    this.up = new LinkConditioner(faults, Math.random, (packet) => {
      const { socket } = this;
      if (socket.readyState === socket.OPEN && socket.bufferedAmount < MAX_UNSENT_BYTES)
        socket.send(packet as Uint8Array<ArrayBuffer>);
    });
    this.down = new LinkConditioner(faults, Math.random, (packet, nowMs) =>
      this.connection.receive(packet, nowMs),
    );
    showLinkSliders(faults, () => this.up.cut(CUT_MS, performance.now()));
    this.dial();
    const timer = setInterval(() => {
      const nowMs = performance.now();
      for (const part of [this.up, this.down, this.connection]) part.update(nowMs);
      onUpdate(nowMs);
      this.watch(nowMs);
      const { cause } = this.connection.goodbye ?? {};
      if (cause === undefined) return;
      clearInterval(timer);
      // With the link's own token, the page may get another player, and so begins again.
      const hadOwnToken = sessionStorage.getItem(place) !== null;
      sessionStorage.removeItem(place);
      if (cause === 'token' && hadOwnToken) location.reload();
      if (cause === 'full') setTimeout(() => location.reload(), WAIT_FOR_PLACE_MS);
    }, UPDATE_MS);
  }

  /** The rates are those since the last call. */
  figures(): Figures {
    const { connection, counted } = this;
    const now = (this.counted = { atMs: performance.now(), up: this.up.bytes, down: this.down.bytes });
    const rate = (way: 'up' | 'down'): string =>
      ((8 * (now[way] - counted[way])) / (now.atMs - counted.atMs)).toFixed(0);
    return {
      People: [...connection.names.values()].join(', '),
      'Round trip': `${connection.clock.roundTripMs()?.toFixed(0) ?? '-'} ms`,
      'Down, up': `${rate('down')}, ${rate('up')} kbit/s`,
    };
  }

  private watch(nowMs: number): void {
    const { goodbye, admission } = this.connection;
    const waiting = admission ? 'Reconnecting, unless the match has ended…' : 'Connecting…';
    const farewell = goodbye?.cause === 'full' ? `${goodbye.reason} Waiting for a place…` : goodbye?.reason;
    showStatus(farewell ?? (this.connection.isLive(nowMs) ? '' : waiting));
    // A socket whose network has gone may stay open for minutes.
    if (nowMs - this.heardAtMs > 10 * REDIAL_MS && goodbye === undefined) this.dial();
  }

  private dial(): void {
    const [old, socket] = [
      this.socket as WebSocket | undefined,
      new WebSocket(location.origin.replace('http', 'ws')),
    ];
    [this.socket, this.heardAtMs, socket.binaryType] = [socket, performance.now(), 'arraybuffer'];
    socket.onopen = () => this.connection.reset();
    socket.onmessage = ({ data }) =>
      this.down.send(new Uint8Array(data as ArrayBuffer), (this.heardAtMs = performance.now()));
    socket.onclose = () => {
      // A goodbye may still be held by the sliders' latency.
      const redial = (): void =>
        void (this.connection.goodbye === undefined && this.socket === socket && this.dial());
      setTimeout(redial, REDIAL_MS);
    };
    if (old) [old.onmessage, old.onclose] = [null, null];
    old?.close();
  }
}
