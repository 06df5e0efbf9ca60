// The latest rows of a match's players, from which a restart or a swap rebuilds the twin's history. The history itself
// is not saved: it takes some 100 kB a player, too much for every second, and its codes are specific to one model.
import type { Cell, ColumnSpec } from '../../game/columns.js';
import { sum } from '../../statistics.js';
import type { RowFormat } from '../../twin/history/row-format.js';
import { type Track, wasCorrected, wasEmpty } from '../../twin/history/track.js';

/** The most rows saved for each player. They cover everything that the networks look back at. */
const MAX_SAVED_ROWS = 128;
/** The total length of one match's category values. Any value beyond that is saved as an empty cell. */
const MAX_WORDS_LENGTH = 8192;
/** The separator in `words`. No category value can contain it. */
const WORD_END = '\n';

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

/** Gives each category value an index, in order of first appearance. */
class WordList {
  text = '';
  private readonly indexes = new Map<string, number>();

  indexOf(word: string): number {
    const known = this.indexes.get(word);
    if (known !== undefined || this.text.length + word.length >= MAX_WORDS_LENGTH) return known ?? NaN;
    this.text += word + WORD_END;
    return this.indexes.set(word, this.indexes.size).size - 1;
  }
}

/** The cells are in the order of `format`'s columns. */
export function saveRows(format: RowFormat, tracks: Track[], rowsPerPlayer: number): SavedRows {
  const { columns, width } = format;
  const counts = tracks.map(({ length }) => Math.min(length, rowsPerPlayer, MAX_SAVED_ROWS));
  const ticks = new Float64Array(sum(counts));
  const corrected = new Uint8Array(ticks.length);
  const cells = new Float64Array(ticks.length * columns.length);
  const words = new WordList();
  let filled = 0;
  tracks.forEach((track, index) => {
    for (let row = track.length - counts[index]!; row < track.length; row++, filled++) {
      ticks[filled] = track.ticks[row]!;
      corrected[filled] = Number(wasCorrected(format, track, row));
      for (const { kind, at } of columns) {
        const value = wasEmpty(format, track, row, at) ? NaN : track.cells[row * width + at]!;
        const isWord = kind === 'category' && !Number.isNaN(value);
        cells[filled * columns.length + at] = isWord ? words.indexOf(track.categories[at]![value]!) : value;
      }
    }
  });
  return { players: tracks.map(({ player }) => player), counts, ticks, corrected, cells, words: words.text };
}

/**
 * Yields each player's saved rows in turn. `savedNames` are the columns at the time of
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
