import { createHash } from 'node:crypto';
import { createRandom, shuffled } from '../../../../netcode/random.js';
import type { MatchEntry, RecordedMatch, Recording } from '../../../recordings/recording.js';
import { MatchTracks } from '../../history/match-tracks.js';
import { type DataProfile, RowFormat } from '../../history/row-format.js';
import type { Track } from '../../history/track.js';
import { DataProfiler } from './profiler.js';
import type { RowRange } from './row-sampler.js';

/** A recording in the memory that threads share. It is plain data. */
export interface Dataset {
  profile: DataProfile;
  training: RowRange[];
  validation: RowRange[];
  heldOut: 'matches' | 'players' | 'ends';
  /** Of the rows that are used, so the same play gives the same hash however its files are saved. */
  hash: string;
  rows: number;
}

const MAX_DATASET_BYTES = 1024 ** 3;
const HELD_OUT_SHARE = 1 / 8;
/** Of a player's rows. */
const COMMON_SHARE = 0.2;
const FEWEST_TO_HOLD_OUT_WHOLE = 4;

/** The first of some shuffled items that come to the held-out share of the rows. One too large for that is passed over. */
function holdOut<T>(
  items: T[],
  rowsOf: (item: T) => number,
  canSpare: (item: T, chosen: Set<T>) => boolean = () => true,
): Set<T> {
  const wanted = HELD_OUT_SHARE * items.reduce((sum, item) => sum + rowsOf(item), 0);
  const chosen = new Set<T>();
  let rows = 0;
  for (const item of items.length >= FEWEST_TO_HOLD_OUT_WHOLE ? items : []) {
    if (rows >= wanted || rows + rowsOf(item) > 3 * wanted || !canSpare(item, chosen)) continue;
    chosen.add(item);
    rows += rowsOf(item);
  }
  return rows >= wanted / 2 ? chosen : new Set();
}

/** The category values that much of a match is played under, such as its map or a player's character. */
function commonValues({ players, categories }: RecordedMatch): Set<string> {
  const common = players.flatMap(({ ticks, columns }) =>
    categories.flatMap((texts, column) => {
      const counts = new Uint32Array(texts.length);
      for (const code of texts.length > 0 ? columns[column]! : []) if (code >= 0) counts[code]!++;
      return texts
        .filter((_, code) => counts[code]! > COMMON_SHARE * ticks.length)
        .map((text) => `${column} ${text}`);
    }),
  );
  return new Set(common);
}

/** Where it can, it holds out no match that is the last with some common value, which would then be never seen. */
async function holdOutMatches(matches: MatchEntry[]): Promise<Set<MatchEntry>> {
  const values = new Map<MatchEntry, Set<string>>();
  for (const entry of matches) values.set(entry, commonValues(await entry.load()));
  const canSpare = (entry: MatchEntry, held: Set<MatchEntry>): boolean =>
    [...values.get(entry)!].every((value) =>
      matches.some((other) => other !== entry && !held.has(other) && values.get(other)!.has(value)),
    );
  const spared = holdOut(matches, ({ rows }) => rows, canSpare);
  return spared.size > 0 ? spared : holdOut(matches, ({ rows }) => rows);
}

function split(
  matches: Track[][],
  heldMatches: Set<Track[]>,
  seed: number,
): Pick<Dataset, 'training' | 'validation' | 'heldOut'> {
  const all = matches.flatMap((match) =>
    match.map((track): RowRange => ({ track, match, from: 0, to: track.length })),
  );
  const parted = (isHeld: (stretch: RowRange) => boolean): Pick<Dataset, 'training' | 'validation'> => ({
    training: all.filter((stretch) => !isHeld(stretch)),
    validation: all.filter(isHeld),
  });
  if (heldMatches.size > 0) return { heldOut: 'matches', ...parted(({ match }) => heldMatches.has(match)) };
  const players = holdOut(shuffled(all, createRandom(seed, 2)), ({ to }) => to);
  if (players.size > 0) return { heldOut: 'players', ...parted((stretch) => players.has(stretch)) };
  const cut = ({ to }: RowRange): number => Math.floor(to * (1 - HELD_OUT_SHARE));
  return {
    heldOut: 'ends',
    training: all.map((stretch) => ({ ...stretch, to: cut(stretch) })),
    validation: all.map((stretch) => ({ ...stretch, from: cut(stretch) })),
  };
}

/** The start of each player's rows, so many in all. */
function shortened(match: RecordedMatch, share: number): RecordedMatch {
  const players = match.players.map(({ player, ticks, columns, corrected }) => {
    const end = Math.ceil(ticks.length * share);
    return {
      player,
      ticks: ticks.subarray(0, end),
      corrected: corrected?.subarray(0, end),
      columns: columns.map((values) => values.subarray(0, end)),
    };
  });
  return { ...match, players };
}

/** Loads a recording's matches, or a seeded choice of them if they take over `maxBytes`, and holds some out. */
export async function loadDataset(
  { layout, matches }: Pick<Recording, 'layout' | 'matches'>,
  { seed, maxBytes = MAX_DATASET_BYTES }: { seed: number; maxBytes?: number },
): Promise<Dataset> {
  const { width } = new RowFormat(layout);
  const room = Math.floor(maxBytes / (8 * width + 8));
  const chosen: MatchEntry[] = [];
  let rows = 0;
  for (const entry of shuffled(matches, createRandom(seed, 1))) {
    if (rows >= room) break;
    chosen.push({ ...entry, rows: Math.min(entry.rows, room - rows), load: loader(entry, room - rows) });
    rows += chosen.at(-1)!.rows;
  }
  const held = await holdOutMatches(chosen);

  // A category that only validation has must be as new to the networks as it would be in use.
  const survey = new DataProfiler(layout, rows);
  for (const entry of chosen) if (!held.has(entry)) survey.add(await entry.load());
  const format = new RowFormat(layout, survey.profile());

  const loaded = new Map<MatchEntry, Track[]>();
  const hash = createHash('sha256');
  for (const entry of chosen.toSorted((a, b) => (a.name < b.name ? -1 : 1))) {
    const match = await entry.load();
    hash.update(JSON.stringify(match.categories));
    for (const { ticks, columns } of match.players)
      for (const values of [ticks, ...columns]) hash.update(values);
    loaded.set(entry, new MatchTracks(format).addAll(match, SharedArrayBuffer).tracks);
  }
  const parts = split([...loaded.values()], new Set([...held].map((entry) => loaded.get(entry)!)), seed);
  return { profile: format.profile, ...parts, hash: hash.digest('hex'), rows };
}

function loader(entry: MatchEntry, mostRows: number): () => Promise<RecordedMatch> {
  return async () => shortened(await entry.load(), Math.min(1, mostRows / entry.rows));
}
