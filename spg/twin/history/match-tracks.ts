import type { Cell } from '../../game/columns.js';
import type { Layout } from '../../game/layout.generated.js';
import { meansEmpty } from '../../recordings/csv/csv-row.js';
import { categoryText, type RecordedMatch } from '../../recordings/recording.js';
import type { RowFormat } from './row-format.js';
import {
  append,
  copyTrack,
  newTrack,
  rowAt,
  type SamplePoint,
  type Track,
  wasCorrected,
  wasEmpty,
} from './track.js';

/** For one column of one match. Any further new category counts as an empty cell. */
const MAX_CATEGORIES = 65_536;
/** Tracks that begin together grow and are cut at so many different ticks, or one tick would copy them all. */
const STAGGER = 32;

/** A match's history. A category is stored as its place in the vocabulary, and one never seen in training comes after. */
export class MatchTracks {
  tracks: Track[] = [];
  private readonly byPlayer = new Map<string, Track>();
  private readonly categories: string[][];
  private readonly unseen: Map<string, number>[];
  private readonly smallCodes: number[][];
  private readonly values: Float64Array;
  /** For each stored column, its place in the rows that are given. */
  private readonly sources: number[];

  /** `given` is the layout of the rows that will be added, which may order its columns otherwise than the format. */
  constructor(
    private readonly format: RowFormat,
    given: Layout = format.layout,
  ) {
    const { vocabularies } = format.profile;
    const names = [...Object.keys(given.inputs), ...Object.keys(given.state)];
    this.sources = format.columns.map(({ name }) => names.indexOf(name));
    this.categories = vocabularies.map((texts) => [...texts]);
    this.unseen = vocabularies.map(() => new Map<string, number>());
    this.smallCodes = vocabularies.map(() => []);
    this.values = new Float64Array(format.columns.length);
  }

  /** A player at their latest row. It holds until `forget`. */
  latest(player: string): SamplePoint | undefined {
    const track = this.byPlayer.get(player);
    return track && { track, row: track.length - 1, match: this.tracks };
  }

  /** Returns false, and adds nothing, unless the row is the player's latest. */
  add(player: string, tick: number, cells: ArrayLike<Cell>, isCorrected = false): boolean {
    const track = this.byPlayer.get(player) ?? this.begin(player, STAGGER + (this.tracks.length % STAGGER));
    if (tick <= (track.ticks[track.length - 1] ?? -Infinity)) return false;
    append(this.format, track, tick, this.encode(cells), isCorrected);
    return true;
  }

  /**
   * Adds a row that came late, between two of the player's rows. Returns false, and adds nothing, if its tick is not in
   * such a gap. Spots that were taken before do not change.
   */
  insert(player: string, tick: number, cells: ArrayLike<Cell>, isCorrected = false): boolean {
    const { format, values } = this;
    const old = this.byPlayer.get(player);
    const before = old ? rowAt(old, tick) : -1;
    if (!old || before < 0 || before === old.length - 1 || old.ticks[before] === tick) return false;
    const track = copyTrack(format, { ...old, length: before + 1 }, 0, old.length + STAGGER);
    append(format, track, tick, this.encode(cells), isCorrected);
    // An empty cell holds the last value heard, so the later rows are stored again.
    for (let row = before + 1; row < old.length; row++) {
      for (let column = 0; column < values.length; column++)
        values[column] = wasEmpty(format, old, row, column) ? NaN : old.cells[row * format.width + column]!;
      append(format, track, old.ticks[row]!, values, wasCorrected(format, old, row));
    }
    this.tracks = this.tracks.map((each) => (each === old ? track : each));
    this.byPlayer.set(player, track);
    return true;
  }

  /** The player's next row begins a new track. Spots that were taken before do not change. */
  drop(player: string): void {
    if (this.byPlayer.delete(player)) this.tracks = this.tracks.filter((track) => track.player !== player);
  }

  /** Adds a recorded match's rows, to tracks that are new. `Memory` may be one that threads share. */
  addAll({ players, categories }: RecordedMatch, Memory?: new (bytes: number) => ArrayBufferLike): this {
    const { format, values, sources } = this;
    const codes = sources.map((source, column) => categories[source]!.map((text) => this.code(column, text)));
    for (const { player, ticks, columns, corrected } of players) {
      const track = this.begin(player, ticks.length, Memory);
      for (let row = 0; row < ticks.length; row++) {
        for (let column = 0; column < values.length; column++) {
          const value = columns[sources[column]!]![row]!;
          values[column] =
            codes[column]!.length === 0 || Number.isNaN(value) ? value : codes[column]![value]!;
        }
        append(format, track, ticks[row]!, values, corrected?.[row] === 1);
      }
    }
    return this;
  }

  /** Frees what no prediction at this tick or later needs. */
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

  private begin(player: string, capacity: number, Memory?: new (bytes: number) => ArrayBufferLike): Track {
    const track = newTrack({ player, categories: this.categories }, this.format, capacity, Memory);
    this.tracks.push(track);
    this.byPlayer.set(track.player, track);
    return track;
  }

  /** The array is used again by the next call. */
  private encode(cells: ArrayLike<Cell>): Float64Array {
    const { columns } = this.format;
    for (let column = 0; column < columns.length; column++) {
      const cell = cells[this.sources[column]!];
      const isCoded = cell !== undefined && columns[column]!.kind === 'category';
      const value = isCoded ? this.codeOfCell(column, cell) : Number(cell);
      this.values[column] = Number.isFinite(Math.fround(value)) ? value : NaN;
    }
    return this.values;
  }

  /** Spelling a value out is slow, and most categories are small whole numbers. */
  private codeOfCell(column: number, cell: NonNullable<Cell>): number {
    if (typeof cell !== 'number' || (cell & 0xff) !== cell) return this.code(column, categoryText(cell));
    return (this.smallCodes[column]![cell] ??= this.code(column, categoryText(cell)));
  }

  private code(column: number, text: string): number {
    const [unseen, texts] = [this.unseen[column]!, this.categories[column]!];
    const code = unseen.get(text) ?? this.format.codeOf(column, text);
    if (!Number.isNaN(code)) return code;
    if (meansEmpty(text) || texts.length >= MAX_CATEGORIES) return NaN;
    unseen.set(text, texts.length);
    return texts.push(text) - 1;
  }
}
