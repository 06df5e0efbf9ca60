// Reads "wide" files, which have one row for each tick and a group of columns for each player.
import type { CsvColumn, CsvRow } from '../csv/csv-row.js';
import { meansEmpty } from '../csv/parse-number.js';
import type { RowHandlerFactory } from '../csv/read-csv.js';

const AXES = ['x', 'y', 'z'];

/** Sports tracking data names a player only above their first coordinate: "Player7,," becomes Player7_x, Player7_y. */
export function withAxes(names: string[]): string[] {
  let lastNamed = 0;
  return names.map((name, index) => {
    if (name !== '') lastNamed = index;
    const spansColumns = names[lastNamed] !== '' && names[lastNamed + 1] === '';
    const axis = spansColumns ? AXES[index - lastNamed] : undefined;
    return axis ? `${names[lastNamed]}_${axis}` : name;
  });
}

/** In a pattern, # is a number and * is the column's own name, which the expression captures. */
function patternToRegExp(pattern: string): RegExp {
  const escaped = pattern.replace(/[.+?^${}()|[\]\\]/g, '\\$&');
  return new RegExp(`^${escaped.replace('#', '\\d+').replace('*', '(\\D.*?)')}$`, 'di');
}

/**
 * Finds the players in a wide header. For each, it maps a column's own name, such as "x", to its index in the header.
 */
export function playersInHeader(names: string[], patterns: string[]): Map<string, Map<string, number>> {
  const expressions = patterns.map(patternToRegExp);
  const players = new Map<string, Map<string, number>>();
  withAxes(names).forEach((name, index) => {
    const span = expressions.map((expression) => expression.exec(name)?.indices?.[1]).find(Boolean);
    if (!span) return;
    const [start, end] = span;
    const player = (name.slice(0, start) + name.slice(end)).replace(/^[\s._-]+|[\s._-]+$/g, '');
    if (!players.has(player)) players.set(player, new Map());
    players.get(player)!.set(name.slice(start, end), index);
  });
  return players;
}

/** The columns that `withAxes` names and that belong to no player, such as a ball's coordinates. */
function sharedAxes(names: string[], patterns: string[]): CsvColumn[] {
  const players = [...playersInHeader(names, patterns).values()];
  const playerIndexes = new Set(players.flatMap((columns) => [...columns.values()]));
  const axes = withAxes(names).flatMap((name, index) => (name === names[index] ? [] : [{ name, index }]));
  // If the players' own columns are all named, an empty name is only a stray delimiter.
  if (!axes.some(({ index }) => playerIndexes.has(index))) return [];
  return axes.filter(({ index }) => !playerIndexes.has(index));
}

/** Wraps a row handler so that it gets each wide row as one row for each player, with the column "player". */
export function unpivot(patterns: string[], createHandler: RowHandlerFactory): RowHandlerFactory {
  return (row: CsvRow) => {
    const found = [...playersInHeader(row.names, patterns)];
    const axes = sharedAxes(row.names, patterns);
    const names = [...new Set(found.flatMap(([, columns]) => [...columns.keys()]))];
    const players = found.map(([player, columns]) => ({
      player,
      sources: names.map((name): CsvColumn => ({
        name: `${name} of ${player}`,
        index: columns.get(name) ?? -1,
      })),
    }));
    // The wrapped handler must see the players' columns only under their new names.
    for (const [, columns] of found) for (const index of columns.values()) row.rename(index, '');
    for (const { name, index } of axes) row.rename(index, name);
    const playerColumn = row.ensureColumn('player');
    const targets = names.map((name) => row.ensureColumn(name));
    const handleRow = createHandler(row);
    return () => {
      const wideCells = row.cells;
      for (const { player, sources } of players) {
        row.cells = wideCells;
        const cells = sources.map((source) => row.cell(source));
        // A player who is not in play has no row.
        if (cells.every((cell) => meansEmpty(cell.trim()))) continue;
        row.cells = [...wideCells];
        row.cells[playerColumn.index] = player;
        targets.forEach(({ index }, position) => {
          row.cells[index] = cells[position]!;
        });
        handleRow();
      }
    };
  };
}
