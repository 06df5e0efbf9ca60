import { performance } from 'node:perf_hooks';

type Send = (subject: string, bytes: Uint8Array) => void;

/** A burst is so many messages in a row, each within so long of the one before. */
const BURST = { messages: 16, gapMs: 0.1 };

/**
 * The nats client writes to its socket at the next `await`, so a loop that awaits between sends pays a system call
 * for each. This holds a burst back until the process has no promise left to run. Any other message goes at once.
 */
export class BurstBuffer {
  private readonly held: [string, Uint8Array][] = [];
  private inRow = 0;
  private lastMs = -Infinity;

  constructor(
    private readonly send: Send,
    private readonly nowMs = (): number => performance.now(),
  ) {}

  publish(subject: string, bytes: Uint8Array): void {
    const nowMs = this.nowMs();
    // A pause costs the burst half its length, so it outlives the write of its last part, but not slow work.
    this.inRow =
      nowMs - this.lastMs < BURST.gapMs ? Math.min(this.inRow + 1, 3 * BURST.messages) : this.inRow >> 1;
    this.lastMs = nowMs;
    if (this.inRow < BURST.messages) {
      this.release();
      this.send(subject, bytes);
    } else if (this.held.push([subject, bytes]) === 1) {
      process.nextTick(() => this.release());
    }
  }

  release(): void {
    if (this.held.length === 0) return;
    for (const [subject, bytes] of this.held.splice(0)) this.send(subject, bytes);
  }
}
