import type { Clock } from '../../aif/sdk/index.js';

const LOG_EVERY_MS = 5000;

/**
 * Wraps a log function so that it drops each message that comes within five seconds of the last one written.
 */
export function throttleLog(
  clock: Pick<Clock, 'nowMs'>,
  log: (text: string) => void,
): (text: string) => void {
  let loggedAtMs = -Infinity;
  return (text) => {
    if (clock.nowMs() - loggedAtMs < LOG_EVERY_MS) return;
    loggedAtMs = clock.nowMs();
    log(text);
  };
}
