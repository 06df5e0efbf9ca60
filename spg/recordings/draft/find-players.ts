import { InputError } from '../../../aif/sdk/index.js';
import { CLEARLY_LESS, Grouping, ROWS_A_PLAYER } from './grouping.js';
import type { Sample, SampledColumn } from './sample.js';
import { looksLike, rankOf, stemOf } from './vocabulary.js';

const MAX_CANDIDATES = 10;

export interface KeyColumns {
  match?: SampledColumn | undefined;
  round?: SampledColumn | undefined;
  player?: SampledColumn | undefined;
}

function distinct({ filled }: SampledColumn): number {
  return new Set(filled).size;
}

function changes({ cells }: SampledColumn): number {
  return cells.filter((cell, at) => cell !== cells[at - 1]).length;
}

function ranked(columns: SampledColumn[], kind: 'match' | 'round' | 'player'): SampledColumn[] {
  return columns
    .filter(({ name }) => rankOf(name, kind) >= 0)
    .sort((a, b) => rankOf(a.name, kind) - rankOf(b.name, kind));
}

/** The fewest of the candidates that, with the keys already known, make the rows clearly smoother. */
function findByBehaviour(
  grouping: Grouping,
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
    if (!(least < without * CLEARLY_LESS)) continue;
    const good = tried.filter(
      ({ roughness }) => roughness * CLEARLY_LESS <= least && roughness < without * CLEARLY_LESS,
    );
    // Fewer columns come first, then fewer groups, and then an id before a name.
    const cost = (keys: SampledColumn[]): number =>
      keys.reduce((sum, key) => sum + 1e6 + distinct(key) + (key.isNumeric ? 0 : 0.5), 0);
    return good.sort((a, b) => cost(a.keys) - cost(b.keys))[0]!.keys;
  }
  return [];
}

/** The columns whose values come again and again, as a name's do. */
function candidatesIn(sample: Sample, clocks: SampledColumn[]): SampledColumn[] {
  const rows = clocks[0]!.cells.length;
  const most = Math.max(rows / ROWS_A_PLAYER, Math.min(rows - 1, 8), 1);
  const mayName = (column: SampledColumn): boolean =>
    column.filled.length > rows / 2 &&
    (!column.hasFractions || !column.isNumeric) &&
    distinct(column) <= most;
  return sample.columns.filter((column) => isPlain(column) || (!clocks.includes(column) && mayName(column)));
}

/** The first that does about as well as any. "car_id" may name a model that players share, and bots have no "steam_id". */
function bestPlayer(
  grouping: Grouping,
  known: SampledColumn[],
  named: SampledColumn[],
): SampledColumn | undefined {
  const real = named.filter(
    (column) => rankOf(column.name, 'player') <= rankOf('player', 'player') || !grouping.runsThrough(column),
  );
  const unplaced = real.map((column) => grouping.unplacedShare([...known, column]));
  const placing = real.filter((_, at) => unplaced[at]! <= Math.min(...unplaced) + 0.01);
  const roughness = placing.map((column) => grouping.roughness([...known, column], false));
  return placing.find((_, at) => roughness[at]! * CLEARLY_LESS <= Math.min(...roughness));
}

/** The columns that name the player and the match: by their names, an id before a display name, and else by behaviour. */
export function findKeys(sample: Sample, clocks: SampledColumn[], isWide: boolean): KeyColumns {
  const candidates = candidatesIn(sample, clocks);
  const grouping = new Grouping(sample, clocks[0]!);
  const [round] = ranked(candidates, 'round');
  // A session may be each player's own, and a race may be elves. A match's rows mostly come together.
  const matches = ranked(candidates, 'match').filter(
    (column) =>
      rankOf(column.name, 'match') <= rankOf('match_id', 'match') ||
      changes(column) <= 1 + column.cells.length / ROWS_A_PLAYER / 2,
  );
  const named = ranked(isWide ? candidates.filter(isPlain) : candidates, 'player');
  const others = named.filter((column) => !matches.includes(column));
  let match = matches.find((column) => others.length > 0 || !named.includes(column));
  let player = bestPlayer(
    grouping,
    [match ?? [], round ?? []].flat(),
    named.filter((column) => column !== match),
  );

  const known = [match ?? [], round ?? [], player ?? []].flat();
  const unnamed = candidates.filter(
    (column) =>
      !known.includes(column) &&
      stemOf(column.name) === undefined &&
      !column.vectors() &&
      !isNamedLikeState(column.name),
  );
  if (!player) {
    const found = findByBehaviour(grouping, known, unnamed).sort((a, b) => changes(b) - changes(a));
    [player, match] = [found[0], match ?? found[1]];
  } else if (!match && !round) [match] = findByBehaviour(grouping, known, unnamed);
  if (!player && grouping.takesTurns)
    throw new InputError(
      `${sample.file.shownAs}: its rows are of several players by turns, and no column tells them apart. Log an id in each row.`,
    );
  return { match, round, player };
}

function isPlain({ name }: SampledColumn): boolean {
  return /^(match|player)$/i.test(name);
}

function isNamedLikeState(name: string): boolean {
  return (['control', 'verb', 'physics', 'rules', 'behaviour', 'setting', 'label'] as const).some((kind) =>
    looksLike(name, kind),
  );
}
