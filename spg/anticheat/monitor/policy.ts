import { truncateScore } from '../audit/audit-totals.js';
import type { Assessment } from './match-monitor.js';

export type Policy = 'report' | 'correct' | 'kick';

/** What is said when a player is flagged, or cleared. */
export interface Decision {
  score: number;
  flagged: boolean;
  fromTick: number;
  toTick: number;
  reasons: string[];
  action: Policy | 'clear';
}

/** Undefined unless the review changes anything. A kick is never taken back. */
export function decide(assessment: Assessment, policy: Policy): Decision | undefined {
  const { hasFlagChanged, isFlagged: flagged, fromTick, toTick } = assessment;
  if (!hasFlagChanged || (policy === 'kick' && !flagged)) return undefined;
  const reasons = flagged ? assessment.reasons() : ['the evidence has faded'];
  return {
    score: truncateScore(assessment.score),
    flagged,
    fromTick,
    toTick,
    reasons,
    action: flagged ? policy : 'clear',
  };
}

const DEEDS: Record<string, string> = {
  correct: 'flagged and corrected',
  kick: 'flagged and kicked',
  clear: 'cleared',
};

/** For a log, after the player's name. */
export function describeDecision({
  action,
  fromTick,
  toTick,
  reasons,
}: Pick<Decision, 'fromTick' | 'toTick' | 'reasons'> & { action: string }): string {
  return `is ${DEEDS[action] ?? 'flagged'}, on ticks ${fromTick} to ${toTick}: ${reasons.join('; ')}`;
}
