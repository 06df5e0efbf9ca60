import { performance } from 'node:perf_hooks';

type Send = (subject: string, bytes: Uint8Array) => void;

/** A burst is at least `messages` messages in a row, each within `gapMs` of the one before. */
const BURST = { messages: 16, gapMs: 0.1 };
const MAX_STREAK = 3 * BURST.messages;

/**
 * Coalesces bursts of messages into one socket write. The nats client writes to its socket at the next `await`, so
 * a loop that awaits between sends would pay a system call for each. A burst is held until the process has no
 * promise left to run. Any other message is sent at once.
 */
export class BurstBuffer {
  private readonly held: [string, Uint8Array][] = [];
  private streak = 0;
  private lastMs = -Infinity;

  constructor(
    private readonly send: Send,
    private readonly nowMs = (): number => performance.now(),
  ) {}

  publish(subject: string, bytes: Uint8Array): void {
    const nowMs = this.nowMs();
    // A pause halves the streak and does not reset it. So a burst survives the pause in which it is written to the
    // socket, while slow work between sends soon ends it.
    const isClose = nowMs - this.lastMs < BURST.gapMs;
    this.streak = isClose ? Math.min(this.streak + 1, MAX_STREAK) : this.streak >> 1;
    this.lastMs = nowMs;
    if (this.streak < BURST.messages) {
      this.release();
      this.send(subject, bytes);
      return;
    }
    this.held.push([subject, bytes]);
    if (this.held.length === 1) process.nextTick(() => this.release());
  }

  release(): void {
    if (this.held.length === 0) return;
    for (const [subject, bytes] of this.held.splice(0)) this.send(subject, bytes);
  }
}
