// The cheat rules that the gateway applies to every row of input, and how violations add up to a flag.
// `InputValidator` and `ReplayWindows` do the checking.
import { counted } from '../../wording.js';
import type { ExplainedScore } from '../detector.js';
import { decayFactor } from '../ewma.js';

/**
 * Each rule, with the reason that a flag gives for breaking it. A rule with no reason is no evidence of cheating:
 * lag can make a tick stale, and a real stick can overshoot its range by rounding.
 */
export const RULES = {
  value: 'sent values that the controller cannot give',
  combination: 'pressed buttons together that exclude each other',
  impersonation: 'sent input for another player',
  speed: 'sent input for ticks that had not come yet',
  flood: 'sent far more input than time allows',
  forgery: 'sent different input for one tick, or input for a tick that does not exist',
  stale: undefined,
  rounding: undefined,
} as const;

export type InputRule = keyof typeof RULES;

/** One player's violations of one rule. Snapshots store these keys. */
export interface Offences {
  /** How many rows broke the rule. */
  rows: number;
  /** A decaying count of the different seconds that had a violation, as it stood at `second`. */
  level: number;
  /** The last second of the match that had a violation. */
  second: number;
}

/** One glitch is repeated in several packets and may straddle two seconds, so a flag takes a third second. */
const FLAGGED_LEVEL = 2.5;

export function addOffence(offences: Offences, rows: number, seconds: number): void {
  const second = Math.floor(seconds);
  offences.rows += rows;
  if (offences.level > 0 && second <= offences.second) return;
  offences.level = offences.level * decayFactor(second - offences.second) + 1;
  offences.second = second;
}

/** Returns undefined for a rule that is no evidence. A swapped gateway may report rules of its own, which count too. */
export function scoreRule(
  rule: string,
  { rows, level, second }: Offences,
  seconds: number,
): ExplainedScore | undefined {
  const description = Object.hasOwn(RULES, rule) ? RULES[rule as InputRule] : `broke the rule "${rule}"`;
  if (description === undefined) return undefined;
  return {
    score: (level * decayFactor(Math.floor(seconds) - second)) / FLAGGED_LEVEL,
    reason: () => `${description} (${counted(rows, 'row')})`,
  };
}
