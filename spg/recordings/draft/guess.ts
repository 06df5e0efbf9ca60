import type { InputColumn, StateColumn } from '../../game/layout.generated.js';
import { asWritten, type ColumnFacts, MAX_COUNTED } from '../measure.js';
import type { SurveyedColumn } from './survey.js';
import { looksLike, stemOf } from './vocabulary.js';

export interface Guess {
  column: string;
  /** With neither of these, the column is left out. */
  input?: InputColumn;
  state?: StateColumn;
  reason: string;
  /** What only someone who knows the game can confirm. */
  check?: string | undefined;
}

type Rule = (column: SurveyedColumn, isAmongInputs: boolean) => Omit<Guess, 'column'> | undefined;

/** Whole numbers with at most this many values are taken for codes. */
const FEW_VALUES = 16;
/** A column is smooth if its mean change is under this share of its range. */
const SMOOTH = 0.05;
/** A control that came near one of these is taken to reach it. */
const USUAL_RANGES = [100, 127, 255, 1000, 32_767];
const RADIANS = 2 * Math.PI;
const BINARY_TURNS = [256, 1024, 2048, 4096, 65_536];

const range = ({ min, max }: ColumnFacts): number => max - min;
const changes = ({ rises, falls }: ColumnFacts): number => rises + falls;
const roughness = (facts: ColumnFacts): number => facts.travel / changes(facts) / range(facts);
const bounds = ({ min, max }: ColumnFacts): string => `${asWritten(min)} to ${asWritten(max)}`;

function isBinary({ isText, facts }: SurveyedColumn): boolean {
  return !isText && facts.isWhole && facts.min >= 0 && facts.max <= 1;
}

function moves({ isText, facts }: SurveyedColumn): boolean {
  return !isText && facts.distinct > FEW_VALUES && roughness(facts) < SMOOTH;
}

