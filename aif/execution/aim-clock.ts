import type { Clock, Timer } from '../sdk/clock.js';
import type { Scheduler } from './scheduler.js';

type Task = () => void | Promise<void>;

const MAX_CATCH_UP_PERIODS = 8;

/** The clock as one AIM sees it. A due timer is handed to `enqueue`, to take its turn among the AIM's events. */
export function createClock(scheduler: Scheduler, enqueue: (task: Task) => void): Clock {
  const at = (timeMs: number, callback: Task): Timer => {
    let isCancelled = false;
    const timer = scheduler.schedule(timeMs, () => enqueue(() => (isCancelled ? undefined : callback())));
    return {
      cancel() {
        isCancelled = true;
        timer.cancel();
      },
    };
  };

  return {
    mode: scheduler.mode,
    nowMs: () => scheduler.nowMs(),
    at,
    after: (delayMs, callback) => at(scheduler.nowMs() + delayMs, callback),
    every(periodMs, callback, firstAtMs = scheduler.nowMs() + periodMs) {
      if (!(periodMs > 0)) throw new Error(`a period must be above 0 ms, but is ${periodMs}`);
      let timer: Timer;
      const arm = (index: number): void => {
        timer = at(firstAtMs + index * periodMs, () => {
          const current = Math.floor((scheduler.nowMs() - firstAtMs) / periodMs);
          const now = current - index > MAX_CATCH_UP_PERIODS ? current : index;
          arm(now + 1);
          return callback(now);
        });
      };
      arm(0);
      return { cancel: () => timer.cancel() };
    },
  };
}
