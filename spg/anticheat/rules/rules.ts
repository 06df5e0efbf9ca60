// The exact rules, and what breaking them counts for. The gateway applies them.
import { counted } from '../../wording.js';
import { decayFactor } from '../ewma.js';

/** What a player did who broke each. Lag can make a tick stale, and a real stick can overshoot, so those are no evidence. */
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

/** A player's offences against one rule. */
export interface Offences {
  rows: number;
  /** In how many different seconds they came, as faded at `second`, which is the last of them. */
  level: number;
  second: number;
}

/** One glitch is repeated in several packets, and may straddle two seconds. It takes a third to be flagged. */
const FLAGGED_LEVEL = 2.5;

export function addOffence(offences: Offences, rows: number, seconds: number): void {
  const second = Math.floor(seconds);
  offences.rows += rows;
  if (offences.level > 0 && second <= offences.second) return;
  offences.level = offences.level * decayFactor(second - offences.second) + 1;
  offences.second = second;
}

/** Undefined for a rule that is no evidence. One of another gateway's own is taken by its name. */
export function scoreRule(
  rule: string,
  offences: Offences,
  seconds: number,
): { score: number; reason: () => string } | undefined {
  const deed = Object.hasOwn(RULES, rule) ? RULES[rule as InputRule] : `broke the rule "${rule}"`;
  const { rows, level, second } = offences;
  if (deed === undefined) return undefined;
  return {
    score: (level * decayFactor(Math.floor(seconds) - second)) / FLAGGED_LEVEL,
    reason: () => `${deed} (${counted(rows, 'row')})`,
  };
}
