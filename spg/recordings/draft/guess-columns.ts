import type { StateColumn } from '../../game/layout.generated.js';
import { type ColumnStats, MAX_DISTINCT } from '../statistics.js';
import { findPedalMax, input, pedalRule } from './guess-inputs.js';
import {
  changeCount,
  type ColumnGuess,
  FEW_VALUES,
  formatRange,
  type GuessRule,
  isBinary,
  movesSmoothly,
  NO_NEIGHBOURS,
  range,
  roughness,
} from './guess-rule.js';
import type { SurveyedColumn } from './survey.js';
import { looksLike, stemOf, wordsOf } from './vocabulary.js';

/** A value of its own for each of this many players is an id, and so is a whole number or a text this large. */
const ID = { players: 6, number: 100_000, characters: 24 };
/** What names a player if it never changes for them, and may be a count if it does. */
const ID_NUMBER = /(^| )(port|socket|jersey|shirt|bib|serial|no|nr|num|number)$/;
const CONNECTION = /(^| )(ping|latency|rtt|jitter|packet loss|fps)( |$)/;
const GRID = /(^| )(chunk|cell|tile|grid|block|region|sector)$/;
/** An angle with less range than this is rounding. */
const STILL = 1e-4;
const RADIANS = 2 * Math.PI;
const BINARY_TURNS = [256, 1024, 2048, 4096, 65_536];

/** The columns that say where a player is, and how sure that is. */
function findPositions(columns: SurveyedColumn[]): ColumnGuess[] {
  const numeric = columns.filter(({ isText }) => !isText);
  const stems = [...new Set(numeric.flatMap(({ name }) => stemOf(name) ?? []))];
  const groups = stems.map((stem) => ({ stem, axes: numeric.filter(({ name }) => stemOf(name) === stem) }));
  const guesses = (found: SurveyedColumn[], reason: string, check?: string): ColumnGuess[] =>
    found.slice(0, 3).map(({ name }) => ({ column: name, state: { kind: 'position' }, reason, check }));

  const [named] = groups
    .filter(({ stem }) => looksLike(stem, 'place'))
    .sort((a, b) => b.axes.length - a.axes.length);
  if (named) return guesses(named.axes, 'named like a coordinate');
  const free = numeric.filter(
    (column) =>
      movesSmoothly(column) &&
      !(['control', 'steering', 'angle', 'physics', 'rules'] as const).some((kind) =>
        looksLike(column.name, kind),
      ),
  );
  const check = "Is it the player's own position?";
  const paired = groups.find(({ axes }) => axes.length > 1 && axes.some((axis) => free.includes(axis)));
  if (paired) return guesses(paired.axes, 'has an axis in its name, and moves smoothly', check);
  const compass = free.filter(({ name }) => looksLike(name, 'compass'));
  if (compass.length > 0) return guesses(compass, 'named like a coordinate', check);
  const smoothest = free
    .filter((column) => !wrappingPeriod(column.stats))
    .sort((a, b) => roughness(a.stats) - roughness(b.stats));
  return guesses(
    smoothest.slice(0, 2),
    'no column is named like a coordinate, and this one moves smoothly',
    check,
  );
}

const id: GuessRule = ({ name, isText, stats }) => {
  const isLarge = isText ? stats.longestText >= ID.characters : stats.isWhole && stats.min >= ID.number;
  const isOwn = stats.distinct >= Math.min(stats.tracks, MAX_DISTINCT) && stats.tracks >= ID.players;
  const isShared = (['setting', 'vehicle', 'behaviour', 'rules'] as const).some((kind) =>
    looksLike(name, kind),
  );
  const isNamed = ID_NUMBER.test(wordsOf(name).join(' '));
  const isId =
    changeCount(stats) === 0 && (isText || stats.isWhole) && (isLarge || isOwn || isNamed) && !isShared;
  return isId ? { reason: 'behaves like an id, which is never a feature' } : undefined;
};

const notPlay: GuessRule = ({ name, stats }) => {
  if (CONNECTION.test(wordsOf(name).join(' ')))
    return { reason: "about the player's connection or machine, and not their play" };
  return stats.isWhole && GRID.test(stemOf(name) ?? '')
    ? { reason: 'the position again, on a coarser grid' }
    : undefined;
};

