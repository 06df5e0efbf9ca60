import { createHash } from 'node:crypto';
import { createRandom, shuffled } from '../../../../netcode/random.js';
import type { MatchEntry, RecordedMatch, Recording } from '../../../recordings/recording.js';
import { sum } from '../../../statistics.js';
import { MatchTracks } from '../../history/match-tracks.js';
import { type DataProfile, RowFormat } from '../../history/row-format.js';
import type { Track } from '../../history/track.js';
import { buildProfile, type MatchStatistics, measureMatch } from './profiler.js';
import { chooseHeldOutMatches, type DataSplit, splitRows } from './split.js';

/** A recording's rows in shared memory. It is plain data, so it goes to another thread without a copy of the rows. */
export interface Dataset extends DataSplit {
  profile: DataProfile;
  /** A hash of the rows that are used, so the same play gives the same hash however its files are saved. */
  hash: string;
  rows: number;
  /** The name of each match, by its tracks. */
  matchNames: Map<readonly Track[], string>;
}

export interface DatasetOptions {
  seed: number;
  maxBytes?: number;
  /** Set to go on from an earlier model. It gives the profile to encode the rows with, from the one measured of them. */
  extendProfile?: (measured: DataProfile) => DataProfile;
}

const MAX_DATASET_BYTES = 1024 ** 3;

/** Keeps this share of each player's rows, from the start. */
function truncate(match: RecordedMatch, share: number): RecordedMatch {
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

/** Takes matches in a seeded order until they have `maxRows`. The last one is cut short to fit. */
function chooseMatches(matches: MatchEntry[], maxRows: number, seed: number): MatchEntry[] {
  const chosen: MatchEntry[] = [];
  let freeRows = maxRows;
  for (const entry of shuffled(matches, createRandom(seed, 1))) {
    if (freeRows <= 0) break;
    const share = Math.min(1, freeRows / entry.rows);
    const rows = Math.min(entry.rows, freeRows);
    chosen.push({ ...entry, rows, load: async () => truncate(await entry.load(), share) });
    freeRows -= rows;
  }
  return chosen;
}

/**
 * Loads a recording's matches, or a seeded choice of them if they take over `maxBytes`, and holds some out. It reads
 * each match twice, because tracks are encoded with a profile that depends on all matches.
 */
export async function loadDataset(
  { layout, matches }: Pick<Recording, 'layout' | 'matches'>,
  { seed, maxBytes = MAX_DATASET_BYTES, extendProfile }: DatasetOptions,
): Promise<Dataset> {
  const bareFormat = new RowFormat(layout);
  // A row takes its cells and its tick.
  const rowBytes = Float64Array.BYTES_PER_ELEMENT * (bareFormat.width + 1);
  const chosen = chooseMatches(matches, Math.floor(maxBytes / rowBytes), seed);
  const rows = sum(chosen.map((entry) => entry.rows));

  const statistics = new Map<MatchEntry, MatchStatistics>();
  for (const entry of chosen) statistics.set(entry, measureMatch(bareFormat, await entry.load(), rows));
  // The few matches that catch up with a patch may be the only ones that show a new character.
  const learnsEveryValue = extendProfile !== undefined;
  const heldOut = chooseHeldOutMatches(statistics, learnsEveryValue);
  // A category that only validation has must be as new to the networks as it would be in use.
  const trainingStatistics = chosen
    .filter((entry) => !heldOut.has(entry))
    .map((entry) => statistics.get(entry)!);
  const measured = buildProfile(bareFormat, trainingStatistics);
  const profile = extendProfile?.(measured) ?? measured;
  const format = new RowFormat(layout, profile);

  const tracks = new Map<MatchEntry, Track[]>();
  const hash = createHash('sha256');
  for (const entry of chosen.toSorted((a, b) => (a.name < b.name ? -1 : 1))) {
    const match = await entry.load();
    hash.update(JSON.stringify(match.categories));
    for (const { ticks, columns } of match.players)
      for (const values of [ticks, ...columns]) hash.update(values);
    tracks.set(entry, new MatchTracks(format).addAll(match, SharedArrayBuffer).tracks);
  }
  const matchNames = new Map([...tracks].map(([{ name }, match]) => [match, name]));
  const heldOutTracks = new Set([...heldOut].map((entry) => tracks.get(entry)!));
  return {
    profile,
    ...splitRows([...tracks.values()], heldOutTracks, seed, learnsEveryValue),
    hash: hash.digest('hex'),
    rows,
    matchNames,
  };
}
