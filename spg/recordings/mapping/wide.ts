import { type CsvColumn, type CsvRow, meansEmpty } from '../csv/csv-row.js';
import type { RowHandlerFactory } from '../csv/read-csv.js';

const AXES = ['x', 'y', 'z'];

/** Tracking data names a player over the first of their coordinates alone: "Player7,," stands for Player7_x, Player7_y. */
export function withAxes(names: string[]): string[] {
  let start = 0;
  return names.map((name, at) => {
    if (name !== '') start = at;
    const axis = names[start] !== '' && names[start + 1] === '' ? AXES[at - start] : undefined;
    return axis ? `${names[start]}_${axis}` : name;
  });
}

function matcherOf(pattern: string): RegExp {
  const escaped = pattern.replace(/[.+?^${}()|[\]\\]/g, '\\$&');
  return new RegExp(`^${escaped.replace('#', '\\d+').replace('*', '(\\D.*?)')}$`, 'di');
}

/** For each player that the patterns find in a header: the places of their columns, by the name that all share. */
export function playersInHeader(names: string[], patterns: string[]): Map<string, Map<string, number>> {
  const matchers = patterns.map(matcherOf);
  const players = new Map<string, Map<string, number>>();
  withAxes(names).forEach((name, place) => {
    const [start, end] =
      matchers.map((matcher) => matcher.exec(name)?.indices?.[1]).find((found) => found) ?? [];
    if (start === undefined) return;
    const player = (name.slice(0, start) + name.slice(end)).replace(/^[\s._-]+|[\s._-]+$/g, '');
    players.set(
      player,
      (players.get(player) ?? new Map<string, number>()).set(name.slice(start, end), place),
    );
  });
  return players;
}

/** The names that `withAxes` gives to what is no player, such as a ball, with their places. */
function sharedAxes(names: string[], patterns: string[]): [string, number][] {
  const own = new Set(
    [...playersInHeader(names, patterns).values()].flatMap((places) => [...places.values()]),
  );
  const axes = withAxes(names).flatMap((name, place): [string, number][] =>
    name === names[place] ? [] : [[name, place]],
  );
  // Where players are named in the usual way, an empty name is only a separator too many.
  return axes.some(([, place]) => own.has(place)) ? axes.filter(([, place]) => !own.has(place)) : [];
}

/** Reads a row that has columns for each player as one row for each, with the column "player". */
export function unpivot(patterns: string[], start: RowHandlerFactory): RowHandlerFactory {
  return (row: CsvRow) => {
    const found = [...playersInHeader(row.names, patterns)];
    const axes = sharedAxes(row.names, patterns);
    const names = [...new Set(found.flatMap(([, own]) => [...own.keys()]))];
    const players = found.map(([player, own]) => ({
      player,
      sources: names.map((name): CsvColumn => ({ name: `${name} of ${player}`, index: own.get(name) ?? -1 })),
    }));
    // The readers that follow see these columns under their new names alone.
    for (const [, own] of found) for (const place of own.values()) row.rename(place, '');
    for (const [name, place] of axes) row.rename(place, name);
    const [playerColumn, targets] = [row.ensureColumn('player'), names.map((name) => row.ensureColumn(name))];
    const take = start(row);
    return () => {
      const given = row.cells;
      for (const { player, sources } of players) {
        row.cells = given;
        const cells = sources.map((source) => row.cell(source));
        // A player who is not in play has no row.
        if (cells.every((cell) => meansEmpty(cell.trim()))) continue;
        row.cells = [...given];
        row.cells[playerColumn.index] = player;
        targets.forEach(({ index: place }, at) => (row.cells[place] = cells[at]!));
        take();
      }
    };
  };
}
