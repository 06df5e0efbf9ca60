import { type LinkPreset, presetLink } from '../../netcode/link-model.js';
import type { Random } from '../../netcode/random.js';

/** One direction of a link that is made worse on purpose, with the model of the simulated clients' links. */
export class LinkConditioner {
  bytes = 0;
  private held: { dueMs: number; packet: Uint8Array }[] = [];
  private readonly state = { isDown: false };
  private cutUntilMs = -Infinity;

  /** `faults` may be changed at any time. */
  constructor(
    private readonly faults: LinkPreset,
    private readonly random: Random,
    private readonly deliver: (packet: Uint8Array, nowMs: number) => void,
  ) {}

  /** Loses all that is sent for so long. */
  cut(durationMs: number, nowMs: number): void {
    this.cutUntilMs = nowMs + durationMs;
  }

  send(packet: Uint8Array, nowMs: number): void {
    this.bytes += packet.length;
    const delayMs = presetLink(this.faults, this.random, this.state).delayMs(nowMs);
    if (delayMs !== undefined && nowMs >= this.cutUntilMs) this.held.push({ dueMs: nowMs + delayMs, packet });
    this.update(nowMs);
  }

  update(nowMs: number): void {
    const due = this.held.filter(({ dueMs }) => dueMs <= nowMs).sort((a, b) => a.dueMs - b.dueMs);
    this.held = this.held.filter(({ dueMs }) => dueMs > nowMs);
    for (const { packet } of due) this.deliver(packet, nowMs);
  }
}
