// Loads one match from the row store: sorts its rows by player and tick, and merges the rows that share a tick.
import type { NormalisedMatch } from '../clock/normalise-clock.js';
import type { PlayerRows, RecordedMatch } from '../recording.js';
import { NO_TEXT } from './cell-readers.js';
import { FIRST_COLUMN, LABEL, PLAYER, type RowCollector, TICK } from './row-collector.js';
import { joinColumn, type RowBlock } from './row-store.js';

/**
 * What becomes of a cell that two rows for one tick fill differently: it is left `empty`, or the `later` row wins.
 * Only the first does not depend on the order of the rows.
 */
export type OnConflict = 'empty' | 'later';

/** Marks a cell whose rows disagree. No real cell has this value, since the reader turns infinities into NaN. */
const CONFLICT = Infinity;

export interface Conflicts {
  /** At how many ticks a player has rows that disagree. */
  count: number;
  first?: { player: string; tick: number; column: string };
}

/** The sorted order of a match's rows: the players one after another by name, and each player's rows by tick. */
interface SortedOrder {
  /** For each stored row, its index in the sorted order. A player's rows for one tick share an index. */
  indexes: Uint32Array;
  /** The tick at each sorted index. */
  ticks: Float64Array;
  /** The sorted index at which each player starts, followed by the end of the last. */
  starts: number[];
}

/** Combines a cell's value so far, which is NaN at first, with that of a further row for the same tick. */
type Merge = (current: number, value: number) => number;

/** Groups the stored rows by a counting sort, and returns each player's in the order of `players`. */
function rowsByPlayer({ players, rows }: NormalisedMatch, blocks: RowBlock[]): Uint32Array[] {
  const nextIndex = new Uint32Array(players.length);
  let total = 0;
  for (const player of players) {
    nextIndex[player.id] = total;
    total += player.rows;
  }
  const grouped = new Uint32Array(rows);
  joinColumn(blocks, PLAYER, new Uint32Array(rows)).forEach((id, row) => {
    grouped[nextIndex[id]!++] = row;
  });
  return players.map((player) => grouped.subarray(nextIndex[player.id]! - player.rows, nextIndex[player.id]));
}

function sortRows(match: NormalisedMatch, blocks: RowBlock[]): SortedOrder {
  const ticks = joinColumn(blocks, TICK, new Float64Array(match.rows));
  const order = { indexes: new Uint32Array(match.rows), ticks: new Float64Array(match.rows), starts: [0] };
  let count = 0;
  for (const rows of rowsByPlayer(match, blocks)) {
    if (!match.isInOrder) rows.sort((a, b) => ticks[a]! - ticks[b]!);
    for (let index = 0; index < rows.length; index++) {
      const row = rows[index]!;
      const isNewTick = index === 0 || ticks[row] !== order.ticks[count - 1];
      if (isNewTick) order.ticks[count++] = ticks[row]!;
      order.indexes[row] = count - 1;
    }
    order.starts.push(count);
  }
  return order;
}

function sortColumn(
  blocks: RowBlock[],
  column: number,
  { indexes, starts }: SortedOrder,
  merge: Merge,
): Float64Array {
  const sorted = new Float64Array(starts.at(-1)!).fill(NaN);
  const hasRepeats = sorted.length < indexes.length;
  let row = 0;
  for (const block of blocks) {
    const values = new Float64Array(block[column]!);
    for (let blockRow = 0; blockRow < values.length; blockRow++) {
      const index = indexes[row++]!;
      sorted[index] = hasRepeats ? merge(sorted[index]!, values[blockRow]!) : values[blockRow]!;
    }
  }
  return sorted;
}

function cellMerge(onConflict: OnConflict, emptyValue: number): Merge {
  if (onConflict === 'later') return (_, value) => value;
  const isEmpty = (value: number): boolean => Number.isNaN(value) || value === emptyValue;
  return (current, value) => {
    if (isEmpty(current)) return value;
    return isEmpty(value) || current === value ? current : CONFLICT;
  };
}

