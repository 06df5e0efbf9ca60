// Splits the data into a training set and a validation set. Whole matches are held out if possible, or else whole
// players, or else the end of each player's rows.
import { createRandom, shuffled } from '../../../../netcode/random.js';
import type { MatchEntry } from '../../../recordings/recording.js';
import { sum } from '../../../statistics.js';
import type { Track } from '../../history/track.js';
import type { MatchStatistics } from './profiler.js';
import type { TrackRange } from './row-sampler.js';

export interface DataSplit {
  training: TrackRange[];
  validation: TrackRange[];
  heldOut: 'matches' | 'players' | 'ends';
}

const HELD_OUT_SHARE = 1 / 8;
/** With fewer matches or players than this, none is held out whole. */
const MIN_ITEMS = 4;

/**
 * Takes items in their order until they have the held-out share of the rows, and skips any that would bring them to
 * over three times that. It takes none if they do not reach half of the share.
 */
function holdOut<Item>(
  items: Item[],
  rowsOf: (item: Item) => number,
  canSpare: (item: Item, chosen: Set<Item>) => boolean = () => true,
): Set<Item> {
  const chosen = new Set<Item>();
  if (items.length < MIN_ITEMS) return chosen;
  const targetRows = HELD_OUT_SHARE * sum(items.map(rowsOf));
  let rows = 0;
  for (const item of items) {
    if (rows >= targetRows) break;
    if (rows + rowsOf(item) > 3 * targetRows || !canSpare(item, chosen)) continue;
    chosen.add(item);
    rows += rowsOf(item);
  }
  return rows >= targetRows / 2 ? chosen : new Set();
}

/**
 * If it can, it avoids the last match with some common category, such as a map, which training would then never see.
 * With `learnsEveryValue`, it takes no match at all rather than such a one.
 */
export function chooseHeldOutMatches(
  statistics: Map<MatchEntry, MatchStatistics>,
  learnsEveryValue: boolean,
): Set<MatchEntry> {
  const matches = [...statistics.keys()];
  const valuesOf = (entry: MatchEntry): Set<string> => statistics.get(entry)!.commonValues;
  const canSpare = (entry: MatchEntry, chosen: Set<MatchEntry>): boolean =>
    [...valuesOf(entry)].every((value) =>
      matches.some((other) => other !== entry && !chosen.has(other) && valuesOf(other).has(value)),
    );
  const spared = holdOut(matches, ({ rows }) => rows, canSpare);
  return spared.size > 0 || learnsEveryValue ? spared : holdOut(matches, ({ rows }) => rows);
}

/** With `learnsEveryValue` no player is held out whole, since they may be the only one with some character. */
export function splitRows(
  matches: Track[][],
  heldOutMatches: Set<Track[]>,
  seed: number,
  learnsEveryValue: boolean,
): DataSplit {
  const all = matches.flatMap((match) =>
    match.map((track): TrackRange => ({ track, match, from: 0, to: track.length })),
  );
  const partition = (isHeldOut: (range: TrackRange) => boolean): Omit<DataSplit, 'heldOut'> => ({
    training: all.filter((range) => !isHeldOut(range)),
    validation: all.filter(isHeldOut),
  });
  if (heldOutMatches.size > 0)
    return { heldOut: 'matches', ...partition(({ match }) => heldOutMatches.has(match)) };
  const players = holdOut(shuffled(all, createRandom(seed, 2)), ({ to }) => to);
  if (players.size > 0 && !learnsEveryValue)
    return { heldOut: 'players', ...partition((range) => players.has(range)) };
  const cut = ({ to }: TrackRange): number => Math.floor(to * (1 - HELD_OUT_SHARE));
  return {
    heldOut: 'ends',
    training: all.map((range) => ({ ...range, to: cut(range) })),
    validation: all.map((range) => ({ ...range, from: cut(range) })),
  };
}