/** The columns that say where a player is, and how sure that is. */
function findPositions(columns: SurveyedColumn[]): Guess[] {
  const numeric = columns.filter(({ isText }) => !isText);
  const stems = [...new Set(numeric.flatMap(({ name }) => stemOf(name) ?? []))];
  const groups = stems.map((stem) => ({ stem, axes: numeric.filter(({ name }) => stemOf(name) === stem) }));
  const guesses = (found: SurveyedColumn[], reason: string, check?: string): Guess[] =>
    found.slice(0, 3).map(({ name }) => ({ column: name, state: { kind: 'position' }, reason, check }));

  const [named] = groups
    .filter(({ stem }) => looksLike(stem, 'place'))
    .sort((a, b) => b.axes.length - a.axes.length);
  if (named) return guesses(named.axes, 'named like a coordinate');
  const free = numeric.filter(
    (column) =>
      moves(column) &&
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
    .filter((column) => !wrappingPeriod(column.facts))
    .sort((a, b) => roughness(a.facts) - roughness(b.facts));
  return guesses(
    smoothest.slice(0, 2),
    'no column is named like a coordinate, and this one moves smoothly',
    check,
  );
}

function analogue({ facts }: SurveyedColumn, reason: string): Omit<Guess, 'column'> {
  const seen = Math.max(1, Math.ceil(Math.max(-facts.min, facts.max)));
  const max = USUAL_RANGES.find((usual) => seen <= usual && seen >= usual * 0.95) ?? seen;
  const input: InputColumn = { kind: 'analogue', min: facts.min < 0 ? -max : 0, max };
  const check = max === 1 ? undefined : "Is that the control's full range?";
  return { input, reason: `${reason}; ${bounds(facts)}`, check };
}

const input: Rule = (column, isAmongInputs) => {
  const { name, isText, facts } = column;
  const isControl = looksLike(name, 'control');
  if (
    isControl &&
    !isBinary(column) &&
    (isText || looksLike(name, 'bitField')) &&
    facts.distinct < MAX_COUNTED
  ) {
    const check = 'To use it as input, export a column of 0 and 1 for each button.';
    return {
      state: { kind: 'category', engine: 'behaviour' },
      reason: 'several buttons in one column',
      check,
    };
  }
  if (isText) return undefined;
  if (isBinary(column)) {
    if (isControl || looksLike(name, 'verb'))
      return { input: { kind: 'digital' }, reason: 'named like a button; 0 or 1' };
    if (!isAmongInputs) return undefined;
    return { input: { kind: 'digital' }, reason: '0 or 1, beside other inputs', check: 'Is it a button?' };
  }
  const isUnit = facts.min >= -1 && facts.max <= 1;
  if (isControl || (looksLike(name, 'steering') && (isUnit || stemOf(name) !== undefined)))
    return analogue(column, 'named like a control');
  if (!isAmongInputs || !isUnit) return undefined;
  return { ...analogue(column, 'beside other inputs'), check: 'Is it a control?' };
};

const context: Rule = ({ name, isText, facts }) => {
  if (changes(facts) > 0) return undefined;
  const isCode = isText || (facts.isWhole && facts.distinct < MAX_COUNTED && !looksLike(name, 'rules'));
  return { state: { kind: isCode ? 'category' : 'number' }, reason: 'never changes for a player in a match' };
};

const clock: Rule = ({ isText, facts }) =>
  !isText && facts.rises === facts.steps ? { reason: 'rises in every row, like a clock' } : undefined;

/** The full turn of a column that leaps from one end of its range to the other. */
function wrappingPeriod(facts: ColumnFacts): number | undefined {
  if (facts.rises === 0 || facts.falls === 0) return undefined;
  const periods = [RADIANS, 360, ...(facts.isWhole ? BINARY_TURNS : [])];
  return periods.find((period) => range(facts) <= period * 1.002 && facts.longestStep > period * 0.97);
}

const angle: Rule = (column) => {
  const { name, isText, facts } = column;
  if (isText || facts.distinct <= FEW_VALUES || looksLike(name, 'rules') || looksLike(name, 'physics'))
    return undefined;
  const guess = (period: number, reason: string, check?: string): Omit<Guess, 'column'> => {
    return {
      state: { kind: 'angle', period, engine: 'physics' },
      reason: `${reason}; ${bounds(facts)}`,
      check,
    };
  };
  const wrapsAt = wrappingPeriod(facts);
  if (!looksLike(name, 'angle')) {
    const isAngle = wrapsAt && moves(column) && !looksLike(name, 'behaviour');
    return isAngle ? guess(wrapsAt, 'wraps round', 'Is it an angle?') : undefined;
  }
  if (wrapsAt) return guess(wrapsAt, 'named like an angle, and wraps round');
  const period = [RADIANS, 360].find((turn) => Math.max(-facts.min, facts.max) <= turn * 1.002);
  if (period)
    return guess(period, 'named like an angle', `Is it in ${period === 360 ? 'degrees' : 'radians'}?`);
  const check = 'If it is an angle, give it that kind and a "period".';
  return {
    state: { kind: 'number', engine: 'physics' },
    reason: `beyond a full turn; ${bounds(facts)}`,
    check,
  };
};

const NAMED_AFTER = {
  physics: 'motion',
  rules: 'something that the rules count',
  behaviour: 'what a player is doing',
};

const named: Rule = (column) => {
  const { name, isText, facts } = column;
  const engine = (['rules', 'physics', 'behaviour'] as const).find((kind) => looksLike(name, kind));
  if (!engine) return undefined;
  const isCode = engine === 'behaviour' && facts.isWhole && facts.distinct < MAX_COUNTED && !moves(column);
  const kind = isText || isBinary(column) || isCode ? 'category' : 'number';
  return { state: { kind, engine }, reason: `named like ${NAMED_AFTER[engine]}` };
};

function byValues(column: SurveyedColumn): Omit<Guess, 'column'> {
  const { isText, facts } = column;
  const check = isBinary(column)
    ? 'Is it a button? If not, which engine changes it?'
    : 'Which engine changes it?';
  const behaviour: StateColumn = { kind: 'category', engine: 'behaviour' };
  if (isText) return { state: behaviour, reason: `text with ${facts.distinct} values`, check };
  const isCode = facts.distinct <= FEW_VALUES || (facts.distinct < MAX_COUNTED && !moves(column));
  if (facts.isWhole && isCode)
    return { state: behaviour, reason: `whole numbers with ${facts.distinct} values`, check };
  return changes(facts) > facts.steps / 2
    ? { state: { kind: 'number', engine: 'physics' }, reason: 'changes in most rows', check }
    : { state: { kind: 'number', engine: 'rules' }, reason: 'changes now and then', check };
}

/** The first that has an answer decides. */
const RULES = [input, context, clock, angle, named];

/** A guess for each column, in the same order. */
export function guessColumns(columns: SurveyedColumn[]): Guess[] {
  const positions = findPositions(columns);
  const isSureInput = columns.map((column) => input(column, false)?.input !== undefined);
  const firstPosition = columns.findIndex(({ name }) => positions.some(({ column }) => column === name));
  return columns.map((column, at) => {
    const position = positions.find((guess) => guess.column === column.name);
    if (position) return position;
    // Exports tend to keep the inputs together, and to put them before the state.
    const [isAfterOne, isBeforeOne] = [
      isSureInput.slice(0, at).includes(true),
      isSureInput.includes(true, at),
    ];
    const isBeside =
      at < firstPosition ? isAfterOne || isBeforeOne : isSureInput[at - 1] === true && isBeforeOne;
    const isAmongInputs = isBeside && changes(column.facts) > 0 && !named(column, false);
    const guess = RULES.reduce<ReturnType<Rule>>(
      (found, rule) => found ?? rule(column, isAmongInputs),
      undefined,
    );
    return { column: column.name, ...(guess ?? byValues(column)) };
  });
}
