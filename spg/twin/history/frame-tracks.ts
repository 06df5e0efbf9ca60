import { column, matchRows, Origin } from '../../game/messages/frame.js';
import type { Frame } from '../../game/messages/wire.generated.js';
import { CategoryCodes } from './category-codes.js';
import { MIN_INDEXED_PLAYERS, PositionList, setNeighbourIndexes } from './neighbour-index.js';
import type { RowFormat } from './row-format.js';
import { append, newTrack, type Track } from './track.js';

/** Each track is trimmed once in this many frames, and at a frame of its own, so that no one frame moves them all. */
const TRIM_FRAMES = 128;

/**
 * The recent history of a match that is given as frames, with one track for each player. It is made for matches of
 * many players: a track is allocated once and trimmed in place, so its rows are valid only until the next `add`.
 */
export class FrameTracks {
  readonly tracks: Track[] = [];
  private readonly byId = new Map<number, Track>();
  private readonly codes: CategoryCodes;
  private readonly values: Float64Array;
  private readonly keptRows: number;
  /** The positions of all players at each recent tick, by the tick modulo `keptRows`. */
  private readonly positions: PositionList[] = [];
  private frameCount = 0;

  /** The tracks of the players from 0 to before `players` are allocated at once, and any others when they appear. */
  constructor(
    private readonly format: RowFormat,
    players = 0,
  ) {
    this.codes = new CategoryCodes(format);
    this.values = new Float64Array(format.columns.length);
    this.keptRows = format.timing.maxAhead + format.timing.lookBack;
    for (let id = 0; id < players; id++) this.trackOf(id);
    setNeighbourIndexes(this.tracks, (tick) => {
      const list = this.positions[tick % this.keptRows];
      return list?.tick === tick ? list : undefined;
    });
  }

  trackOf(id: number): Track {
    let track = this.byId.get(id);
    if (track) return track;
    const capacity = this.keptRows + TRIM_FRAMES;
    track = newTrack({ player: String(id), categories: this.codes.texts }, this.format, capacity);
    this.byId.set(id, track);
    this.tracks.push(track);
    return track;
  }

  /** Where the server substituted a player's input, the row gets empty input cells and is marked as corrected. */
  add({ tick, inputs, actors }: Frame): void {
    const { format, values, tracks } = this;
    this.trimSome();
    const sources = format.columns.map(({ name, input }) => column(input ? inputs : actors, name));
    const actorRows = matchRows(inputs.ids, actors.ids);
    const positions = this.emptyPositions(inputs.ids.length, tick);
    for (let row = 0; row < actorRows.length; row++) {
      const track = this.trackOf(inputs.ids[row]!);
      if (track.length > 0 && tick <= track.ticks[track.length - 1]!) continue;
      const hasRealInput = inputs.origins[row] === Origin.real;
      this.readRow(sources, hasRealInput ? row : -1, actorRows[row]!);
      append(format, track, tick, values, !hasRealInput);
      positions?.addLatest(track);
    }
    // A player whom the frame lacks may still be a neighbour by an earlier row, which only a full search finds.
    if (positions && positions.size < tracks.length) positions.clear(NaN);
  }

  /** Fills `values`. A row of -1 gives empty cells. */
  private readRow(sources: Float32Array[], inputRow: number, actorRow: number): void {
    const { values, codes } = this;
    const { inputCount, categories } = this.format;
    for (let at = 0; at < values.length; at++) {
      const row = at < inputCount ? inputRow : actorRow;
      const value = row < 0 ? NaN : sources[at]![row]!;
      values[at] = Number.isFinite(value) ? value : NaN;
    }
    for (const at of categories) if (!Number.isNaN(values[at])) values[at] = codes.ofCell(at, values[at]!);
  }

  private emptyPositions(players: number, tick: number): PositionList | undefined {
    if (players < MIN_INDEXED_PLAYERS || this.format.axes.length === 0) return undefined;
    const slot = tick % this.keptRows;
    if (!(this.positions[slot]?.capacity === players))
      this.positions[slot] = new PositionList(this.format, players);
    return this.positions[slot].clear(tick);
  }

  private trimSome(): void {
    const { tracks, keptRows } = this;
    const { width } = this.format;
    for (let at = this.frameCount++ % TRIM_FRAMES; at < tracks.length; at += TRIM_FRAMES) {
      const track = tracks[at]!;
      const from = track.length - keptRows;
      if (from <= 0) continue;
      track.ticks.copyWithin(0, from, track.length).fill(0, keptRows);
      track.cells.copyWithin(0, from * width, track.length * width).fill(0, keptRows * width);
      track.length = keptRows;
    }
  }
}
