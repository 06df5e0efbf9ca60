// States the rate of false flags that a detector's honest play can support, beside the rate that its limits aim at.
import { counted, formatPercent } from '../wording.js';
import { poissonUpperBound } from './poisson.js';

/** How the limits did on honest players who took no part in setting them. These keys are stored in detector.json. */
export interface FalseFlagCheck {
  /** How many people were judged. If the ids seem to name seats, each player of each match counts as one. */
  people: number;
  /** Their play, in player-hours. */
  hours: number;
  /** How many of their plays were flagged. A play is one player's part in one match. */
  flags: number;
}

/** The honest play that a layer's limits were set on. These keys are stored in detector.json. */
export interface HonestPlay {
  /** The player-minutes of honest play that the baselines were measured on. */
  minutes: number;
  /** How many of those minutes the twin's networks were not trained on. */
  heldOutMinutes: number;
  /** Absent if there were too few people for it, and from detectors before version 3. */
  check?: FalseFlagCheck;
}

export interface MeasuredFalseFlags extends FalseFlagCheck {
  /** The exact 95% upper bound on the false flags in one player-hour, if they follow a Poisson distribution. */
  maxPerHour: number;
}

export interface FalseAlarmBudget {
  /** The limits aim at one false flag in this many player-hours. */
  falseAlarmHours: number;
  /**
   * The player-minutes of honest play that the limits were set on, which bounds what is known of the rate of false
   * flags. Null if the model has no twin layer.
   */
  honestMinutes: number | null;
  /**
   * The twin layer's false flags on that play, with each person judged by limits that were set on the others. Null if
   * training did not count them.
   */
  falseFlags: MeasuredFalseFlags | null;
  /** How many honest players the classifier's limit was set on. Null if the model has no classifier. */
  classifierHonestPlayers: number | null;
}

const CONFIDENCE = 0.95;

export function budgetOf({
  falseAlarmHours,
  twin,
  labels,
}: {
  falseAlarmHours: number;
  twin: HonestPlay | null;
  labels: { honest: number } | null;
}): FalseAlarmBudget {
  const check = twin?.check;
  return {
    falseAlarmHours,
    honestMinutes: twin?.minutes ?? null,
    falseFlags: check
      ? { ...check, maxPerHour: poissonUpperBound(check.flags, CONFIDENCE) / check.hours }
      : null,
    classifierHonestPlayers: labels?.honest ?? null,
  };
}

export function formatPlayTime(minutes: number): string {
  if (minutes < 1) return counted(Math.floor(60 * minutes), 'player-second');
  if (minutes < 10) return `${minutes.toFixed(1)} player-minutes`;
  return minutes < 120
    ? counted(Math.floor(minutes), 'player-minute')
    : counted(Math.floor(minutes / 60), 'player-hour');
}

function describeMeasured({ people, hours, flags, maxPerHour }: MeasuredFalseFlags): string {
  return (
    `Cross-validation counted ${counted(flags, 'false flag')} in ${formatPlayTime(60 * hours)} from ${counted(people, 'player')}: ` +
    `with 95% confidence, at most one in ${formatPlayTime(60 / maxPerHour)}.`
  );
}

/** Even with no false flag, play supports only the bound of a count of zero. */
function describeUnmeasured(minutes: number): string {
  const bestMinutes = minutes / poissonUpperBound(0, CONFIDENCE);
  return (
    `Its limits come from ${formatPlayTime(minutes)} of honest play, which cannot show that false flags are rarer than ` +
    `one in ${formatPlayTime(bestMinutes)}. Training did not count them.`
  );
}

/** The exact binomial bound on the share that is flagged, had none of these players been. */
function describeClassifier(players: number): string {
  const share = 1 - (1 - CONFIDENCE) ** (1 / players);
  return `The classifier's limit comes from ${counted(players, 'honest player')}, who cannot show that it flags under ${formatPercent(share)} of such players.`;
}

function describeAim({ falseAlarmHours, falseFlags, classifierHonestPlayers }: FalseAlarmBudget): string {
  const aim = `one false flag in ${falseAlarmHours} player-hour${falseAlarmHours === 1 ? '' : 's'}`;
  const isMet = falseFlags !== null && falseFlags.maxPerHour * falseAlarmHours <= 1;
  if (isMet && classifierHonestPlayers === null) return `That meets the aim of ${aim}.`;
  return `The aim of ${aim} is not confirmed. Audit more honest play to measure it.`;
}

/** States the rate of false flags that the honest play supports, and whether that confirms the aim. */
export function describeBudget(budget: FalseAlarmBudget): string {
  const { honestMinutes, falseFlags, classifierHonestPlayers } = budget;
  const sentences: string[] = [];
  if (falseFlags) sentences.push(describeMeasured(falseFlags));
  else if (honestMinutes !== null) sentences.push(describeUnmeasured(honestMinutes));
  if (classifierHonestPlayers !== null) sentences.push(describeClassifier(classifierHonestPlayers));
  return [...sentences, describeAim(budget)].join(' ');
}
