// The rules that recognise input columns: sticks, pedals and buttons.
import type { InputColumn } from '../../game/layout.generated.js';
import { type ColumnStats, MAX_DISTINCT } from '../statistics.js';
import {
  changeCount,
  formatRange,
  type GuessRule,
  isBinary,
  NO_NEIGHBOURS,
  type RuleResult,
} from './guess-rule.js';
import type { SurveyedColumn } from './survey.js';
import { looksLike, stemOf } from './vocabulary.js';

/** A control that comes within `NEAR_END_SHARE` of one of these maximums is assumed to reach it. */
const USUAL_RANGES = [100, 127, 255, 1000, 32_767];
const NEAR_END_SHARE = 0.95;
/** A control that is at the ends of its range in this share of the rows has been pushed as far as it goes. */
const AT_END_SHARE = 0.05;
/** A control moves each way in at least this share of its changes. */
const BOTH_WAYS_SHARE = 0.05;
const PEDAL = /throttle|brake|gas|clutch|accel|pedal/i;

/**
 * The maximum of a control's range. If it was never pushed to its end, this is a round number, so that two drafts
 * agree.
 */
function fullRange(stats: ColumnStats): number {
  const observed = Math.max(1, Math.ceil(Math.max(-stats.min, stats.max)));
  // A signed integer goes one further down than up.
  const slack = stats.min < 0 ? 1 : 0;
  const usual = USUAL_RANGES.find((end) => observed <= end + slack && observed >= end * NEAR_END_SHARE);
  if (usual) return usual;
  const isReached = stats.min < 0 ? -stats.min === stats.max : stats.atMax >= stats.filled * AT_END_SHARE;
  if (isReached) return observed;
  const isLikelyByte = stats.isWhole && observed > 100 && observed < 255;
  return isLikelyByte ? 255 : 10 ** Math.ceil(Math.log10(observed));
}

function analogueGuess({ name, stats }: SurveyedColumn, reason: string): RuleResult {
  const max = fullRange(stats);
  // A signed byte goes one further down than up.
  const lowest = stats.min < -max || [127, 32_767].includes(max) ? -max - 1 : -max;
  const isCentred = stats.min < 0 || (stats.isWhole && max === 1 && isAxisName(name));
  const input: InputColumn = { kind: 'analogue', min: isCentred ? lowest : 0, max };
  const check = max === 1 ? undefined : "Is that the control's full range?";
  return { input, reason: `${reason}; ${formatRange(stats)}`, check };
}

/** A control rests at the ends of a usual range, and goes both ways. A measurement only passes through its extremes. */
function behavesLikeControl({ min, max, atMin, atMax, filled, rises, falls }: ColumnStats): boolean {
  const isUsual = [1, ...USUAL_RANGES].includes(max) && min >= -max - 1;
  const cellsAtEnds = atMax + (min === 0 || min <= -max ? atMin : 0);
  return isUsual && rises > 0 && falls > 0 && cellsAtEnds >= filled * AT_END_SHARE;
}

/**
 * Rules out two kinds of small value: progress through a lap, which only rises, and an angle such as a body's pitch.
 */
function mayBeControl({ name, stats }: SurveyedColumn): boolean {
  return (
    !looksLike(name, 'angle') && Math.min(stats.rises, stats.falls) >= changeCount(stats) * BOTH_WAYS_SHARE
  );
}

/** Tells a pedal from a measurement of the same name, such as "accel", by its values and its neighbours. */
export const pedalRule: GuessRule = (column, { isNextToInput, pedalMax }) => {
  const { name, isText, stats } = column;
  const isNamedLikePedal = looksLike(name, 'pedal') || (PEDAL.test(name) && isControlName(name));
  if (isText || stats.min < 0 || !isNamedLikePedal) return undefined;
  if (stats.max === 0 && pedalMax !== undefined)
    return { input: { kind: 'analogue', min: 0, max: pedalMax }, reason: 'a pedal that is never used' };
  // A name that can only be a control's, such as "brake", is left to `inputRule`.
  if (!looksLike(name, 'pedal')) return undefined;
  if (isBinary(column))
    return isNextToInput ? { input: { kind: 'digital' }, reason: '0 or 1, beside other inputs' } : undefined;
  const fitsOthers = isNextToInput && (stats.max <= 1 || (stats.isWhole && stats.max <= 255));
  return behavesLikeControl(stats) || fitsOthers
    ? analogueGuess(column, 'keeps to the range of a pedal')
    : undefined;
};

/** An axis of a stick is analogue, even if a recording has it only at 0 and 1. */
function isAxisName(name: string): boolean {
  return (
    /(horizontal|vertical|steer(ing)?)$/i.test(name) ||
    (stemOf(name) !== undefined &&
      /stick|axis|move|look|aim|dir/i.test(name) &&
      (isControlName(name) || looksLike(name, 'steering')))
  );
}

function isControlName(name: string): boolean {
  return looksLike(name, 'control') && !looksLike(name, 'gauge');
}

export const inputRule: GuessRule = (column, { isAmongInputs }) => {
  const { name, isText, stats } = column;
  const isControl = isControlName(name);
  const holdsSeveralButtons =
    !isBinary(column) && (isText || looksLike(name, 'bitField')) && stats.distinct < MAX_DISTINCT;
  if (isControl && holdsSeveralButtons) {
    const check = 'To use it as input, export a column of 0 and 1 for each button.';
    return {
      state: { kind: 'category', engine: 'behaviour' },
      reason: 'several buttons in one column',
      check,
    };
  }
  if (isText) return undefined;
  if (isBinary(column) && !isAxisName(name)) {
    if (isControl || looksLike(name, 'verb'))
      return { input: { kind: 'digital' }, reason: 'named like a button; 0 or 1' };
    if (!isAmongInputs) return undefined;
    return { input: { kind: 'digital' }, reason: '0 or 1, beside other inputs', check: 'Is it a button?' };
  }
  const isWithinOne = stats.min >= -1 && stats.max <= 1;
  if (isControl || (looksLike(name, 'steering') && (isWithinOne || stemOf(name) !== undefined)))
    return analogueGuess(column, 'named like a control');
  const fitsControl = (isWithinOne && mayBeControl(column)) || behavesLikeControl(stats);
  if (!isAmongInputs || !fitsControl) return undefined;
  return { ...analogueGuess(column, 'beside other inputs'), check: 'Is it a control?' };
};

/** The maximum of the first analogue pedal's range. */
export function findPedalMax(columns: SurveyedColumn[]): number | undefined {
  const analoguePedal = columns.find(
    (column) =>
      PEDAL.test(column.name) &&
      !isBinary(column) &&
      (pedalRule(column, NO_NEIGHBOURS) ?? inputRule(column, NO_NEIGHBOURS))?.input,
  );
  return analoguePedal && fullRange(analoguePedal.stats);
}
