// Finds the key columns of a sample: those that name the match, the round and the player.
import { InputError } from '../../../aif/sdk/index.js';
import { CLEAR_IMPROVEMENT, GroupingScorer, MIN_ROWS_PER_PLAYER } from './grouping-scorer.js';
import type { FileSample, SampledColumn } from './sample.js';
import { looksLike, rankedAs, rankOf, stemOf, wordsOf } from './vocabulary.js';

const MAX_CANDIDATES = 10;
/** Even a sample of very few rows may hold this many players. */
const PLAYERS_IN_SHORT_SAMPLE = 8;
/** A share of the rows below this is too small to show anything. */
const NEGLIGIBLE_SHARE = 0.01;
/**
 * An id belongs to a name if it has fewer names than this on average. It is above 1, since players may rename
 * themselves.
 */
const MAX_NAMES_PER_ID = 1.5;
/** This exceeds any count of distinct values in a sample. */
const COST_PER_COLUMN = 1e6;
const TEAM_VALUE = /^(home|away|red|blue)$/i;

export interface KeyColumns {
  match?: SampledColumn | undefined;
  round?: SampledColumn | undefined;
  player?: SampledColumn | undefined;
  /** A column that separates players who have the same number or name, such as their team. */
  qualifier?: SampledColumn | undefined;
}

function countDistinct({ filled }: SampledColumn): number {
  return new Set(filled).size;
}

function countChanges({ cells }: SampledColumn): number {
  return cells.filter((cell, index) => cell !== cells[index - 1]).length;
}

/** Whether the rows with one value mostly come together. */
function comesInBlocks(column: SampledColumn): boolean {
  return countChanges(column) <= 1 + column.cells.length / MIN_ROWS_PER_PLAYER / 2;
}

function defined(...columns: (SampledColumn | undefined)[]): SampledColumn[] {
  return columns.filter((column) => column !== undefined);
}

/** Finds the one or two candidates that, together with the known keys, make each group's path clearly smoother. */
function findByBehaviour(
  scorer: GroupingScorer,
  known: SampledColumn[],
  candidates: SampledColumn[],
): SampledColumn[] {
  const varying = candidates.filter((column) => countDistinct(column) > 1).slice(0, MAX_CANDIDATES);
  const singles = varying.map((column) => [column]);
  const pairs =
    known.length > 0
      ? []
      : varying.flatMap((first, index) => varying.slice(index + 1).map((second) => [first, second]));
  for (const order of ['written', 'time'] as const) {
    const baseline = scorer.roughness(known, order);
    const scored = [...singles, ...pairs].map((keys) => ({
      keys,
      roughness: scorer.roughness([...known, ...keys], order),
    }));
    const lowest = Math.min(...scored.map(({ roughness }) => roughness));
    if (!(lowest < baseline * CLEAR_IMPROVEMENT)) continue;
    const good = scored.filter(
      ({ roughness }) => roughness * CLEAR_IMPROVEMENT <= lowest && roughness < baseline * CLEAR_IMPROVEMENT,
    );
    // Fewer columns are preferred, then fewer groups, and then a number to a name.
    const cost = (keys: SampledColumn[]): number =>
      keys.reduce((sum, key) => sum + COST_PER_COLUMN + countDistinct(key) + (key.isNumeric ? 0 : 0.5), 0);
    return good.sort((a, b) => cost(a.keys) - cost(b.keys))[0]!.keys;
  }
  return [];
}

/**
 * Returns the player's column, and then the match's if that is needed too. A shirt number may be unique only within a
 * team.
 */
function findPlayerByBehaviour(
  scorer: GroupingScorer,
  known: SampledColumn[],
  candidates: SampledColumn[],
  teams: SampledColumn[],
): SampledColumn[] {
  let found = findByBehaviour(scorer, known, candidates);
  if (found.length === 0 && teams.length > 0)
    found = findByBehaviour(scorer, [...known, ...teams], candidates);
  if (found.length === 0 && teams.length > 0) found = findByBehaviour(scorer, known, teams);
  // The player changes from row to row more often than the match does.
  return found.sort((a, b) => countChanges(b) - countChanges(a));
}