const context: GuessRule = (column) => {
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

const clock: GuessRule = ({ isText, stats }) =>
  !isText && stats.rises === stats.steps ? { reason: 'rises in every row, like a clock' } : undefined;

/** The full turn of a column that leaps from one end of its range to the other. */
function wrappingPeriod(stats: ColumnStats): number | undefined {
  if (stats.rises === 0 || stats.falls === 0) return undefined;
  const periods = [RADIANS, 360, ...(stats.isWhole ? BINARY_TURNS : [])];
  return periods.find((period) => range(stats) <= period * 1.002 && stats.longestStep > period * 0.97);
}

const angle: GuessRule = (column, { siblings }) => {
  const { name, isText, stats } = column;
  if (isText || looksLike(name, 'rules') || looksLike(name, 'physics')) return undefined;
  const isPart = siblings.length > 0 && looksLike(name, 'angle');
  if ((isPart || column.period) && range(stats) < STILL) return { reason: 'an angle that never changes' };
  if (!isPart && !column.period && (changeCount(stats) === 0 || stats.distinct <= FEW_VALUES))
    return undefined;
  const guess = (period: number, reason: string, check?: string): Omit<ColumnGuess, 'column'> => {
    return {
      state: { kind: 'angle', period, engine: 'physics' },
      reason: `${reason}; ${formatRange(stats)}`,
      check,
    };
  };
  const stated = column.period ?? (/deg|°/i.test(name) && looksLike(name, 'angle') ? 360 : undefined);
  if (stated) return guess(stated, 'an angle of known unit');
  const wrapsAt = wrappingPeriod(stats);
  if (!looksLike(name, 'angle')) {
    const isAngle = wrapsAt && movesSmoothly(column) && !looksLike(name, 'behaviour');
    return isAngle ? guess(wrapsAt, 'wraps round', 'Is it an angle?') : undefined;
  }
  if (wrapsAt) return guess(wrapsAt, 'named like an angle, and wraps round');
  // The angles of one rotation have one unit.
  const rotation = [column, ...siblings];
  if (rotation.some(({ turnsInRadians }) => turnsInRadians))
    return guess(RADIANS, 'named like an angle, and follows the direction of travel in radians');
  const reach = Math.max(...rotation.map((each) => Math.max(-each.stats.min, each.stats.max)));
  // Degrees may add up over several turns. Large whole numbers may as well be in a unit such as 1/65536 of a turn.
  const period = [RADIANS, 360].find((turn) => reach <= turn * 1.002) ?? (stats.isWhole ? undefined : 360);
  if (period)
    return guess(period, 'named like an angle', `Is it in ${period === 360 ? 'degrees' : 'radians'}?`);
  const check = 'If it is an angle, give it that kind and a "period".';
  return {
    state: { kind: 'number', engine: 'physics' },
    reason: `beyond a full turn; ${formatRange(stats)}`,
    check,
  };
};

const NAMED_AFTER = {
  physics: 'motion',
  rules: 'something that the rules count',
  behaviour: 'what a player is doing',
};

const named: GuessRule = (column) => {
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

function byValues(column: SurveyedColumn): Omit<ColumnGuess, 'column'> {
  const { isText, stats } = column;
  const check = isBinary(column)
    ? 'Is it a button? If not, which engine changes it?'
    : 'Which engine changes it?';
  const behaviour: StateColumn = { kind: 'category', engine: 'behaviour' };
  if (isText) return { state: behaviour, reason: `text with ${stats.distinct} values`, check };
  const isCode = stats.distinct <= FEW_VALUES || (stats.distinct < MAX_DISTINCT && !movesSmoothly(column));
  // The part of a vector is a measure, however few values it takes.
  if (stats.isWhole && isCode && stemOf(column.name) === undefined)
    return { state: behaviour, reason: `whole numbers with ${stats.distinct} values`, check };
  return changeCount(stats) > stats.steps / 2
    ? { state: { kind: 'number', engine: 'physics' }, reason: 'changes in most rows', check }
    : { state: { kind: 'number', engine: 'rules' }, reason: 'changes now and then', check };
}

/** The first that has an answer decides. Names come before `context`, since a short recording may show no change. */
const RULES = [pedalRule, input, id, notPlay, angle, clock, named, context];

function vectorName(name: string): string | undefined {
  return stemOf(name) ?? /^(.+)_(?:yaw|pitch|roll)$/.exec(name)?.[1];
}

/** A guess for each column, in the same order. */
export function guessColumns(columns: SurveyedColumn[]): ColumnGuess[] {
  const positions = findPositions(columns);
  const isSureInput = columns.map((column) => input(column, NO_NEIGHBOURS)?.input !== undefined);
  const pedalMax = findPedalMax(columns);
  const isPosition = ({ name }: SurveyedColumn): boolean => positions.some(({ column }) => column === name);
  const firstPosition = columns.findIndex(isPosition);
  return columns.map((column, at) => {
    const position = positions.find((guess) => guess.column === column.name);
    if (position) return position;
    // Exports tend to keep the inputs together, and to put them before the state.
    const isBeside =
      at < firstPosition
        ? isSureInput.slice(0, firstPosition).includes(true)
        : isSureInput[at - 1] === true && isSureInput.includes(true, at);
    const isAmongInputs = isBeside && changeCount(column.stats) > 0 && !named(column, NO_NEIGHBOURS);
    const stem = vectorName(column.name);
    const neighbours = {
      isAmongInputs,
      isNextToInput: isSureInput[at - 1] === true || isSureInput[at + 1] === true,
      siblings: stem
        ? columns.filter(
            (other) =>
              other !== column && !other.isText && !isPosition(other) && vectorName(other.name) === stem,
          )
        : [],
      pedalMax,
    };
    const guess = RULES.reduce<ReturnType<GuessRule>>(
      (found, rule) => found ?? rule(column, neighbours),
      undefined,
    );
    return { column: column.name, ...(guess ?? byValues(column)) };
  });
}