/** Of two labels, the first in the alphabet is kept, so that the order of the rows does not matter. */
function labelMerge(texts: string[]): Merge {
  return (current, id) => (current >= 0 && (id === NO_TEXT || texts[current]! < texts[id]!) ? current : id);
}

/** Replaces indexes into `texts` by indexes into a sorted list of this column's own values, and returns that list. */
function renumberCategories(values: Float64Array, texts: string[]): string[] {
  const used = new Set<number>();
  for (let row = 0; row < values.length; row++) {
    if (values[row] !== values[row - 1] && values[row]! >= 0) used.add(values[row]!);
  }
  const ids = [...used].sort((a, b) => (texts[a]! < texts[b]! ? -1 : 1));
  const newIds = new Map(ids.map((id, newId) => [id, newId]));
  for (let row = 0; row < values.length; row++) values[row] = newIds.get(values[row]!) ?? NaN;
  return ids.map((id) => texts[id]!);
}

/** Empties the cells that are marked as conflicts, and counts each player's tick once however many columns conflict. */
class ConflictCounter {
  readonly conflicts: Conflicts = { count: 0 };
  private readonly isCounted: Uint8Array;

  constructor(
    private readonly match: NormalisedMatch,
    private readonly order: SortedOrder,
  ) {
    this.isCounted = new Uint8Array(order.starts.at(-1)!);
  }

  clearColumn(values: Float64Array, column: string): void {
    for (let row = values.indexOf(CONFLICT); row >= 0; row = values.indexOf(CONFLICT, row + 1)) {
      values[row] = NaN;
      if (!this.isCounted[row]) this.conflicts.count++;
      this.isCounted[row] = 1;
      this.conflicts.first ??= { player: this.playerAt(row), tick: this.order.ticks[row]!, column };
    }
  }

  private playerAt(row: number): string {
    return this.match.players[this.order.starts.findLastIndex((start) => start <= row)]!.name;
  }
}

export function assembleMatch(
  { store, cells: { texts }, spec }: RowCollector,
  match: NormalisedMatch,
  onConflict: OnConflict,
): { match: RecordedMatch; conflicts: Conflicts } {
  const blocks = store.blocksOf(match.id);
  const order = sortRows(match, blocks);
  const ofPlayer = (values: Float64Array, player: number): Float64Array =>
    values.subarray(order.starts[player], order.starts[player + 1]);

  const labels = sortColumn(blocks, LABEL, order, labelMerge(texts));
  const players = match.players.map(({ name }, player): PlayerRows => {
    const label = ofPlayer(labels, player).find((id) => id !== NO_TEXT);
    const rows = { player: name, ticks: ofPlayer(order.ticks, player).slice(), columns: [] };
    return label === undefined ? rows : { ...rows, label: texts[label]! };
  });

  if (spec.corrected !== undefined) {
    const markColumn = FIRST_COLUMN + spec.columns.length;
    const marks = sortColumn(blocks, markColumn, order, (current, mark) => current || mark);
    players.forEach((rows, player) => {
      const playerMarks = ofPlayer(marks, player);
      if (playerMarks.includes(1)) rows.corrected = Uint8Array.from(playerMarks);
    });
  }

  const counter = new ConflictCounter(match, order);
  const categories: string[][] = [];
  for (const [index, { name, isCategory, isTime }] of spec.columns.entries()) {
    const merge = cellMerge(isTime ? 'later' : onConflict, isCategory ? NO_TEXT : NaN);
    const values = sortColumn(blocks, FIRST_COLUMN + index, order, merge);
    counter.clearColumn(values, name);
    categories.push(isCategory ? renumberCategories(values, texts) : []);
    players.forEach(({ columns }, player) => columns.push(ofPlayer(values, player).slice()));
  }
  return { match: { name: match.name, players, categories }, conflicts: counter.conflicts };
}
