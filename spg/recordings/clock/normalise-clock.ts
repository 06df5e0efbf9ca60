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
  /** In order of name. Their ids count from 0. */
  players: Pick<CollectedPlayer, 'name' | 'id' | 'rows'>[];
  /** Each player's ticks are in rising order, so none is repeated. */
  isInOrder: boolean;
}

/** Stores one round's rows again, as a match of its own. */
function stored(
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
    rows.forEach((row, at) => {
      const place = store.addRow(id);
      logged.players[row] = newId;
      for (let column = 0; column < columns.length; column++)
        store.batch[column]![place] = columns[column]![row]!;
      if (at > 0 && logged.clock[row]! <= logged.clock[rows[at - 1]!]!) isInOrder = false;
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

/** Gives a match's rows ticks that count on: across wraps, from times, and as a new match after each restart. */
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

  collector.countPlayers(
    rounds.reduce((sum, { length }) => sum + length, -match.playerCount),
    `match "${match.name}"`,
  );
  const names = roundNames(collector, match.name, rounds.length);
  const [unitsPerSecond, { tickRate }] = [UNITS_PER_SECOND[timeUnit], spec];
  const playerNames = new Map(match.players.sorted().map(({ id, name }) => [id, name]));
  const matches = rounds.map((tracks, at) => {
    if (hasTimes) for (const rows of tracks) orderByTime(logged, rows, unitsPerSecond);
    if (!hasTimes || tickRate === undefined) return stored(collector, logged, names[at]!, tracks);
    const ticked = timesToTicks(logged, tracks, { unitsPerSecond, tickRate }, (row) =>
      setAside.add(
        'crowded',
        `match "${names[at]}", player "${playerNames.get(logged.players[row]!)}", time ${logged.clock[row]}`,
      ),
    );
    return stored(collector, logged, names[at]!, ticked);
  });
  store.flush();
  store.drop(match.id);
  return { matches, hasWrapped };
}
