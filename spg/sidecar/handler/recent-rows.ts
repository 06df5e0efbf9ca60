import type { Cell, ColumnSpec } from '../../game/columns.js';
import { sum } from '../../statistics.js';

/** The rows kept for each player. They cover everything that the networks look back at. */
const MAX_RECENT_ROWS = 128;
/** The total length of one match's category values. Any value beyond that is saved as an empty cell. */
const MAX_WORDS_LENGTH = 8192;
/** The separator in `words`. No category value can contain it. */
const WORD_END = '\n';

/** A ring buffer of one player's rows. `count` is how many have ever been added. */
interface Ring {
  count: number;
  ticks: Float64Array;
  corrected: Uint8Array;
  cells: Float64Array;
}

/** All players' rows, end to end. A few large arrays cost a snapshot far less than many small ones would. */
export interface SavedRows {
  players: string[];
  /** How many rows each player has. */
  counts: number[];
  ticks: Float64Array;
  corrected: Uint8Array;
  cells: Float64Array;
  /** The category values. A category's cell holds an index into them. */
  words: string;
}

export function rowBytes(columns: ColumnSpec[]): number {
  return (1 + columns.length) * Float64Array.BYTES_PER_ELEMENT + Uint8Array.BYTES_PER_ELEMENT;
}

/**
 * The latest rows of a match's players, from which a restart or a swap rebuilds the twin's history. The
 * history itself is not saved: it takes some 100 kB a player, too much for every second, and it is specific
 * to one model.
 */
export class RecentRows {
  private readonly rings = new Map<string, Ring>();
  private readonly codes = new Map<string, number>();
  private words = '';

  constructor(private readonly columns: ColumnSpec[]) {}

  add(player: string, tick: number, cells: Cell[], isCorrected: boolean): void {
    const ring = this.rings.get(player) ?? this.addRing(player);
    const row = ring.count++ % MAX_RECENT_ROWS;
    ring.ticks[row] = tick;
    ring.corrected[row] = Number(isCorrected);
    for (let at = 0; at < cells.length; at++) {
      const cell = cells[at];
      ring.cells[row * cells.length + at] = typeof cell === 'string' ? this.indexOfWord(cell) : (cell ?? NaN);
    }
  }

  drop(player: string): void {
    this.rings.delete(player);
  }

  save(rowsPerPlayer: number): SavedRows {
    const width = this.columns.length;
    const rings = [...this.rings.values()];
    const counts = rings.map(({ count }) => Math.min(count, rowsPerPlayer, MAX_RECENT_ROWS));
    const total = sum(counts);
    const ticks = new Float64Array(total);
    const cells = new Float64Array(total * width);
    const corrected = new Uint8Array(total);
    let filled = 0;
    rings.forEach((ring, at) => {
      // The rows may wrap around the end of the ring, so they are copied in up to two pieces.
      let next = ring.count - counts[at]!;
      while (next < ring.count) {
        const from = next % MAX_RECENT_ROWS;
        const rows = Math.min(ring.count - next, MAX_RECENT_ROWS - from);
        ticks.set(ring.ticks.subarray(from, from + rows), filled);
        corrected.set(ring.corrected.subarray(from, from + rows), filled);
        cells.set(ring.cells.subarray(from * width, (from + rows) * width), filled * width);
        next += rows;
        filled += rows;
      }
    });
    return { players: [...this.rings.keys()], counts, ticks, corrected, cells, words: this.words };
  }

  private addRing(player: string): Ring {
    const ring = {
      count: 0,
      ticks: new Float64Array(MAX_RECENT_ROWS),
      corrected: new Uint8Array(MAX_RECENT_ROWS),
      cells: new Float64Array(MAX_RECENT_ROWS * this.columns.length),
    };
    this.rings.set(player, ring);
    return ring;
  }

  private indexOfWord(word: string): number {
    const known = this.codes.get(word);
    if (known !== undefined || this.words.length + word.length >= MAX_WORDS_LENGTH) return known ?? NaN;
    this.words += word + WORD_END;
    return this.codes.set(word, this.codes.size).size - 1;
  }
}

/**
 * Yields each player's saved rows in the order of arrival. `savedNames` are the columns at the time of
 * saving, whose order may differ from that of `columns`.
 */
export function* readSavedRows(
  { players, counts, ticks, corrected, cells, words }: SavedRows,
  savedNames: string[],
  columns: ColumnSpec[],
): Generator<[player: string, tick: number, cells: Cell[], isCorrected: boolean]> {
  const texts = words.split(WORD_END);
  const savedIndexes = columns.map(({ name }) => savedNames.indexOf(name));
  let row = 0;
  for (const [at, player] of players.entries()) {
    for (const end = row + counts[at]!; row < end; row++) {
      const read = ({ kind, at: column }: ColumnSpec): Cell => {
        const value = cells[row * savedNames.length + savedIndexes[column]!]!;
        if (Number.isNaN(value)) return undefined;
        return kind === 'category' ? texts[value] : value;
      };
      yield [player, ticks[row]!, columns.map(read), corrected[row] === 1];
    }
  }
}
