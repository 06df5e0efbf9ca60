import { rounded } from './audit-totals.js';
import type { Review } from './match-monitor.js';

export type Policy = 'report' | 'correct' | 'kick';

/** What is said when a player is flagged, or cleared. */
export interface Ruling {
  score: number;
  flagged: boolean;
  fromTick: number;
  toTick: number;
  reasons: string[];
  action: Policy | 'clear';
}

/** Undefined unless the review changes anything. A kick is never taken back. */
export function rulingOn(review: Review, policy: Policy): Ruling | undefined {
  const { isNews, isFlagged: flagged, fromTick, toTick } = review;
  if (!isNews || (policy === 'kick' && !flagged)) return undefined;
  const reasons = flagged ? review.reasons() : ['the evidence has faded'];
  return {
    score: rounded(review.score),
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
export function describeRuling({
  action,
  fromTick,
  toTick,
  reasons,
}: Pick<Ruling, 'fromTick' | 'toTick' | 'reasons'> & { action: string }): string {
  return `is ${DEEDS[action] ?? 'flagged'}, on ticks ${fromTick} to ${toTick}: ${reasons.join('; ')}`;
}
