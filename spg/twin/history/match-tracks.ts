import type { Cell } from '../../game/columns.js';
import type { Layout } from '../../game/layout.generated.js';
import type { RecordedMatch } from '../../recordings/recording.js';
import { CategoryCodes } from './category-codes.js';
import type { RowFormat } from './row-format.js';
import { RunCounter } from './row-runs.js';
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

/**
 * Tracks that begin together grow and are trimmed at this many different ticks, so that no one tick copies them all.
 */
const STAGGER = 32;

/** A match's history, with one track for each player. */
export class MatchTracks {
  tracks: Track[] = [];
  private readonly byPlayer = new Map<string, Track>();
  private readonly codes: CategoryCodes;
  private readonly values: Float64Array;
  private readonly runCounter: RunCounter;
  /** For each stored column, its index in the rows that are added. */
  private readonly sources: number[];

  /**
   * `rowLayout` is the layout of the rows that will be added. Its columns may be in another order than the format's.
   * Matches that begin together in one process should each have another `phase`, a whole number.
   */
  constructor(
    private readonly format: RowFormat,
    rowLayout: Layout = format.layout,
    private readonly phase = 0,
  ) {
    const names = [...Object.keys(rowLayout.inputs), ...Object.keys(rowLayout.state)];
    this.sources = format.columns.map(({ name }) => names.indexOf(name));
    this.codes = new CategoryCodes(format);
    this.values = new Float64Array(format.columns.length);
    this.runCounter = new RunCounter(format);
  }

  /** A player's latest row. The sample point is valid until the next `forget`. */
  latest(player: string): SamplePoint | undefined {
    const track = this.byPlayer.get(player);
    return track && { track, row: track.length - 1, match: this.tracks };
  }

  /** Appends a row. Returns false, and adds nothing, unless its tick is later than that of the player's last row. */
  add(player: string, tick: number, cells: ArrayLike<Cell>, isCorrected = false): boolean {
    const track =
      this.byPlayer.get(player) ??
      this.addTrack(player, STAGGER + ((this.phase + this.tracks.length) % STAGGER));
    if (tick <= (track.ticks[track.length - 1] ?? -Infinity)) return false;
    append(this.format, track, tick, this.encode(cells), isCorrected);
    this.runCounter.countNewRow(track);
    return true;
  }

  /**
   * Adds a row that came late, between two of the player's rows. Returns false, and adds nothing, if its tick is not in
   * such a gap. The track is copied, so existing sample points do not change.
   */
  insert(player: string, tick: number, cells: ArrayLike<Cell>, isCorrected = false): boolean {
    const { format, values } = this;
    const old = this.byPlayer.get(player);
    const before = old ? rowAt(old, tick) : -1;
    if (!old || before < 0 || before === old.length - 1 || old.ticks[before] === tick) return false;
    const track = copyTrack(format, { ...old, length: before + 1 }, 0, old.length + STAGGER);
    append(format, track, tick, this.encode(cells), isCorrected);
    // An empty cell holds the last known value, which the new row may change, so the later rows are appended again.
    for (let row = before + 1; row < old.length; row++) {
      for (let column = 0; column < values.length; column++)
        values[column] = wasEmpty(format, old, row, column) ? NaN : old.cells[row * format.width + column]!;
      append(format, track, old.ticks[row]!, values, wasCorrected(format, old, row));
    }
    this.tracks = this.tracks.map((each) => (each === old ? track : each));
    this.byPlayer.set(player, track);
    return true;
  }

  /** Removes a player's track, so that their next row begins a new one. Existing sample points do not change. */
  drop(player: string): void {
    if (this.byPlayer.delete(player)) this.tracks = this.tracks.filter((track) => track.player !== player);
  }

  /**
   * Adds a new track for each player of a recorded match. `Memory` is `SharedArrayBuffer` if threads share the tracks.
   */
  addAll({ players, categories }: RecordedMatch, Memory?: new (bytes: number) => ArrayBufferLike): this {
    const { format, values, sources } = this;
    const codes = sources.map((source, column) =>
      categories[source]!.map((text) => this.codes.ofText(column, text)),
    );
    for (const { player, ticks, columns, corrected } of players) {
      const track = this.addTrack(player, ticks.length, Memory);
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
    // A silent player's rows stay a little longer, since another player's scene may still include them.
    const isExpired = ({ ticks, length }: Track): boolean => ticks[length - 1]! < oldest;
    if (this.tracks.some(isExpired)) {
      for (const { player } of this.tracks.filter(isExpired)) this.byPlayer.delete(player);
      this.tracks = this.tracks.filter((track) => !isExpired(track));
    }
    this.tracks.forEach((track, at) => {
      // Half of the rows go at a time, so that few calls copy anything.
      const half = track.length >>> 1;
      if (half > 0 && track.ticks[half]! < oldest - ((this.phase + at) % STAGGER))
        Object.assign(track, copyTrack(this.format, track, half, track.length));
    });
  }

  private addTrack(player: string, capacity: number, Memory?: new (bytes: number) => ArrayBufferLike): Track {
    const track = newTrack({ player, categories: this.codes.texts }, this.format, capacity, Memory);
    this.tracks.push(track);
    this.byPlayer.set(track.player, track);
    return track;
  }

  /** The next call overwrites the array that this returns. */
  private encode(cells: ArrayLike<Cell>): Float64Array {
    const { columns } = this.format;
    for (let column = 0; column < columns.length; column++) {
      const cell = cells[this.sources[column]!];
      const isCoded = cell !== undefined && columns[column]!.kind === 'category';
      const value = isCoded ? this.codes.ofCell(column, cell) : Number(cell);
      this.values[column] = Number.isFinite(Math.fround(value)) ? value : NaN;
    }
    return this.values;
  }
}
