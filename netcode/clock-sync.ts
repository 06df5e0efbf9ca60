import { Slew } from './slew.js';

const SAMPLES = 16;
const SLEW = { rate: 0.05, jumpMs: 250 };

/**
 * The server's clock, as a client can know it from pings. Queues only ever add delay, so of the last samples the one
 * with the shortest round trip is trusted. A link that is slower one way leaves an error of half the difference.
 */
export class ClockSync {
  private samples: { roundTripMs: number; offsetMs: number }[] = [];
  private readonly slew = new Slew(SLEW.rate, SLEW.jumpMs);

  /** A ping left at `sentMs`, the server answered at its own `serverMs`, and the answer came at `receivedMs`. */
  add(sentMs: number, serverMs: number, receivedMs: number): void {
    const sample = { roundTripMs: receivedMs - sentMs, offsetMs: serverMs - (sentMs + receivedMs) / 2 };
    if (!(sample.roundTripMs >= 0 && Number.isFinite(sample.offsetMs))) return;
    // If a sample cannot be squared with another by any split of their delays, the server's clock has been paused.
    const agrees = ({ roundTripMs, offsetMs }: typeof sample): boolean =>
      Math.abs(offsetMs - sample.offsetMs) <= (roundTripMs + sample.roundTripMs) / 2 + 2;
    this.samples = [...this.samples.filter(agrees), sample].slice(-SAMPLES);
  }

  /** The round trip that this share of the last pings kept within. Undefined before the first. */
  roundTripMs(share = 0.5): number | undefined {
    const sorted = this.samples.map(({ roundTripMs }) => roundTripMs).sort((a, b) => a - b);
    return sorted[Math.min(sorted.length - 1, Math.floor(share * sorted.length))];
  }

  /** It runs at most 5% fast or slow, unless it is a quarter of a second off. Undefined before the first ping. */
  serverMs(nowMs: number): number | undefined {
    if (this.samples.length === 0) return undefined;
    const best = this.samples.reduce((a, b) => (b.roundTripMs <= a.roundTripMs ? b : a));
    return nowMs + this.slew.towards(best.offsetMs, nowMs);
  }
}
