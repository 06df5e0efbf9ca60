// Adds scored gaps up. The Summary, the dashboard and Prometheus all get their figures from these sums.
import type { GapScore, ScoreFigures } from '../wire.generated.js';

/** The model's name in the score of a sidecar that has none. */
export const NO_MODEL = 'none';

export type ScoredGap = Omit<GapScore, 'batch' | 'index'>;

/** The keys are stored in snapshots, so they must not change. */
export interface ScoreSums {
  gaps: number;
  twinError: number;
  classicError: number;
  withRadius: number;
  withinRadius: number;
}

/** Errors grow with the gap, so a few long gaps would outweigh all the short ones in a single mean. */
export const GAP_LENGTHS = ['short', 'medium', 'long'] as const;
export type GapLength = (typeof GAP_LENGTHS)[number];
export const LONGEST_GAP_MS = { short: 100, medium: 1000 };

export function gapLengthOf({ gapMs }: ScoredGap): GapLength {
  if (gapMs <= LONGEST_GAP_MS.short) return 'short';
  return gapMs <= LONGEST_GAP_MS.medium ? 'medium' : 'long';
}

export function forEachLength<Value>(valueOf: (length: GapLength) => Value): Record<GapLength, Value> {
  return { short: valueOf('short'), medium: valueOf('medium'), long: valueOf('long') };
}

export function sumsOf({ twinError, classicError, radius }: ScoredGap): ScoreSums {
  const withRadius = Number(!Number.isNaN(radius));
  return { gaps: 1, twinError, classicError, withRadius, withinRadius: Number(twinError <= radius) };
}

export function totalOf(parts: ScoreSums[]): ScoreSums {
  const total = { gaps: 0, twinError: 0, classicError: 0, withRadius: 0, withinRadius: 0 };
  const keys = Object.keys(total) as (keyof ScoreSums)[];
  for (const part of parts) for (const key of keys) total[key] += part[key];
  return total;
}

function figuresOf({ gaps, twinError, classicError, withRadius, withinRadius }: ScoreSums): ScoreFigures {
  const ratio = (sum: number, count: number): number | null =>
    count > 0 ? Number((sum / count).toPrecision(6)) : null;
  return {
    gaps,
    twinError: ratio(twinError, gaps),
    classicError: ratio(classicError, gaps),
    coverage: ratio(withinRadius, withRadius),
  };
}

/** The means over all gaps, and over those of each length. */
export function summarise(
  sums: Record<GapLength, ScoreSums>,
): ScoreFigures & { byLength: Record<GapLength, ScoreFigures> } {
  return {
    ...figuresOf(totalOf(Object.values(sums))),
    byLength: forEachLength((length) => figuresOf(sums[length])),
  };
}
