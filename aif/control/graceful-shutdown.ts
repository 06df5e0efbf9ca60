import { withTimeout } from '../platform/timeout.js';
import type { Supervisor } from './supervision/supervisor.js';

/** For each period of `stopMs` in which the backlog of a completed run does not shrink. */
const SPINNING_MESSAGES = 100;
const MAX_STALLS = 12;

/** What winding down needs from its run. */
export interface ShutdownCallbacks {
  /** It can change meanwhile: a stop cuts a long wind-down short. */
  isCompleted(): boolean;
  /** Resolves the next time that no message is in flight. */
  nextQuiet(): Promise<true>;
  fail(message: string): void;
  warn(message: string): void;
}

/**
 * Waits for quiet. A completed run gets more time while its backlog shrinks, and some while a slow handler
 * works. A cycle that spins without getting anywhere gets none.
 */
async function drain(
  supervisor: Supervisor,
  ending: ShutdownCallbacks,
  patienceMs: number,
): Promise<boolean> {
  const quiet = ending.nextQuiet();
  const { quiescence } = supervisor;
  supervisor.watch();
  let [least, consumed, stalls] = [Infinity, 0, 0];
  while (!(await withTimeout(patienceMs, quiet))) {
    stalls = quiescence.backlog < least ? 0 : stalls + 1;
    const isSpinning = stalls > 0 && quiescence.totalConsumed - consumed > SPINNING_MESSAGES;
    if (!ending.isCompleted() || isSpinning || stalls >= MAX_STALLS) return false;
    [least, consumed] = [Math.min(least, quiescence.backlog), quiescence.totalConsumed];
  }
  return true;
}

/** Stops timers, delivers what is in flight, runs the `stop` hooks, and delivers what they send. */
export async function shutDownGracefully(supervisor: Supervisor, ending: ShutdownCallbacks): Promise<void> {
  const { stopMs } = supervisor.timeouts;
  supervisor.halt();
  // A run that would count as completed must lose nothing, so it still restarts what fails.
  if (!ending.isCompleted()) supervisor.stopRestarting();
  const isDrained = await drain(supervisor, ending, stopMs);
  supervisor.stopRestarting();
  const late = await supervisor.runStopHooks();
  if (late.length > 0) {
    const message = `${late.join(', ')} did not stop within ${stopMs / 1000} s. Do long work before the stop hook.`;
    // A run that was told to stop has done as it was told. One that would count as completed has lost work.
    if (ending.isCompleted()) ending.fail(message);
    else ending.warn(message);
  }
  if (!(await drain(supervisor, ending, isDrained && late.length === 0 ? stopMs : stopMs / 5)))
    ending.warn('Some messages were still in flight at the end. They are counted as dropped.');
  await supervisor.drainTaps(supervisor.registry.running, stopMs);
}
