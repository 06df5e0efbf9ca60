import { type LinkPreset, presetLink } from '../../netcode/link-model.js';
import type { Random } from '../../netcode/random.js';

/** Adds latency, jitter and loss to one direction of a real link, with the model that simulated clients use. */
export class LinkConditioner {
  /** How many bytes have been sent, lost packets included. */
  bytes = 0;
  private inFlight: { dueMs: number; packet: Uint8Array }[] = [];
  private readonly state = { isDown: false };
  private cutUntilMs = -Infinity;

  /** `conditions` may be changed at any time. */
  constructor(
    private readonly conditions: LinkPreset,
    private readonly random: Random,
    private readonly deliver: (packet: Uint8Array, nowMs: number) => void,
  ) {}

  /** Drops every packet that is sent in the next `durationMs`. */
  cut(durationMs: number, nowMs: number): void {
    this.cutUntilMs = nowMs + durationMs;
  }

  send(packet: Uint8Array, nowMs: number): void {
    this.bytes += packet.length;
    const delayMs = presetLink(this.conditions, this.random, this.state).delayMs(nowMs);
    if (delayMs !== undefined && nowMs >= this.cutUntilMs)
      this.inFlight.push({ dueMs: nowMs + delayMs, packet });
    this.update(nowMs);
  }

  /** Delivers the packets that are due. */
  update(nowMs: number): void {
    const due = this.inFlight.filter(({ dueMs }) => dueMs <= nowMs).sort((a, b) => a.dueMs - b.dueMs);
    this.inFlight = this.inFlight.filter(({ dueMs }) => dueMs > nowMs);
    for (const { packet } of due) this.deliver(packet, nowMs);
  }
}