/** The columns that could be keys, because their values recur as a name's do. */
function candidatesIn(sample: FileSample, clocks: SampledColumn[]): SampledColumn[] {
  const rows = clocks[0]!.cells.length;
  const maxDistinct = Math.max(rows / MIN_ROWS_PER_PLAYER, Math.min(rows - 1, PLAYERS_IN_SHORT_SAMPLE), 1);
  const mayName = (column: SampledColumn): boolean =>
    column.filled.length > rows / 2 &&
    (!column.hasFractions || !column.isNumeric) &&
    countDistinct(column) <= maxDistinct;
  return sample.columns.filter(
    (column) => hasDefaultName(column) || (!clocks.includes(column) && mayName(column)),
  );
}

/**
 * Picks the first of the named columns that groups the rows about as well as any. A name alone is not enough:
 * "car_id" may be a model that players share, and bots have no "steam_id".
 */
function bestPlayer(
  scorer: GroupingScorer,
  known: SampledColumn[],
  named: SampledColumn[],
): SampledColumn | undefined {
  const plausible = named.filter(
    (column) => rankOf(column.name, 'player') <= rankOf('player', 'player') || !scorer.runsThrough(column),
  );
  const unplaced = plausible.map((column) => scorer.unplacedShare([...known, column]));
  const mostComplete = plausible.filter(
    (_, index) => unplaced[index]! <= Math.min(...unplaced) + NEGLIGIBLE_SHARE,
  );
  const roughness = mostComplete.map((column) => scorer.roughness([...known, column]));
  return mostComplete.find((_, index) => roughness[index]! * CLEAR_IMPROVEMENT <= Math.min(...roughness));
}

/** Keeps the id columns whose values each go with one name, sorted by their number of values. */
function idsOf(name: SampledColumn, ids: SampledColumn[]): SampledColumn[] {
  const pairs = ({ cells }: SampledColumn): number =>
    new Set(cells.map((cell, row) => `${cell}\n${name.cells[row]}`)).size;
  // If there is only one name, ids that follow one another count that player's attempts, unless they are named like a
  // player's id.
  const isAttempt = (id: SampledColumn): boolean =>
    countDistinct(name) === 1 &&
    comesInBlocks(id) &&
    rankOf(wordsOf(id.name).slice(-2).join(' '), 'player') < 0;
  return ids
    .filter(
      (id) =>
        countDistinct(id) > 1 && !isAttempt(id) && pairs(id) < new Set(id.cells).size * MAX_NAMES_PER_ID,
    )
    .sort((a, b) => countDistinct(a) - countDistinct(b));
}

/** Whether a column separates rows of one player that would otherwise share their ticks. */
function separatesRepeats(scorer: GroupingScorer, keys: SampledColumn[], column: SampledColumn): boolean {
  const baseline = scorer.repeatedShare(keys);
  return (
    baseline > NEGLIGIBLE_SHARE && scorer.repeatedShare([column, ...keys]) < baseline * CLEAR_IMPROVEMENT ** 2
  );
}

/** Whether players who play at once differ only in this column. The last of the keys names the player. */
function separatesPlayers(scorer: GroupingScorer, keys: SampledColumn[], column: SampledColumn): boolean {
  // Where players take turns, a tick that comes again much later is a new round, for which they may change sides.
  if (keys.every(comesInBlocks) && comesInBlocks(column)) return separatesRepeats(scorer, keys, column);
  return (
    scorer.unplacedShare([column, ...keys]) < scorer.unplacedShare(keys) - NEGLIGIBLE_SHARE ||
    scorer.roughness([column, ...keys]) < scorer.roughness(keys) * CLEAR_IMPROVEMENT
  );
}

