import type { ClockMode } from '../metadata/graph.js';

export interface Timer {
  cancel(): void;
}

/**
 * The run's clock, in milliseconds from its start. A stepped clock stands still while any message is in
 * flight, then jumps to the next timer.
 */
export interface Clock {
  readonly mode: ClockMode;
  nowMs(): number;
  at(timeMs: number, callback: () => void | Promise<void>): Timer;
  after(delayMs: number, callback: () => void | Promise<void>): Timer;
  /**
   * Calls back at `firstAtMs + index * periodMs`, so lateness never adds up. `firstAtMs` is one period from now
   * by default. An AIM over eight periods behind skips to the current one, which shows as a jump in `index`.
   */
  every(periodMs: number, callback: (index: number) => void | Promise<void>, firstAtMs?: number): Timer;
}
