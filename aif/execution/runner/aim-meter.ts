import type { AimNode } from '../../metadata/graph.js';
import type { CounterTable } from '../counters.js';
import { type DurationHistogram, emptyHistogram, observe } from '../histogram.js';

/** An AIM is degraded after this many missed deadlines in a row. */
const MISSES_TO_DEGRADE = 3;

/** What one AIM has done since its last restart. */
export interface AimCounters {
  /** How long its handlers and timers took. */
  handling: DurationHistogram;
  deadlineMisses: number;
  /** For each input: from the sending of a message to the end of its handler. */
  latencies: Map<string, DurationHistogram>;
  outputs: Map<string, { sent: number; bytes: number }>;
  /** The counters that the AIM declares. */
  own: CounterTable;
}

/** Times an AIM's events, and checks them against its `Deadline`. The caller passes the time in. */
export class AimMeter {
  counters: AimCounters = {
    handling: emptyHistogram(),
    deadlineMisses: 0,
    latencies: new Map(),
    outputs: new Map(),
    own: new Map(),
  };

  private readonly deadlineMs: number;
  private readonly stuckMs: number;
  private startedAtMs: number | undefined;
  private missesInRow = 0;

  constructor(
    node: Pick<AimNode, 'deadlineMs' | 'periodMs' | 'livenessMs'>,
    /** Called with a reason when the AIM becomes degraded, and with none when it recovers. */
    private readonly onHealth: (reason?: string) => void,
  ) {
    this.deadlineMs = node.deadlineMs ?? node.periodMs ?? Infinity;
    this.stuckMs = Math.max(node.livenessMs ?? 0, MISSES_TO_DEGRADE * this.deadlineMs);
  }

  begin(nowMs: number): void {
    this.startedAtMs = nowMs;
  }

  /** Returns how long the event took. An event that waited for another AIM is not checked against the deadline. */
  end(nowMs: number, hasWaited: boolean): number {
    const tookMs = nowMs - this.startedAtMs!;
    this.startedAtMs = undefined;
    observe(this.counters.handling, tookMs);
    if (hasWaited) return tookMs;
    if (tookMs <= this.deadlineMs) {
      if (this.missesInRow >= MISSES_TO_DEGRADE) this.onHealth();
      this.missesInRow = 0;
      return tookMs;
    }
    this.counters.deadlineMisses++;
    if (++this.missesInRow === MISSES_TO_DEGRADE) {
      const last = `the last event took ${tookMs.toFixed(1)} ms`;
      this.onHealth(
        `it missed its deadline of ${this.deadlineMs} ms ${MISSES_TO_DEGRADE} times in a row (${last})`,
      );
    }
    return tookMs;
  }

  /**
   * Returns an error message if the current handler has run for far too long. An async handler that never ends does
   * not stop the worker's heartbeat, so the liveness check would miss it.
   */
  checkStuck(nowMs: number): string | undefined {
    if (nowMs - (this.startedAtMs ?? nowMs) <= this.stuckMs) return undefined;
    return `a handler has not ended after ${this.stuckMs / 1000} s, and its deadline is ${this.deadlineMs} ms`;
  }

  countHandled(port: string, latencyMs: number): void {
    let histogram = this.counters.latencies.get(port);
    if (!histogram) this.counters.latencies.set(port, (histogram = emptyHistogram()));
    observe(histogram, latencyMs);
  }

  countSent(port: string, bytes: number): void {
    let counts = this.counters.outputs.get(port);
    if (!counts) this.counters.outputs.set(port, (counts = { sent: 0, bytes: 0 }));
    counts.sent++;
    counts.bytes += bytes;
  }
}
