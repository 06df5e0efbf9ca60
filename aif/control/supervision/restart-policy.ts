import type { AimNode, OnDegraded } from '../../metadata/graph.js';

const FIRST_BACK_OFF_MS = 50;
const MAX_BACK_OFF_MS = 5000;

type Failing = Pick<AimNode, 'onDegraded' | 'mayFinish' | 'slot'>;

/** An AIM that may not end the run cannot do so by declaring `StopModule` in a place that has another policy. */
export function effectiveOnDegraded({ onDegraded, mayFinish, slot }: Failing): OnDegraded {
  return mayFinish === false && onDegraded === 'StopModule' && slot
    ? slot.supervision.onDegraded
    : onDegraded;
}

export interface FailureContext {
  phase: 'starting' | 'running' | 'stopping';
  restarts: number;
  restartLimit: number;
  /** Those that the wait before the next one grows with: all, by default. */
  recentRestarts?: number;
  /** The AIM that threw, or all of a worker that died. */
  lost: Failing[];
}

export type Recovery = { action: 'restart'; delayMs: number } | { action: 'continue' } | { action: 'fail' };

/** What to do about a failure. A failed start always ends the run, and nothing restarts once it is stopping. */
export function decideRecovery({
  phase,
  restarts,
  recentRestarts = restarts,
  restartLimit,
  lost,
}: FailureContext): Recovery {
  if (phase === 'starting') return { action: 'fail' };
  if (phase === 'running' && restarts < restartLimit) {
    return { action: 'restart', delayMs: Math.min(MAX_BACK_OFF_MS, FIRST_BACK_OFF_MS * 2 ** recentRestarts) };
  }
  return { action: lost.some((node) => effectiveOnDegraded(node) === 'StopModule') ? 'fail' : 'continue' };
}
