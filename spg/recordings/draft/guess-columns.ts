// Guesses what each column is, by a list of rules that look at its name, its values and its neighbours.
import type { StateColumn } from '../../game/layout.generated.js';
import { MAX_DISTINCT } from '../statistics.js';
import { angleRule } from './guess-angles.js';
import { findPedalMax, inputRule, pedalRule } from './guess-inputs.js';
import { guessPositions } from './guess-positions.js';
import {
  changeCount,
  type ColumnGuess,
  FEW_VALUES,
  type GuessRule,
  isBinary,
  movesSmoothly,
  type Neighbours,
  NO_NEIGHBOURS,
  type RuleResult,
} from './guess-rule.js';
import type { SurveyedColumn } from './survey.js';
import { looksLike, stemOf, wordsOf } from './vocabulary.js';

/**
 * A constant column is an id if each of this many players has a value of their own, or if its values are this large.
 */
const ID = { players: 6, number: 100_000, characters: 24 };
/** Such a name means an id if the value never changes for a player. Otherwise it may be a count. */
const ID_NUMBER = /(^| )(port|socket|jersey|shirt|bib|serial|no|nr|num|number)$/;
const CONNECTION = /(^| )(ping|latency|rtt|jitter|packet loss|fps)( |$)/;
const GRID = /(^| )(chunk|cell|tile|grid|block|region|sector)$/;

const idRule: GuessRule = ({ name, isText, stats }) => {
  const isLarge = isText ? stats.longestText >= ID.characters : stats.isWhole && stats.min >= ID.number;
  const isUniquePerPlayer =
    stats.distinct >= Math.min(stats.tracks, MAX_DISTINCT) && stats.tracks >= ID.players;
  const isShared = looksLike(name, 'setting', 'vehicle', 'behaviour', 'rules');
  const isNamedLikeId = ID_NUMBER.test(wordsOf(name).join(' '));
  const isId =
    changeCount(stats) === 0 &&
    (isText || stats.isWhole) &&
    (isLarge || isUniquePerPlayer || isNamedLikeId) &&
    !isShared;
  return isId ? { reason: 'behaves like an id, which is never a feature' } : undefined;
};

const notPlayRule: GuessRule = ({ name, stats }) => {
  if (CONNECTION.test(wordsOf(name).join(' ')))
    return { reason: "about the player's connection or machine, and not their play" };
  return stats.isWhole && GRID.test(stemOf(name) ?? '')
    ? { reason: 'the position again, on a coarser grid' }
    : undefined;
};

/** A column that never changes within a match is context, which no engine predicts. */
const constantRule: GuessRule = (column) => {
  const { name, isText, stats } = column;
  if (changeCount(stats) > 0) return undefined;
  const isCode = isText || (stats.isWhole && stats.distinct < MAX_DISTINCT && !looksLike(name, 'rules'));
  const check =
    isBinary(column) && stats.distinct > 1 ? 'Does it mark cheats? If so, make it the "label".' : undefined;
  return {
    state: { kind: isCode ? 'category' : 'number' },
    reason: 'never changes for a player in a match',
    check,
  };
};

const clockRule: GuessRule = ({ isText, stats }) =>
  !isText && stats.rises === stats.steps ? { reason: 'rises in every row, like a clock' } : undefined;

const NAMED_AFTER = {
  physics: 'motion',
  rules: 'something that the rules count',
  behaviour: 'what a player is doing',
};

/** Assigns a column to the engine that its name suggests. */
const engineNameRule: GuessRule = (column) => {
  const { name, isText, stats } = column;
  const engine = (['rules', 'physics', 'behaviour'] as const).find((kind) => looksLike(name, kind));
  if (!engine) return undefined;
  const isCode =
    engine === 'behaviour' && stats.isWhole && stats.distinct < MAX_DISTINCT && !movesSmoothly(column);
  // A count or a speed that happens to stay within 0 and 1 is still a number.
  const isFlag = isBinary(column) && (engine === 'behaviour' || looksLike(name, 'flag'));
  const kind = isText || isFlag || isCode || looksLike(name, 'id') ? 'category' : 'number';
  return { state: { kind, engine }, reason: `named like ${NAMED_AFTER[engine]}` };
};

/** The fallback for a column that no rule recognises. */
function guessByValues(column: SurveyedColumn): RuleResult {
  const { isText, stats } = column;
  const check = isBinary(column)
    ? 'Is it a button? If not, which engine changes it?'
    : 'Which engine changes it?';
  const behaviour: StateColumn = { kind: 'category', engine: 'behaviour' };
  if (isText) return { state: behaviour, reason: `text with ${stats.distinct} values`, check };
  const isCode = stats.distinct <= FEW_VALUES || (stats.distinct < MAX_DISTINCT && !movesSmoothly(column));
  // A part of a vector is a measurement, however few values it takes.
  if (stats.isWhole && isCode && stemOf(column.name) === undefined)
    return { state: behaviour, reason: `whole numbers with ${stats.distinct} values`, check };
  return changeCount(stats) > stats.steps / 2
    ? { state: { kind: 'number', engine: 'physics' }, reason: 'changes in most rows', check }
    : { state: { kind: 'number', engine: 'rules' }, reason: 'changes now and then', check };
}

/**
 * The first rule that answers decides. Names come before `constantRule`, since a short recording may show no change.
 */
const RULES = [pedalRule, inputRule, idRule, notPlayRule, angleRule, clockRule, engineNameRule, constantRule];

function applyRules(column: SurveyedColumn, neighbours: Neighbours): RuleResult {
  for (const rule of RULES) {
    const result = rule(column, neighbours);
    if (result) return result;
  }
  return guessByValues(column);
}

/** The name that the parts of one vector or rotation share. */
function vectorName(name: string): string | undefined {
  return stemOf(name) ?? /^(.+)_(?:yaw|pitch|roll)$/.exec(name)?.[1];
}

function siblingsOf(column: SurveyedColumn, candidates: SurveyedColumn[]): SurveyedColumn[] {
  const stem = vectorName(column.name);
  if (!stem) return [];
  return candidates.filter((other) => other !== column && !other.isText && vectorName(other.name) === stem);
}

/** Returns a guess for each column, in the same order. */
export function guessColumns(columns: SurveyedColumn[]): ColumnGuess[] {
  const positions = guessPositions(columns);
  const positionGuess = ({ name }: SurveyedColumn): ColumnGuess | undefined =>
    positions.find(({ column }) => column === name);
  const firstPosition = columns.findIndex(positionGuess);
  const nonPositions = columns.filter((column) => !positionGuess(column));
  const isSureInput = columns.map((column) => inputRule(column, NO_NEIGHBOURS)?.input !== undefined);
  const pedalMax = findPedalMax(columns);

  const neighboursOf = (column: SurveyedColumn, index: number): Neighbours => {
    // Exports tend to keep the inputs together, and to put them before the state.
    const isInInputSection =
      index < firstPosition
        ? isSureInput.slice(0, firstPosition).includes(true)
        : isSureInput[index - 1] === true && isSureInput.includes(true, index);
    return {
      isAmongInputs:
        isInInputSection && changeCount(column.stats) > 0 && !engineNameRule(column, NO_NEIGHBOURS),
      isNextToInput: isSureInput[index - 1] === true || isSureInput[index + 1] === true,
      siblings: siblingsOf(column, nonPositions),
      pedalMax,
    };
  };
  return columns.map(
    (column, index) =>
      positionGuess(column) ?? { column: column.name, ...applyRules(column, neighboursOf(column, index)) },
  );
}
