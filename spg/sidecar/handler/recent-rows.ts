import type { Cell, ColumnSpec } from '../../game/columns.js';

/** For each player. It covers all that the networks look back at. */
export const MAX_RECENT_ROWS = 128;
/** For the categories of one match. Any further one is kept as an empty cell. */
const MAX_WORDS_LENGTH = 8192;
/** No category holds it. */
const WORD_END = '\n';

interface Ring {
  count: number;
  ticks: Float64Array;
  corrected: Uint8Array;
  cells: Float64Array;
}

/** A few large arrays, which cost a snapshot far less than many small ones would. */
export interface SavedRows {
  players: string[];
  counts: number[];
  ticks: Float64Array;
  corrected: Uint8Array;
  cells: Float64Array;
  words: string;
}

export function rowBytes(columns: ColumnSpec[]): number {
  return (1 + columns.length) * Float64Array.BYTES_PER_ELEMENT + Uint8Array.BYTES_PER_ELEMENT;
}

/**
 * The latest rows of a match's players, from which a restart or a swap builds its history again. That history is some
 * 100 kB a player, too much to save each second, and it is in the terms of one model.
 */
export class RecentRows {
  private readonly rings = new Map<string, Ring>();
  private readonly codes = new Map<string, number>();
  private words = '';

  constructor(private readonly columns: ColumnSpec[]) {}

  add(player: string, tick: number, cells: Cell[], isCorrected: boolean): void {
    const ring = this.rings.get(player) ?? this.begin(player);
    const row = ring.count++ % MAX_RECENT_ROWS;
    ring.ticks[row] = tick;
    ring.corrected[row] = Number(isCorrected);
    cells.forEach((cell, at) => {
      ring.cells[row * cells.length + at] = typeof cell === 'string' ? this.code(cell) : (cell ?? NaN);
    });
  }

  drop(player: string): void {
    this.rings.delete(player);
  }

  save(rowsPerPlayer: number): SavedRows {
    const width = this.columns.length;
    const rings = [...this.rings.values()];
    const counts = rings.map(({ count }) => Math.min(count, rowsPerPlayer, MAX_RECENT_ROWS));
    const total = counts.reduce((sum, count) => sum + count, 0);
    const [ticks, cells] = [new Float64Array(total), new Float64Array(total * width)];
    const corrected = new Uint8Array(total);
    let filled = 0;
    rings.forEach((ring, at) => {
      for (let next = ring.count - counts[at]!; next < ring.count;) {
        const from = next % MAX_RECENT_ROWS;
        const rows = Math.min(ring.count - next, MAX_RECENT_ROWS - from);
        ticks.set(ring.ticks.subarray(from, from + rows), filled);
        corrected.set(ring.corrected.subarray(from, from + rows), filled);
        cells.set(ring.cells.subarray(from * width, (from + rows) * width), filled * width);
        [next, filled] = [next + rows, filled + rows];
      }
    });
    return { players: [...this.rings.keys()], counts, ticks, corrected, cells, words: this.words };
  }

  private begin(player: string): Ring {
    const cells = new Float64Array(MAX_RECENT_ROWS * this.columns.length);
    const [ticks, corrected] = [new Float64Array(MAX_RECENT_ROWS), new Uint8Array(MAX_RECENT_ROWS)];
    const ring = { count: 0, ticks, corrected, cells };
    this.rings.set(player, ring);
    return ring;
  }

  private code(word: string): number {
    if (!this.codes.has(word) && this.words.length + word.length < MAX_WORDS_LENGTH) {
      this.codes.set(word, this.codes.size);
      this.words += word + WORD_END;
    }
    return this.codes.get(word) ?? NaN;
  }
}

/** Each player's saved rows in turn, as they came. `savedNames` are the columns as they were, which may be in another order. */
export function* readSavedRows(
  { players, counts, ticks, corrected, cells, words }: SavedRows,
  savedNames: string[],
  columns: ColumnSpec[],
): Generator<[player: string, tick: number, cells: Cell[], isCorrected: boolean]> {
  const texts = words.split(WORD_END);
  const places = columns.map(({ name }) => savedNames.indexOf(name));
  let row = 0;
  for (const [at, player] of players.entries()) {
    for (const end = row + counts[at]!; row < end; row++) {
      const read = ({ kind, at: column }: ColumnSpec): Cell => {
        const value = cells[row * savedNames.length + places[column]!]!;
        return Number.isNaN(value) ? undefined : kind === 'category' ? texts[value] : value;
      };
      yield [player, ticks[row]!, columns.map(read), corrected[row] === 1];
    }
  }
}
