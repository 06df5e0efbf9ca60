import type { ClockMode } from '../metadata/graph.js';

/** A timer that was set on a {@link Clock}. */
export interface Timer {
  /** Stops the timer. Its callback does not run again, even if it is already due. */
  cancel(): void;
}

/**
 * The run's clock, in milliseconds from the run's start. It stands still while the whole run is paused.
 *
 * A timer's callback takes its turn with the AIM's handlers, and an async one is awaited. If it throws, the AIM fails.
 */
export interface Clock {
  /**
   * `realtime` follows the wall clock. `stepped` is virtual time, which stands still while any message is in flight
   * and then jumps to the next timer, so a run goes as fast as its AIMs can work.
   */
  readonly mode: ClockMode;
  /** The current time. During set-up it is 0, even for an instance that joins a run after a restart or a swap. */
  nowMs(): number;
  /** Calls back once, at the time `timeMs`. If that has passed, it calls back as soon as it can. */
  at(timeMs: number, callback: () => void | Promise<void>): Timer;
  /** Calls back once, `delayMs` from now. */
  after(delayMs: number, callback: () => void | Promise<void>): Timer;
  /**
   * Calls back at `firstAtMs + index * periodMs`, for each `index` from 0, so one late call does not delay the rest.
   * An AIM that falls over eight periods behind skips to the current period, which shows as a jump in `index`.
   *
   * @param firstAtMs The time of the first call. The default is one period from now.
   *
   * @example
   * aim.clock.every(1000 / 60, (tick) => aim.send('Tick', tick));
   */
  every(periodMs: number, callback: (index: number) => void | Promise<void>, firstAtMs?: number): Timer;
}
