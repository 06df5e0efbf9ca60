import type { AimNode, OnDegraded } from '../../metadata/graph.js';

const FIRST_BACK_OFF_MS = 50;
const MAX_BACK_OFF_MS = 5000;

type FailurePolicy = Pick<AimNode, 'onDegraded' | 'mayFinish' | 'slot'>;

/**
 * The `OnDegraded` policy that applies to an AIM. One that may not finish the run cannot end it by declaring
 * `StopModule` either: it gets the policy that the workflow set for its position.
 */
export function effectiveOnDegraded({ onDegraded, mayFinish, slot }: FailurePolicy): OnDegraded {
  return mayFinish === false && onDegraded === 'StopModule' && slot
    ? slot.supervision.onDegraded
    : onDegraded;
}

export interface FailureContext {
  phase: 'starting' | 'running' | 'stopping';
  restarts: number;
  restartLimit: number;
  /** The restarts that count towards the exponential back-off. By default, all of them. */
  recentRestarts?: number;
  /** The AIM that threw, or all the AIMs of a worker that died. */
  lost: FailurePolicy[];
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
