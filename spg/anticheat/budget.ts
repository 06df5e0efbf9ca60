import { counted } from '../wording.js';

/** The honest play that a layer's limits were set on. These keys are stored in detector.json. */
export interface HonestPlay {
  /** The player-minutes of honest play that the baselines were measured on. */
  minutes: number;
  /** How many of those minutes the twin's networks were not trained on. */
  heldOutMinutes: number;
}

export interface FalseAlarmBudget {
  /** The limits aim at one false flag in this many player-hours. */
  falseAlarmHours: number;
  /**
   * The player-minutes of honest play that the limits were set on, which bounds what is known of the rate of false
   * flags. Null if the model has no twin layer.
   */
  honestMinutes: number | null;
}

export function budgetOf({
  falseAlarmHours,
  twin,
}: {
  falseAlarmHours: number;
  twin: HonestPlay | null;
}): FalseAlarmBudget {
  return { falseAlarmHours, honestMinutes: twin?.minutes ?? null };
}

/** Play with no false flag shows, with 95% confidence, only that there are fewer than three in that much time. */
const RULE_OF_THREE = 3;

export function formatPlayTime(minutes: number): string {
  if (minutes < 1) return counted(Math.floor(60 * minutes), 'player-second');
  if (minutes < 10) return `${minutes.toFixed(1)} player-minutes`;
  return minutes < 120
    ? counted(Math.floor(minutes), 'player-minute')
    : counted(Math.floor(minutes / 60), 'player-hour');
}

/** States the budget of false flags only if there was enough honest play to support it. */
export function describeBudget({ falseAlarmHours, honestMinutes }: FalseAlarmBudget): string {
  if (honestMinutes === null) return 'Measure how often it flags honest players on other play of your own.';
  const provenMinutes = honestMinutes / RULE_OF_THREE;
  if (provenMinutes >= 60 * falseAlarmHours)
    return `Its limits are set for one false flag in ${counted(falseAlarmHours, 'player-hour')}.`;
  return (
    `Its limits come from ${formatPlayTime(honestMinutes)} of honest play, which cannot show that false flags are rarer than ` +
    `one in ${formatPlayTime(provenMinutes)}. Audit more honest play to measure that.`
  );
}
