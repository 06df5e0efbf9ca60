import type { Assessment } from './match-monitor.js';
import { truncateScore } from './player-evidence.js';

/** What happens to a flagged player: they are only reported, the twin plays for them, or their input is refused. */
export type Policy = 'report' | 'correct' | 'kick';

/** What is announced when a player is flagged or cleared. A Verdict is a decision with the player's id. */
export interface Decision {
  score: number;
  flagged: boolean;
  fromTick: number;
  toTick: number;
  reasons: string[];
  action: Policy | 'clear';
}

/**
 * Applies a policy to an assessment, and returns undefined if nothing changes. A kick is never taken back, so a flag
 * that a patch could explain is only reported.
 */
export function decide(assessment: Assessment, policy: Policy): Decision | undefined {
  const { hasFlagChanged, isFlagged: flagged, fromTick, toTick } = assessment;
  if (!hasFlagChanged || (policy === 'kick' && !flagged)) return undefined;
  const decision = { score: truncateScore(assessment.score), flagged, fromTick, toTick };
  if (!flagged) {
    const reason = assessment.isExcused ? 'the model is stale' : 'the evidence has faded';
    return { ...decision, reasons: [reason], action: 'clear' };
  }
  return {
    ...decision,
    reasons: assessment.reasons(),
    action: assessment.isSharedByLobby ? 'report' : policy,
  };
}

const ACTION_WORDS: Record<string, string> = {
  correct: 'flagged and corrected',
  kick: 'flagged and kicked',
  clear: 'cleared',
};

/** Words a decision for a log line, in which it follows the player's name. */
export function describeDecision({
  action,
  fromTick,
  toTick,
  reasons,
}: Pick<Decision, 'fromTick' | 'toTick' | 'reasons'> & { action: string }): string {
  return `is ${ACTION_WORDS[action] ?? 'flagged'}, on ticks ${fromTick} to ${toTick}: ${reasons.join('; ')}`;
}
