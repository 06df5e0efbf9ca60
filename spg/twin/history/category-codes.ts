import type { Cell } from '../../game/columns.js';
import { meansEmpty } from '../../recordings/csv/parse-number.js';
import { categoryText } from '../../recordings/recording.js';
import type { RowFormat } from './row-format.js';

/** The limit for one column of one match. Any further new category counts as an empty cell. */
const MAX_CATEGORIES = 65_536;
const MAX_CACHED_CODES = 1024;
const SMALL_NUMBERS = 16;

/**
 * The codes under which one match's categories are stored. A category's code is its index in the vocabulary. One that
 * training never saw gets an index past the vocabulary's end.
 */
export class CategoryCodes {
  /** For each column, the text of each code. */
  readonly texts: string[][];
  private readonly unseen: Map<string, number>[];
  /** For each column, a cache of the codes of categories as they were given. */
  private readonly givenCodes: Map<Cell, number>[];
  private readonly smallCodes: Float32Array;

  constructor(private readonly format: RowFormat) {
    const { vocabularies } = format.profile;
    this.texts = vocabularies.map((texts) => [...texts]);
    this.unseen = vocabularies.map(() => new Map<string, number>());
    this.givenCodes = vocabularies.map(() => new Map<Cell, number>());
    this.smallCodes = new Float32Array(vocabularies.length * SMALL_NUMBERS).fill(NaN);
  }

  /** Normalising a value to text is slow, so codes are cached. */
  ofCell(column: number, cell: NonNullable<Cell>): number {
    const cache = this.givenCodes[column]!;
    let code = cache.get(cell);
    if (code === undefined) {
      code = this.ofText(column, categoryText(cell));
      if (cache.size < MAX_CACHED_CODES) cache.set(cell, code);
    }
    return code;
  }

  /** Like `ofCell`, and faster for the small whole numbers that a game's categories usually are. NaN stays NaN. */
  ofNumber(column: number, value: number): number {
    const index = value & (SMALL_NUMBERS - 1);
    if (index !== value) return Number.isNaN(value) ? NaN : this.ofCell(column, value);
    const at = column * SMALL_NUMBERS + index;
    if (Number.isNaN(this.smallCodes[at])) this.smallCodes[at] = this.ofCell(column, value);
    return this.smallCodes[at]!;
  }

  ofText(column: number, text: string): number {
    const unseen = this.unseen[column]!;
    const texts = this.texts[column]!;
    const code = unseen.get(text) ?? this.format.codeOf(column, text);
    if (!Number.isNaN(code)) return code;
    if (meansEmpty(text) || texts.length >= MAX_CATEGORIES) return NaN;
    unseen.set(text, texts.length);
    return texts.push(text) - 1;
  }
}
