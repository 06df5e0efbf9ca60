import { UNITS_PER_SECOND } from '../mapping/time-cell.js';
import type { CollectedMatch, CollectedPlayer, RowCollector } from '../rows/row-collector.js';
import { LoggedMatch } from './logged-match.js';
import { findRounds } from './rounds.js';
import { orderByTime, timesToTicks } from './time-grid.js';

/** A match whose rows in the store have their final ticks. */
export interface NormalisedMatch {
  name: string;
  id: number;
  rows: number;
  /** The players, sorted by name. Their ids count from 0. */
  players: Pick<CollectedPlayer, 'name' | 'id' | 'rows'>[];
  /** Whether each player's ticks are in rising order, so that none is repeated. */
  isInOrder: boolean;
}

/** Stores one round's rows again, as a match of its own. */
function storeRound(
  collector: RowCollector,
  logged: LoggedMatch,
  name: string,
  tracks: Uint32Array[],
): NormalisedMatch {
  const { store } = collector;
  const id = collector.newMatchId();
  const byPlayer = new Map(tracks.map((rows) => [logged.players[rows[0]!]!, rows]));
  const present = logged.collected.players.sorted().filter((player) => byPlayer.has(player.id));
  const columns = store.batch.map((_, column) => logged.column(column));
  let isInOrder = true;
  const players = present.map((player, newId) => {
    const rows = byPlayer.get(player.id)!;
    rows.forEach((row, index) => {
      const batchRow = store.addRow(id);
      logged.players[row] = newId;
      for (let column = 0; column < columns.length; column++)
        store.batch[column]![batchRow] = columns[column]![row]!;
      if (index > 0 && logged.clock[row]! <= logged.clock[rows[index - 1]!]!) isInOrder = false;
    });
    return { name: player.name, id: newId, rows: rows.length };
  });
  return { name, id, rows: players.reduce((sum, { rows }) => sum + rows, 0), players, isInOrder };
}

/** The first round keeps the match's name, and the others are numbered after it. */
function roundNames(collector: RowCollector, name: string, count: number): string[] {
  const names = [name];
  for (let number = 2; names.length < count; number++) {
    if (!collector.matches.has(`${name}#${number}`)) names.push(`${name}#${number}`);
  }
  return names;
}

/**
 * Gives a match's rows their final ticks: it unwraps the clock, converts times to ticks, and makes each round after a
 * restart a match of its own.
 */
export function normaliseClock(
  collector: RowCollector,
  match: CollectedMatch,
): { matches: NormalisedMatch[]; hasWrapped: boolean } {
  const { spec, store, setAside } = collector;
  const logged = new LoggedMatch(match, store.blocksOf(match.id), spec);
  const { rounds, hasWrapped } = findRounds(logged);
  const { time, timeUnit = 's' } = spec.mapping;
  const hasTimes = time !== undefined;
  if (!hasTimes && rounds.length === 1 && !hasWrapped)
    return { matches: [{ ...match, players: match.players.sorted() }], hasWrapped };

  const playersInRounds = rounds.reduce((sum, { length }) => sum + length, 0);
  collector.countPlayers(playersInRounds - match.playerCount, `match "${match.name}"`);
  const names = roundNames(collector, match.name, rounds.length);
  const unitsPerSecond = UNITS_PER_SECOND[timeUnit];
  const { tickRate } = spec;
  const playerNames = new Map(match.players.sorted().map(({ id, name }) => [id, name]));
  const matches = rounds.map((tracks, index) => {
    if (hasTimes) for (const rows of tracks) orderByTime(logged, rows, unitsPerSecond);
    if (!hasTimes || tickRate === undefined) return storeRound(collector, logged, names[index]!, tracks);
    const tickedTracks = timesToTicks(logged, tracks, { unitsPerSecond, tickRate }, (row) =>
      setAside.add(
        'crowded',
        `match "${names[index]}", player "${playerNames.get(logged.players[row]!)}", time ${logged.clock[row]}`,
      ),
    );
    return storeRound(collector, logged, names[index]!, tickedTracks);
  });
  store.flush();
  store.drop(match.id);
  return { matches, hasWrapped };
}
