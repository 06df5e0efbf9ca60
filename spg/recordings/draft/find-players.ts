import { quantile } from '../../statistics.js';
import { namedLikePosition, type Sample, type SampledColumn } from './sample.js';
import { looksLike, rankOf, stemOf } from './vocabulary.js';

const MAX_CANDIDATES = 10;
const MEASURED = { columns: 4, pairs: 5000 };
/** A column tells players apart if it brings the distance between successive rows below this share. */
const CLEARLY_LESS = 0.4;
const ROWS_A_PLAYER = 4;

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

/** Measures how well some columns sort the rows into players: a player's next row is near their last. */
class Grouping {
  private readonly axes: number[][];
  private readonly order: number[];

  constructor(
    sample: Sample,
    private readonly clock: SampledColumn,
  ) {
    const named = namedLikePosition(sample);
    const measured =
      named.length > 0
        ? named
        : sample.columns.filter(
            (column) => column !== clock && column.hasFractions && !looksLike(column.name, 'bookkeeping'),
          );
    this.axes = measured.slice(0, MEASURED.columns).flatMap((column) => {
      const vectors = column.vectors();
      return vectors
        ? [0, 1, 2].map((part) => vectors.map((parts) => parts?.[part] ?? NaN))
        : [column.values];
    });
    this.order = [...clock.values.keys()].filter((row) => Number.isFinite(clock.values[row]));
  }

  /** The distance from a row to the next of its group that most pairs stay within, in order of writing or of time. */
  roughness(keys: SampledColumn[], byTime: boolean): number {
    const { values } = this.clock;
    const order = byTime ? this.order.toSorted((a, b) => values[a]! - values[b]!) : this.order;
    const [latest, distances] = [new Map<string, number>(), [] as number[]];
    for (const row of order) {
      const key = keys.map(({ cells }) => cells[row]).join('\n');
      const before = latest.get(key);
      latest.set(key, row);
      if (before === undefined) continue;
      const distance = this.axes.reduce((sum, axis) => sum + (Math.abs(axis[row]! - axis[before]!) || 0), 0);
      if (distances.push(distance) === MEASURED.pairs) break;
    }
    return quantile(distances, 0.75) ?? Infinity;
  }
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

/** The columns that name the player and the match: by their names, an id before a display name, and else by behaviour. */
export function findKeys(sample: Sample, clocks: SampledColumn[], isWide: boolean): KeyColumns {
  const rows = clocks[0]!.cells.length;
  const isPlain = ({ name }: SampledColumn): boolean => /^(match|player)$/i.test(name);
  const candidates = sample.columns.filter(
    (column) =>
      isPlain(column) ||
      (!clocks.includes(column) &&
        column.filled.length > rows / 2 &&
        (!column.hasFractions || !column.isNumeric) &&
        distinct(column) <= Math.max(rows / ROWS_A_PLAYER, Math.min(rows - 1, 8), 1)),
  );
  const grouping = new Grouping(sample, clocks[0]!);
  const [round] = ranked(candidates, 'round');
  const matches = ranked(candidates, 'match');
  const named = ranked(isWide ? candidates.filter(isPlain) : candidates, 'player');
  const sure = [matches.find((column) => !named.includes(column)) ?? [], round ?? []].flat();
  // A column such as "car_id" may name a model that several players share.
  const roughness = named.map((column) => grouping.roughness([...sure, column], false));
  let player = named.find((_, at) => roughness[at]! * CLEARLY_LESS <= Math.min(...roughness));
  // A session is a match, unless each player has their own.
  let match = matches.find(
    (column) => column !== player && (!named.includes(column) || changes(column) < rows / ROWS_A_PLAYER / 2),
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
  return { match, round, player };
}

function isNamedLikeState(name: string): boolean {
  return (['control', 'verb', 'physics', 'rules', 'behaviour', 'setting', 'label'] as const).some((kind) =>
    looksLike(name, kind),
  );
}
