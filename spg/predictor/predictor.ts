import type { Cell } from '../game/columns.js';
import { playerName } from '../game/player-name.js';
import { checkTick, RowReader, type RowValues } from '../game/row-reader.js';
import { CategoryDictionary } from '../sidecar/handler/category-dictionary.js';
import type { PlayerId, PlayerPrediction, Value } from '../sidecar/protocol.generated.js';
import { MatchTracks } from '../twin/history/match-tracks.js';
import { rowAt, type SamplePoint } from '../twin/history/track.js';
import { Prediction } from '../twin/prediction.js';
import type { Twin } from './load-twin.js';

/** Where a player is expected to be at a tick. */
export interface PlayerEstimate<Id extends PlayerId = string> {
  player: Id;
  /** The ticks since the player's last row. */
  gap: number;
  /** A value for each of the predictor's `positions`. Null if the player's position has never been known. */
  position: number[] | null;
  /** The true position is within this distance nine times in ten. */
  radius: number | null;
  /** `learned` for the network, or else the classic method that does better at this gap. */
  method: PlayerPrediction['method'];
  /** With the option `all`, every input, and null where nothing is known. */
  inputs?: Record<string, Value>;
  /** With the option `all`, every state column. A category is spelled as it was added, or else in lower case. */
  state?: Record<string, Value>;
}

export interface PredictionOptions<Id extends PlayerId = string> {
  /** Whom to predict. By default it is everyone. */
  players?: Iterable<Id>;
  /** Also predicts `inputs` and `state`, which takes several times as long. */
  all?: boolean;
}

/** Old rows are freed whenever the ticks have moved by this much. */
const FORGET_EVERY_TICKS = 4;

/** Keeps the recent rows of one match, and predicts its players in this process. `Id` is the type of player ids. */
export class Predictor<Id extends PlayerId = string> {
  /** The names of the position columns. */
  readonly positions: readonly string[];
  /** A player who is silent for longer than this has left, and is not predicted. */
  readonly maxGapTicks: number;
  private readonly reader: RowReader;
  private readonly dictionaries: CategoryDictionary[];
  /** By name, each id as it was given. */
  private readonly ids = new Map<string, Id>();
  private tracks: MatchTracks;
  private forgotAtTick = -Infinity;

  constructor(private readonly twin: Twin) {
    if (!twin?.format) throw new TypeError('a Predictor takes what loadTwin returns.');
    const { axes, columns, timing } = twin.format;
    this.positions = axes.map((axis) => columns[axis]!.name);
    this.maxGapTicks = timing.maxAhead;
    this.reader = new RowReader(twin.layout);
    this.dictionaries = columns.map(() => new CategoryDictionary());
    this.tracks = new MatchTracks(twin.format);
  }

  /**
   * Adds a player's real row, never a prediction. A late row is put in its place. Returns false, and adds nothing, for
   * a repeated tick and for a tick before the oldest row that is kept of the player. Throws if the row is invalid.
   */
  add(player: Id, tick: number, row: RowValues): boolean {
    const name = playerName(player);
    checkTick(tick);
    const values = this.reader.cellsOf(row);
    for (const column of this.twin.format.categories) {
      const value = values[column];
      if (value !== undefined) this.dictionaries[column]!.add(value);
      if (typeof value === 'boolean') values[column] = Number(value);
    }
    const cells = values as Cell[];
    if (!this.tracks.add(name, tick, cells)) return this.tracks.insert(name, tick, cells);
    this.ids.set(name, player);
    if (Math.abs(tick - this.forgotAtTick) >= FORGET_EVERY_TICKS) this.forget(tick);
    return true;
  }

  /** Forgets a player who has left. */
  remove(player: Id): void {
    const name = playerName(player);
    this.tracks.drop(name);
    this.ids.delete(name);
  }

  /** Forgets everyone. Call it when the ticks start over. */
  clear(): void {
    this.tracks = new MatchTracks(this.twin.format);
    this.ids.clear();
  }

  /**
   * Predicts players at a tick, each from their last row up to that tick. It leaves out a player who has no such row
   * within `maxGapTicks`.
   */
  predict(tick: number, { players, all = false }: PredictionOptions<Id> = {}): PlayerEstimate<Id>[] {
    checkTick(tick);
    if (typeof players === 'string') throw new TypeError('players: is one id. Give a list of them.');
    const { twin } = this;
    const { columns } = twin.format;
    const samplePoints: SamplePoint[] = [];
    const gaps: number[] = [];
    const match = this.tracks.tracks;
    const tracks = players ? Array.from(players, (id) => this.tracks.latest(playerName(id))?.track) : match;
    for (const track of tracks) {
      const row = track ? rowAt(track, tick, track.length - 1) : -1;
      if (!track || row < 0 || tick - track.ticks[row]! > this.maxGapTicks) continue;
      samplePoints.push({ track, row, match });
      gaps.push(tick - track.ticks[row]!);
    }
    if (samplePoints.length === 0) return [];

    const wanted = all ? columns.map(({ name }) => name) : [...this.positions];
    const prediction = new Prediction(twin.predict(twin.scenes(samplePoints, { gaps, wanted })), columns);
    return samplePoints.map(({ track }, at) => {
      const place = prediction.estimate(at);
      const estimate: PlayerEstimate<Id> = {
        player: this.ids.get(track.player)!,
        gap: gaps[at]!,
        position: place?.position ?? null,
        radius: place?.radius ?? null,
        method: place?.method ?? null,
      };
      return all ? Object.assign(estimate, this.namedValues(prediction.cells(at))) : estimate;
    });
  }

  private namedValues(cells: Cell[]): Pick<PlayerEstimate, 'inputs' | 'state'> {
    const inputs: Record<string, Value> = {};
    const state: Record<string, Value> = {};
    for (const { name, at, input } of this.twin.format.columns) {
      const cell = cells[at] ?? null;
      (input ? inputs : state)[name] =
        typeof cell === 'string' ? this.dictionaries[at]!.originalValue(cell) : cell;
    }
    return { inputs, state };
  }

  private forget(tick: number): void {
    const { tracks, ids } = this;
    this.forgotAtTick = tick;
    tracks.forget(tick);
    if (ids.size > tracks.tracks.length)
      for (const name of ids.keys()) if (!tracks.latest(name)) ids.delete(name);
  }
}