/** Chooses the key columns by their names. */
function findKeysByName(
  scorer: GroupingScorer,
  candidates: SampledColumn[],
  { isWide }: { isWide: boolean },
): KeyColumns {
  const [round] = rankedAs(candidates, 'round');
  // A "session" may be each player's own, and a "race" may be a species. Such a name means the match only if its rows
  // come together.
  const matches = rankedAs(candidates, 'match').filter(
    (column) => rankOf(column.name, 'match') <= rankOf('match_id', 'match') || comesInBlocks(column),
  );
  const players = rankedAs(isWide ? candidates.filter(hasDefaultName) : candidates, 'player');
  // A column that could be either key is the match only if another is left for the player.
  const hasOtherPlayer = players.some((column) => !matches.includes(column));
  const match = matches.find((column) => hasOtherPlayer || !players.includes(column));
  const otherPlayers = players.filter((column) => column !== match);
  return { match, round, player: bestPlayer(scorer, defined(match, round), otherPlayers) };
}

/** Whether a column that is not named like a key could still be one. */
function mayBeKey(column: SampledColumn): boolean {
  return stemOf(column.name) === undefined && !column.vectors() && !isNamedLikeState(column.name);
}

/** Finds the columns that name the player and the match, by their names if it can, and otherwise by their behaviour. */
export function findKeys(
  sample: FileSample,
  clocks: SampledColumn[],
  { isWide }: { isWide: boolean },
): KeyColumns {
  const candidates = candidatesIn(sample, clocks);
  const scorer = new GroupingScorer(sample, clocks[0]!);
  let { match, round, player } = findKeysByName(scorer, candidates, { isWide });

  const rest = candidates.filter((column) => ![match, round, player].includes(column));
  const teams = isWide ? [] : rest.filter((column) => countDistinct(column) > 1 && isTeam(column));
  const unnamed = rest.filter((column) => !teams.includes(column) && mayBeKey(column));
  const ids = unnamed.filter(({ name }) => rankOf(name, 'anyId') >= 0);

  // An id is preferred to a display name, which two players may share.
  const playerIds = player && !isWide && rankOf(player.name, 'anyId') < 0 ? idsOf(player, ids) : [];
  if (player && playerIds.length > 0) {
    const isDisplayName = rankOf(player.name, 'displayName') >= 0;
    const choices = isDisplayName ? [...playerIds, player] : [player, ...playerIds];
    player = bestPlayer(scorer, defined(match, round), choices) ?? player;
  }
  const qualifiers = [...teams, ...playerIds.filter((id) => id !== player && id.cells.includes(''))];

  if (!player) {
    const [foundPlayer, foundMatch] = findPlayerByBehaviour(scorer, defined(match, round), unnamed, teams);
    player = foundPlayer;
    match ??= foundMatch;
  } else if (!match && !round) {
    [match] = findByBehaviour(scorer, [...qualifiers, player], unnamed);
  }
  if (!player && scorer.takesTurns)
    throw new InputError(
      `${sample.file.shownAs}: its rows are of several players by turns, and no column tells them apart. Log an id in each row.`,
    );
  if (!player) return { match, round };

  // An id such as that of a play in football divides a match into rounds, if the clock restarts with each value.
  const playerKeys = defined(match, ...qualifiers, player);
  round ??= ids.find((id) => comesInBlocks(id) && separatesRepeats(scorer, playerKeys, id));
  const keys = defined(match, round, player);
  const qualifier = qualifiers.find((column) => separatesPlayers(scorer, keys, column));
  return { match, round, player, qualifier };
}

function isTeam({ name, filled }: SampledColumn): boolean {
  return rankOf(name, 'team') >= 0 || filled.every((cell) => TEAM_VALUE.test(cell));
}

function hasDefaultName({ name }: SampledColumn): boolean {
  return /^(match|player)$/i.test(name);
}

function isNamedLikeState(name: string): boolean {
  return looksLike(name, 'control', 'verb', 'physics', 'rules', 'behaviour', 'setting', 'label');
}
