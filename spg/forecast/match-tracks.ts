import { meansEmpty } from '../recordings/csv-row.js';
import { categoryText, type RecordedMatch } from '../recordings/match.js';
import type { Cell } from './forecast.js';
import type { RowFormat } from './row-format.js';
import { append, copyTrack, newTrack, type Track } from './track.js';

/** For one column of one match. Any further new category counts as an empty cell. */
const MAX_UNSEEN = 65_536;
/** Tracks that begin together grow and are cut at so many different ticks, or one tick would copy them all. */
const STAGGER = 32;

const vocabularyCodes = new WeakMap<RowFormat, Map<string, number>[]>();

/** A match's tracks. A category is stored as its place in the vocabulary, and one never seen in training comes after. */
export class MatchTracks {
  tracks: Track[] = [];
  private readonly byPlayer = new Map<string, Track>();
  private readonly known: Map<string, number>[];
  private readonly unseen: string[][];
  private readonly unseenCodes: Map<string, number>[];
  private readonly smallCodes: number[][];
  private readonly values: Float32Array;

  constructor(private readonly format: RowFormat) {
    const { vocabularies } = format.outline;
    this.known =
      vocabularyCodes.get(format) ??
      vocabularies.map((texts) => new Map(texts.map((text, at) => [text, at])));
    vocabularyCodes.set(format, this.known);
    this.unseen = vocabularies.map(() => []);
    this.unseenCodes = vocabularies.map(() => new Map<string, number>());
    this.smallCodes = vocabularies.map(() => []);
    this.values = new Float32Array(format.columns.length);
  }

  trackOf(player: string): Track | undefined {
    return this.byPlayer.get(player);
  }

  add(player: string, tick: number, cells: Cell[]): boolean {
    const track =
      this.trackOf(player) ??
      this.begin(newTrack(player, this.format, STAGGER + (this.tracks.length % STAGGER)));
    if (tick <= (track.ticks[track.length - 1] ?? -Infinity)) return false;
    const { columns } = this.format;
    for (let column = 0; column < columns.length; column++) {
      const cell = cells[column];
      const isCoded = cell !== undefined && columns[column]!.kind === 'category';
      const value = isCoded ? this.codeOfCell(column, cell) : Number(cell);
      this.values[column] = Number.isFinite(Math.fround(value)) ? value : NaN;
    }
    append(this.format, track, tick, this.values);
    return true;
  }

  /** Adds a recorded match's rows, to tracks that are new. `Memory` may be one that threads share. */
  addAll({ players, categories }: RecordedMatch, Memory?: new (bytes: number) => ArrayBufferLike): this {
    const { format, values } = this;
    const codes = categories.map((texts, column) => texts.map((text) => this.code(column, text)));
    for (const { player, ticks, columns } of players) {
      const track = this.begin(newTrack(player, format, ticks.length, Memory));
      for (let row = 0; row < ticks.length; row++) {
        for (let column = 0; column < values.length; column++) {
          const value = columns[column]![row]!;
          values[column] =
            codes[column]!.length === 0 || Number.isNaN(value) ? value : codes[column]![value]!;
        }
        append(format, track, ticks[row]!, values);
      }
    }
    return this;
  }

  /** The cell that a stored value stands for. */
  cell(column: number, value: number): Cell {
    if (Number.isNaN(value)) return undefined;
    if (this.format.columns[column]!.kind !== 'category') return value;
    const vocabulary = this.format.outline.vocabularies[column]!;
    return vocabulary[value] ?? this.unseen[column]![value - vocabulary.length];
  }

  forget(tick: number): void {
    const { maxAhead, lookBack } = this.format.timing;
    const oldest = tick - maxAhead - lookBack;
    // A silent player's rows stay a little longer, since a prediction for someone else may still look at them.
    const kept = this.tracks.filter(
      ({ player, ticks, length }) => ticks[length - 1]! >= oldest || !this.byPlayer.delete(player),
    );
    // What is remembered of a match goes by this very array.
    if (kept.length < this.tracks.length) this.tracks = kept;
    this.tracks.forEach((track, at) => {
      // Half of the rows go at a time, so that few calls copy anything.
      const half = track.length >>> 1;
      if (half > 0 && track.ticks[half]! < oldest - (at % STAGGER))
        Object.assign(track, copyTrack(this.format, track, half, track.length));
    });
  }

  private begin(track: Track): Track {
    this.tracks.push(track);
    this.byPlayer.set(track.player, track);
    return track;
  }

  /** Spelling a value out is slow, and most categories are small whole numbers. */
  private codeOfCell(column: number, cell: NonNullable<Cell>): number {
    if (typeof cell !== 'number' || (cell & 0xff) !== cell) return this.code(column, categoryText(cell));
    return (this.smallCodes[column]![cell] ??= this.code(column, categoryText(cell)));
  }

  private code(column: number, text: string): number {
    const codes = this.unseenCodes[column]!;
    const code = this.known[column]!.get(text) ?? codes.get(text);
    if (code !== undefined) return code;
    if (meansEmpty(text) || codes.size >= MAX_UNSEEN) return NaN;
    this.unseen[column]!.push(text);
    codes.set(text, this.known[column]!.size + codes.size);
    return codes.get(text)!;
  }
}
