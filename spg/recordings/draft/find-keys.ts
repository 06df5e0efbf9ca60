import { InputError } from '../../../aif/sdk/index.js';
import { CLEAR_IMPROVEMENT, GroupingScorer, MIN_ROWS_PER_PLAYER } from './grouping-scorer.js';
import type { FileSample, SampledColumn } from './sample.js';
import { looksLike, rankOf, stemOf, wordsOf } from './vocabulary.js';

const MAX_CANDIDATES = 10;
/** A share of the rows that is too small to show anything. */
const FEW_ROWS = 0.01;
/** An id belongs to a name if it has fewer names than this on average, since a player may change theirs. */
const NAMES_AN_ID = 1.5;
const TEAM_VALUE = /^(home|away|red|blue)$/i;

export interface KeyColumns {
  match?: SampledColumn | undefined;
  round?: SampledColumn | undefined;
  player?: SampledColumn | undefined;
  /** What tells apart players who have the same number or name, such as their team. */
  qualifier?: SampledColumn | undefined;
}

function distinct({ filled }: SampledColumn): number {
  return new Set(filled).size;
}

function changes({ cells }: SampledColumn): number {
  return cells.filter((cell, at) => cell !== cells[at - 1]).length;
}

function comesInBlocks(column: SampledColumn): boolean {
  return changes(column) <= 1 + column.cells.length / MIN_ROWS_PER_PLAYER / 2;
}

function present(...columns: (SampledColumn | undefined)[]): SampledColumn[] {
  return columns.filter((column) => column !== undefined);
}

function ranked(columns: SampledColumn[], kind: 'match' | 'round' | 'player'): SampledColumn[] {
  return columns
    .filter(({ name }) => rankOf(name, kind) >= 0)
    .sort((a, b) => rankOf(a.name, kind) - rankOf(b.name, kind));
}

/** The fewest of the candidates that, with the keys already known, make the rows clearly smoother. */
function findByBehaviour(
  grouping: GroupingScorer,
  known: SampledColumn[],
  candidates: SampledColumn[],
): SampledColumn[] {
  const few = candidates.filter((column) => distinct(column) > 1).slice(0, MAX_CANDIDATES);
  const singles = few.map((column) => [column]);
  const pairs =
    known.length > 0 ? [] : few.flatMap((first, at) => few.slice(at + 1).map((second) => [first, second]));
  for (const byTime of [false, true]) {
    const without = grouping.roughness(known, byTime);
    const tried = [...singles, ...pairs].map((keys) => ({
      keys,
      roughness: grouping.roughness([...known, ...keys], byTime),
    }));
    const least = Math.min(...tried.map(({ roughness }) => roughness));
    if (!(least < without * CLEAR_IMPROVEMENT)) continue;
    const good = tried.filter(
      ({ roughness }) => roughness * CLEAR_IMPROVEMENT <= least && roughness < without * CLEAR_IMPROVEMENT,
    );
    // Fewer columns come first, then fewer groups, and then an id before a name.
    const cost = (keys: SampledColumn[]): number =>
      keys.reduce((sum, key) => sum + 1e6 + distinct(key) + (key.isNumeric ? 0 : 0.5), 0);
    return good.sort((a, b) => cost(a.keys) - cost(b.keys))[0]!.keys;
  }
  return [];
}

/** The player's column, and the match's if that is needed too. A shirt's number may show only within a team. */
function findPlayerByBehaviour(
  grouping: GroupingScorer,
  known: SampledColumn[],
  candidates: SampledColumn[],
  teams: SampledColumn[],
): SampledColumn[] {
  let found = findByBehaviour(grouping, known, candidates);
  if (found.length === 0 && teams.length > 0)
    found = findByBehaviour(grouping, [...known, ...teams], candidates);
  if (found.length === 0 && teams.length > 0) found = findByBehaviour(grouping, known, teams);
  return found.sort((a, b) => changes(b) - changes(a));
}

/** The columns whose values come again and again, as a name's do. */
function candidatesIn(sample: FileSample, clocks: SampledColumn[]): SampledColumn[] {
  const rows = clocks[0]!.cells.length;
  const most = Math.max(rows / MIN_ROWS_PER_PLAYER, Math.min(rows - 1, 8), 1);
  const mayName = (column: SampledColumn): boolean =>
    column.filled.length > rows / 2 &&
    (!column.hasFractions || !column.isNumeric) &&
    distinct(column) <= most;
  return sample.columns.filter((column) => isPlain(column) || (!clocks.includes(column) && mayName(column)));
}

/** The first that does about as well as any. "car_id" may name a model that players share, and bots have no "steam_id". */
function bestPlayer(
  grouping: GroupingScorer,
  known: SampledColumn[],
  named: SampledColumn[],
): SampledColumn | undefined {
  const real = named.filter(
    (column) => rankOf(column.name, 'player') <= rankOf('player', 'player') || !grouping.runsThrough(column),
  );
  const unplaced = real.map((column) => grouping.unplacedShare([...known, column]));
  const placing = real.filter((_, at) => unplaced[at]! <= Math.min(...unplaced) + FEW_ROWS);
  const roughness = placing.map((column) => grouping.roughness([...known, column], false));
  return placing.find((_, at) => roughness[at]! * CLEAR_IMPROVEMENT <= Math.min(...roughness));
}

