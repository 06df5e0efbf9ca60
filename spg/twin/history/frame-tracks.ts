import { column, Origin, rowOf } from '../../game/messages/frame.js';
import type { Frame } from '../../game/messages/wire.generated.js';
import { CategoryCodes } from './category-codes.js';
import { MIN_INDEXED_PLAYERS, PositionList, setNeighbourIndexes } from './neighbour-index.js';
import type { RowFormat } from './row-format.js';
import { append, newTrack, type Track } from './track.js';

/** Each track is trimmed once in this many frames, and at a frame of its own, so that no one frame moves them all. */
const TRIM_FRAMES = 128;

export interface FrameTracksOptions {
  /** A track keeps the rows of at least this many of the latest ticks. */
  historyTicks: number;
  /** The tracks of the players from 0 to before this are allocated at once, and any others when they appear. */
  players?: number;
  /**
   * A track gets its rows this many frames at a time, and so may lack all but the oldest of them. Writing one row to
   * each of many tracks costs twice as much, since none of them stays in the processor's cache.
   */
  batchFrames?: number;
}

/** A frame's rows, with its columns in the order of the format. */
interface PendingFrame {
  tick: number;
  inputIds: Uint32Array;
  actorIds: Uint32Array;
  origins: Uint8Array;
  sources: Float32Array[];
}

/**
 * The recent history of a match that is given as frames, with one track for each player. It is made for matches of
 * many players: a track is allocated once and trimmed in place, so its rows are valid only until the next `add`.
 */
export class FrameTracks {
  readonly tracks: Track[] = [];
  readonly batchFrames: number;
  /** The id of each track's player. */
  private readonly ids: number[] = [];
  private readonly byId = new Map<number, Track>();
  private readonly codes: CategoryCodes;
  private readonly values: Float64Array;
  private readonly keptRows: number;
  /** The latest frames, oldest first, which some tracks may still lack. */
  private readonly pending: PendingFrame[] = [];
  /** The positions of all players at each recent tick, by the tick modulo `keptRows`. */
  private readonly positions: PositionList[] = [];
  private frameCount = 0;

  constructor(
    private readonly format: RowFormat,
    { historyTicks, players = 0, batchFrames = 1 }: FrameTracksOptions,
  ) {
    this.batchFrames = batchFrames;
    this.codes = new CategoryCodes(format);
    this.values = new Float64Array(format.columns.length);
    this.keptRows = historyTicks + batchFrames;
    for (let id = 0; id < players; id++) this.trackOf(id);
    setNeighbourIndexes(this.tracks, (tick) => {
      const list = this.positions[tick % this.keptRows];
      return list?.tick === tick ? list : undefined;
    });
  }

  trackOf(id: number): Track {
    let track = this.byId.get(id);
    if (track) return track;
    const capacity = this.keptRows + TRIM_FRAMES + this.batchFrames;
    track = newTrack({ player: String(id), categories: this.codes.texts }, this.format, capacity);
    this.byId.set(id, track);
    this.ids.push(id);
    this.tracks.push(track);
    return track;
  }

  /** Adds a frame that nobody will change. One that is no later than the last is ignored. */
  add({ tick, inputs, actors }: Frame): void {
    const { ids, pending, batchFrames } = this;
    if (tick <= (pending.at(-1)?.tick ?? -Infinity)) return;
    for (let row = 0; row < inputs.ids.length; row++)
      if (ids[row] !== inputs.ids[row]) this.trackOf(inputs.ids[row]!);
    const sources = this.format.columns.map(({ name, input }) => column(input ? inputs : actors, name));
    const frame = { tick, inputIds: inputs.ids, actorIds: actors.ids, origins: inputs.origins, sources };
    if (pending.push(frame) > batchFrames) pending.shift();
    this.listPositions(frame);
    this.trimSome();
    // Players with neighbouring ids go together, since they share a frame's cache lines.
    const groupSize = Math.ceil(ids.length / batchFrames);
    const first = groupSize * (this.frameCount++ % batchFrames);
    this.catchUp(first, first + groupSize);
  }

  /** Gives the tracks from the index `first` to before `end` the rows that they lack. */
  catchUp(first = 0, end = Infinity): void {
    const { tracks, ids, pending } = this;
    for (let at = first; at < Math.min(end, tracks.length); at++) {
      const track = tracks[at]!;
      const lastTick = track.length > 0 ? track.ticks[track.length - 1]! : -Infinity;
      for (const frame of pending) if (frame.tick > lastTick) this.appendRow(track, ids[at]!, frame);
    }
  }

  /** Where the server substituted a player's input, the row gets empty input cells and is marked as corrected. */
  private appendRow(track: Track, id: number, frame: PendingFrame): void {
    const { format, values, codes } = this;
    const inputRow = rowOf(frame.inputIds, id);
    if (inputRow < 0) return;
    const hasRealInput = frame.origins[inputRow] === Origin.real;
    this.readCells(frame, 0, format.inputCount, hasRealInput ? inputRow : -1);
    this.readCells(frame, format.inputCount, values.length, rowOf(frame.actorIds, id));
    for (const at of format.categories) values[at] = codes.ofNumber(at, values[at]!);
    append(format, track, frame.tick, values, !hasRealInput);
  }

  /** Reads some columns of one row into `values`. A row of -1 has empty cells. */
  private readCells({ sources }: PendingFrame, first: number, end: number, row: number): void {
    const { values } = this;
    if (row < 0) return void values.fill(NaN, first, end);
    for (let at = first; at < end; at++) {
      const value = (values[at] = sources[at]![row]!);
      if (Math.abs(value) === Infinity) values[at] = NaN;
    }
  }

  /** A player with no position in a frame may still be a neighbour by an earlier row, so that tick gets no list. */
  private listPositions({ tick, inputIds, actorIds, sources }: PendingFrame): void {
    const { ids, tracks } = this;
    const { axes } = this.format;
    if (ids.length < MIN_INDEXED_PLAYERS || axes.length === 0 || inputIds.length < ids.length) return;
    const slot = tick % this.keptRows;
    if (this.positions[slot]?.size !== ids.length)
      this.positions[slot] = new PositionList(tracks, ids.length, axes.length);
    const list = this.positions[slot];
    let sum = 0;
    for (let axis = 0, to = 0; axis < axes.length; axis++) {
      const values = sources[axes[axis]!]!;
      for (const id of ids) sum += list.positions[to++] = values[rowOf(actorIds, id)] ?? NaN;
    }
    list.tick = Number.isFinite(sum) ? tick : NaN;
  }

  private trimSome(): void {
    const { tracks, keptRows } = this;
    const { width } = this.format;
    for (let at = this.frameCount % TRIM_FRAMES; at < tracks.length; at += TRIM_FRAMES) {
      const track = tracks[at]!;
      const { ticks, cells, length } = track;
      if (length <= keptRows) continue;
      ticks.copyWithin(0, length - keptRows, length).fill(0, keptRows, length);
      cells
        .copyWithin(0, (length - keptRows) * width, length * width)
        .fill(0, keptRows * width, length * width);
      track.length = keptRows;
    }
  }
}
