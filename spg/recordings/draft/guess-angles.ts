// The rule that recognises angles, and finds the size of their full turn.
import type { ColumnStats } from '../statistics.js';
import {
  changeCount,
  FEW_VALUES,
  formatRange,
  type GuessRule,
  movesSmoothly,
  range,
  type RuleResult,
} from './guess-rule.js';
import type { SurveyedColumn } from './survey.js';
import { looksLike } from './vocabulary.js';

/** An angle with less range than this is constant, apart from rounding. */
const MIN_RANGE = 1e-4;
const TURN_IN_RADIANS = 2 * Math.PI;
/** The full turns of angles that are stored as integers. */
const BINARY_TURNS = [256, 1024, 2048, 4096, 65_536];
/** Rounding may take a logged angle this far beyond a full turn. */
const ROUNDING_FACTOR = 1.002;
/** A step of over this share of a full turn is a wrap. */
const WRAP_SHARE = 0.97;

/** The full turn of a column that jumps from one end of its range to the other. */
export function wrappingPeriod(stats: ColumnStats): number | undefined {
  if (stats.rises === 0 || stats.falls === 0) return undefined;
  const periods = [TURN_IN_RADIANS, 360, ...(stats.isWhole ? BINARY_TURNS : [])];
  return periods.find(
    (period) => range(stats) <= period * ROUNDING_FACTOR && stats.longestStep > period * WRAP_SHARE,
  );
}

function asAngle({ stats }: SurveyedColumn, period: number, reason: string, check?: string): RuleResult {
  return {
    state: { kind: 'angle', period, engine: 'physics' },
    reason: `${reason}; ${formatRange(stats)}`,
    check,
  };
}

/** Guesses the unit of an angle that never wraps. The angles of one rotation share a unit, so all of them count. */
function guessUnit(column: SurveyedColumn, siblings: SurveyedColumn[]): RuleResult {
  const rotation = [column, ...siblings];
  if (rotation.some(({ turnsInRadians }) => turnsInRadians))
    return asAngle(
      column,
      TURN_IN_RADIANS,
      'named like an angle, and follows the direction of travel in radians',
    );
  const largest = Math.max(...rotation.map(({ stats }) => Math.max(-stats.min, stats.max)));
  // Degrees may add up over several turns. Large whole numbers may as well be in a unit such as 1/65536 of a turn.
  const period =
    [TURN_IN_RADIANS, 360].find((turn) => largest <= turn * ROUNDING_FACTOR) ??
    (column.stats.isWhole ? undefined : 360);
  if (period)
    return asAngle(
      column,
      period,
      'named like an angle',
      `Is it in ${period === 360 ? 'degrees' : 'radians'}?`,
    );
  return {
    state: { kind: 'number', engine: 'physics' },
    reason: `beyond a full turn; ${formatRange(column.stats)}`,
    check: 'If it is an angle, give it that kind and a "period".',
  };
}

export const angleRule: GuessRule = (column, { siblings }) => {
  const { name, isText, stats } = column;
  if (isText || looksLike(name, 'rules', 'physics')) return undefined;
  const isNamedLikeAngle = looksLike(name, 'angle');
  const isSurelyAngle = (isNamedLikeAngle && siblings.length > 0) || column.period !== undefined;
  if (isSurelyAngle && range(stats) < MIN_RANGE) return { reason: 'an angle that never changes' };
  if (!isSurelyAngle && (changeCount(stats) === 0 || stats.distinct <= FEW_VALUES)) return undefined;

  const statedPeriod = column.period ?? (isNamedLikeAngle && /deg|°/i.test(name) ? 360 : undefined);
  if (statedPeriod) return asAngle(column, statedPeriod, 'an angle of known unit');
  const wrapsAt = wrappingPeriod(stats);
  if (isNamedLikeAngle)
    return wrapsAt
      ? asAngle(column, wrapsAt, 'named like an angle, and wraps round')
      : guessUnit(column, siblings);
  const behavesLikeAngle = wrapsAt && movesSmoothly(column) && !looksLike(name, 'behaviour');
  return behavesLikeAngle ? asAngle(column, wrapsAt, 'wraps round', 'Is it an angle?') : undefined;
};