/** The ids that each go with one name, those with the fewest values first. */
function idsOf(name: SampledColumn, ids: SampledColumn[]): SampledColumn[] {
  const pairs = ({ cells }: SampledColumn): number =>
    new Set(cells.map((cell, row) => `${cell}\n${name.cells[row]}`)).size;
  // Beside one name, ids that follow one another count that player's attempts, unless they are called like a player's.
  const isAttempt = (id: SampledColumn): boolean =>
    distinct(name) === 1 && comesInBlocks(id) && rankOf(wordsOf(id.name).slice(-2).join(' '), 'player') < 0;
  return ids
    .filter((id) => distinct(id) > 1 && !isAttempt(id) && pairs(id) < new Set(id.cells).size * NAMES_AN_ID)
    .sort((a, b) => distinct(a) - distinct(b));
}

/** Whether a column sorts out rows of one player that would otherwise share their ticks. */
function endsRepeats(grouping: GroupingScorer, keys: SampledColumn[], column: SampledColumn): boolean {
  const without = grouping.repeatedShare(keys);
  return without > FEW_ROWS && grouping.repeatedShare([column, ...keys]) < without * CLEAR_IMPROVEMENT ** 2;
}

/** Whether players who play at once differ only in this column. The last of the keys names the player. */
function tellsApart(grouping: GroupingScorer, keys: SampledColumn[], column: SampledColumn): boolean {
  // Where players take turns, a tick that comes again much later is a new round, for which they may change sides.
  if (keys.every(comesInBlocks) && comesInBlocks(column)) return endsRepeats(grouping, keys, column);
  return (
    grouping.unplacedShare([column, ...keys]) < grouping.unplacedShare(keys) - FEW_ROWS ||
    grouping.roughness([column, ...keys], false) < grouping.roughness(keys, false) * CLEAR_IMPROVEMENT
  );
}

/** The columns that name the player and the match: by their names, an id before a display name, and else by behaviour. */
export function findKeys(sample: FileSample, clocks: SampledColumn[], isWide: boolean): KeyColumns {
  const candidates = candidatesIn(sample, clocks);
  const grouping = new GroupingScorer(sample, clocks[0]!);
  let [round] = ranked(candidates, 'round');
  // A session may be each player's own, and a race may be elves. A match's rows mostly come together.
  const matches = ranked(candidates, 'match').filter(
    (column) => rankOf(column.name, 'match') <= rankOf('match_id', 'match') || comesInBlocks(column),
  );
  const named = ranked(isWide ? candidates.filter(isPlain) : candidates, 'player');
  const others = named.filter((column) => !matches.includes(column));
  let match = matches.find((column) => others.length > 0 || !named.includes(column));
  let player = bestPlayer(
    grouping,
    present(match, round),
    named.filter((column) => column !== match),
  );

  const rest = candidates.filter((column) => ![match, round, player].includes(column));
  const teams = isWide ? [] : rest.filter((column) => distinct(column) > 1 && isTeam(column));
  const unnamed = rest.filter(
    (column) =>
      !teams.includes(column) &&
      stemOf(column.name) === undefined &&
      !column.vectors() &&
      !isNamedLikeState(column.name),
  );
  const ids = unnamed.filter(({ name }) => rankOf(name, 'anyId') >= 0);
  const ownIds = player && !isWide && rankOf(player.name, 'anyId') < 0 ? idsOf(player, ids) : [];
  if (player && ownIds.length > 0) {
    const choices = rankOf(player.name, 'displayName') >= 0 ? [...ownIds, player] : [player, ...ownIds];
    player = bestPlayer(grouping, present(match, round), choices) ?? player;
  }
  const qualifiers = [...teams, ...ownIds.filter((id) => id !== player && id.cells.includes(''))];
  const known = present(match, round, player);
  if (!player) {
    const found = findPlayerByBehaviour(grouping, known, unnamed, teams);
    [player, match] = [found[0], match ?? found[1]];
  } else if (!match && !round) [match] = findByBehaviour(grouping, [...qualifiers, player], unnamed);
  if (!player && grouping.takesTurns)
    throw new InputError(
      `${sample.file.shownAs}: its rows are of several players by turns, and no column tells them apart. Log an id in each row.`,
    );
  if (!player) return { match, round };
  // An id such as that of a play divides a match, if the clock starts again with each.
  const divided = present(match, ...qualifiers, player);
  round ??= ids.find((id) => comesInBlocks(id) && endsRepeats(grouping, divided, id));
  const keys = present(match, round, player);
  return { match, round, player, qualifier: qualifiers.find((column) => tellsApart(grouping, keys, column)) };
}

function isTeam({ name, filled }: SampledColumn): boolean {
  return rankOf(name, 'team') >= 0 || filled.every((cell) => TEAM_VALUE.test(cell));
}

function isPlain({ name }: SampledColumn): boolean {
  return /^(match|player)$/i.test(name);
}

function isNamedLikeState(name: string): boolean {
  return (['control', 'verb', 'physics', 'rules', 'behaviour', 'setting', 'label'] as const).some((kind) =>
    looksLike(name, kind),
  );
}
