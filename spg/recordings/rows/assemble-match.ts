import type { NormalisedMatch } from '../clock/normalise-clock.js';
import type { PlayerRows, RecordedMatch } from '../recording.js';
import { NO_TEXT } from './cell-readers.js';
import { FIRST_COLUMN, LABEL, PLAYER, type RowCollector, TICK } from './row-collector.js';
import { joinColumn, type RowBlock } from './row-store.js';

/** What becomes of a cell that two rows for one tick fill differently. Only `empty` ignores the order of the rows. */
export type OnConflict = 'empty' | 'later';

/** Marks a cell whose rows disagree. The reader lets no such value in. */
const CONFLICT = Infinity;

export interface Conflicts {
  /** The ticks at which a player has rows that disagree. */
  count: number;
  first?: { player: string; tick: number; column: string };
}

/** Where each row goes, with the players end to end and each in order of tick. Rows for one tick share a place. */
interface Placing {
  places: Uint32Array;
  ticks: Float64Array;
  /** For each player in order of name, and one more for the end. */
  starts: number[];
}

function placeRows(match: NormalisedMatch, pieces: RowBlock[]): Placing {
  const { players } = match;
  const ticks = joinColumn(pieces, TICK, new Float64Array(match.rows));
  const next = new Uint32Array(players.length);
  let total = 0;
  for (const { id, rows } of players) [next[id], total] = [total, total + rows];
  const order = new Uint32Array(match.rows);
  joinColumn(pieces, PLAYER, new Uint32Array(match.rows)).forEach((id, row) => (order[next[id]!++] = row));

  const placing = { places: new Uint32Array(match.rows), ticks: new Float64Array(match.rows), starts: [0] };
  let count = 0;
  for (const { id, rows } of players) {
    const own = order.subarray(next[id]! - rows, next[id]);
    if (!match.isInOrder) own.sort((a, b) => ticks[a]! - ticks[b]!);
    for (let at = 0; at < rows; at++) {
      const tick = ticks[own[at]!]!;
      if (at === 0 || tick !== placing.ticks[count - 1]) placing.ticks[count++] = tick;
      placing.places[own[at]!] = count - 1;
    }
    placing.starts.push(count);
  }
  return placing;
}

/** Puts one column in order. `merge` gives a cell's value from the one it has, at first NaN, and a further row's. */
function arrange(
  pieces: RowBlock[],
  column: number,
  { places, starts }: Placing,
  merge: (held: number, value: number) => number,
): Float64Array {
  const arranged = new Float64Array(starts.at(-1)!).fill(NaN);
  const hasRepeats = arranged.length < places.length;
  let row = 0;
  for (const piece of pieces) {
    const values = new Float64Array(piece[column]!);
    for (let at = 0; at < values.length; at++) {
      const place = places[row++]!;
      arranged[place] = hasRepeats ? merge(arranged[place]!, values[at]!) : values[at]!;
    }
  }
  return arranged;
}

function mergeOf(onConflict: OnConflict, empty: number): (held: number, value: number) => number {
  if (onConflict === 'later') return (_, value) => value;
  const isEmpty = (value: number): boolean => Number.isNaN(value) || value === empty;
  return (held, value) => (isEmpty(held) ? value : isEmpty(value) || held === value ? held : CONFLICT);
}

/** Turns places in `texts` into places among this column's own values, and gives those, sorted. */
function numberCategories(values: Float64Array, texts: string[]): string[] {
  const used = new Set<number>();
  for (let row = 0; row < values.length; row++) {
    if (values[row] !== values[row - 1] && values[row]! >= 0) used.add(values[row]!);
  }
  const ids = [...used].sort((a, b) => (texts[a]! < texts[b]! ? -1 : 1));
  const places = new Map(ids.map((id, place) => [id, place]));
  for (let row = 0; row < values.length; row++) values[row] = places.get(values[row]!) ?? NaN;
  return ids.map((id) => texts[id]!);
}

/** Fetches a match's rows, and sorts them by player and tick. */
export function assembleMatch(
  { store, cells: { texts }, spec }: RowCollector,
  match: NormalisedMatch,
  onConflict: OnConflict,
): { match: RecordedMatch; conflicts: Conflicts } {
  const pieces = store.blocksOf(match.id);
  const placing = placeRows(match, pieces);
  const { starts, ticks } = placing;
  const labels = arrange(pieces, LABEL, placing, (held, id) =>
    held >= 0 && (id === NO_TEXT || texts[held]! < texts[id]!) ? held : id,
  );
  const players = match.players.map(({ name }, at): PlayerRows => {
    const label = labels.subarray(starts[at], starts[at + 1]).find((id) => id !== NO_TEXT);
    const rows = { player: name, ticks: ticks.slice(starts[at], starts[at + 1]), columns: [] };
    return label === undefined ? rows : { ...rows, label: texts[label]! };
  });

  if (spec.corrected !== undefined) {
    const marks = arrange(pieces, FIRST_COLUMN + spec.columns.length, placing, (held, mark) => held || mark);
    players.forEach((rows, at) => {
      const own = marks.subarray(starts[at], starts[at + 1]);
      if (own.includes(1)) rows.corrected = Uint8Array.from(own);
    });
  }

  const conflicts: Conflicts = { count: 0 };
  const isConflicting = new Uint8Array(labels.length);
  const categories = spec.columns.map(({ name, isCategory, isTime }, column) => {
    const values = arrange(
      pieces,
      FIRST_COLUMN + column,
      placing,
      mergeOf(isTime ? 'later' : onConflict, isCategory ? NO_TEXT : NaN),
    );
    for (let row = values.indexOf(CONFLICT); row >= 0; row = values.indexOf(CONFLICT, row + 1)) {
      values[row] = NaN;
      conflicts.count += 1 - isConflicting[row]!;
      isConflicting[row] = 1;
      conflicts.first ??= {
        player: players[starts.findIndex((start) => start > row) - 1]!.player,
        tick: ticks[row]!,
        column: name,
      };
    }
    const own = isCategory ? numberCategories(values, texts) : [];
    players.forEach(({ columns }, at) => columns.push(values.slice(starts[at], starts[at + 1])));
    return own;
  });
  return { match: { name: match.name, players, categories }, conflicts };
}
