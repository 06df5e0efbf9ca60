// How many consecutive requests with lower ticks than the latest prove that a server has begun a new round.
import type { RowComparison } from './round-digest.js';

/** What is known about a request whose tick is behind the round's latest. */
export interface RestartEvidence {
  /** `far` is more than the counter's `nearTicks` behind. */
  distance: 'near' | 'far';
  /** `opening` if the sequence of such requests began at a tick where a round would begin. */
  start: 'opening' | 'other';
  rows: RowComparison;
  /** The tick is older than the digest's window, so conflicting rows would go unnoticed. */
  isBeforeWindow: boolean;
  /** The request carries the current round's name. */
  isNamed: boolean;
}

type Thresholds = Record<RestartEvidence['start'], number>;

/**
 * `Infinity` means that such requests never prove a restart. Repeated rows from a round's first tick do
 * count, because rounds often open alike, and a server seldom sends everything again from the first tick.
 */
const THRESHOLDS: Record<RestartEvidence['distance'], Record<RowComparison, Thresholds>> = {
  near: {
    conflict: { opening: 1, other: 3 },
    unknownPlayers: { opening: 8, other: Infinity },
    repeat: { opening: 8, other: Infinity },
    newRows: { opening: Infinity, other: Infinity },
  },
  far: {
    conflict: { opening: 1, other: 3 },
    unknownPlayers: { opening: 1, other: 3 },
    repeat: { opening: 2, other: Infinity },
    newRows: { opening: 8, other: 384 },
  },
};
const MAX_BEFORE_WINDOW: Thresholds = { opening: 2, other: 3 };
/**
 * The round's name is strong evidence against a restart, but a server that was restarted may reuse a name.
 */
const MIN_IF_NAMED = 96;

export function restartThreshold({
  distance,
  start,
  rows,
  isBeforeWindow,
  isNamed,
}: RestartEvidence): number {
  let threshold = THRESHOLDS[distance][rows][start];
  if (distance === 'far' && isBeforeWindow) threshold = Math.min(threshold, MAX_BEFORE_WINDOW[start]);
  return isNamed ? Math.max(threshold, MIN_IF_NAMED) : threshold;
}
