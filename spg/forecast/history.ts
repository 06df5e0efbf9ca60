import type { RecordedMatch } from '../recordings/match.js';
import { classicPosition } from './classic.js';
import type { Cell, ClassicMethod, ClassicTuning, MatchHistory, Moment } from './forecast.js';
import { MatchTracks } from './match-tracks.js';
import type { RowFormat } from './row-format.js';
import type { Spot, Track } from './track.js';
import { truePosition, trueValue, truthRow } from './truth.js';

/** What a forecaster's histories share. */
export interface Setting {
  format: RowFormat;
  tuning: ClassicTuning;
  /** For each of the caller's columns, its place in a stored row. */
  order: number[];
  /** For each of the caller's position columns, its axis. */
  axisOrder: number[];
}

class TrackMoment implements Moment, Spot {
  readonly tick: number;
  readonly match: readonly Track[];

  constructor(
    private readonly setting: Setting,
    readonly rows: MatchTracks,
    readonly track: Track,
    readonly row: number,
  ) {
    this.tick = track.ticks[row]!;
    this.match = rows.tracks;
  }

  cells(): Cell[] {
    const { format, order } = this.setting;
    return order.map((column) => this.rows.cell(column, this.track.cells[this.row * format.width + column]!));
  }

  classicPosition(method: ClassicMethod, ahead: number, velocityTicks?: number): number[] | undefined {
    const { format, tuning, axisOrder } = this.setting;
    const chosen =
      velocityTicks === undefined || method === 'hold'
        ? tuning
        : { ...tuning, [method]: { ...tuning[method], velocityTicks } };
    const position = classicPosition(format, this, method, chosen, ahead);
    return position && axisOrder.map((axis) => position[axis]!);
  }

  truePosition(ahead: number): number[] | undefined {
    const { format, axisOrder } = this.setting;
    const position: number[] = [];
    const isKnown = axisOrder.length > 0 && truePosition(format, this, ahead, position);
    return isKnown ? axisOrder.map((axis) => position[axis]!) : undefined;
  }

  trueCells(ahead: number): Cell[] | undefined {
    const { format, order } = this.setting;
    const at = truthRow(format, this, ahead);
    if (at < 0) return undefined;
    return order.map((column) =>
      this.rows.cell(column, trueValue(format, this.track, at, this.tick + ahead, format.columns[column]!)),
    );
  }
}

export function spotOf(moment: Moment): Spot & { rows: MatchTracks } {
  if (moment instanceof TrackMoment) return moment;
  throw new TypeError('a moment must come from a history that this forecaster made');
}

/** A match's tracks, as a forecaster's caller sees them. */
export class History implements MatchHistory {
  /** The latest tick that `forget` was told of. */
  private now = -Infinity;

  constructor(
    private readonly setting: Setting,
    readonly rows = new MatchTracks(setting.format),
  ) {}

  static of(setting: Setting, { name, players, categories }: RecordedMatch): History {
    const stored = <T>(items: T[]): T[] => inStoredOrder(setting, items);
    const match = {
      name,
      players: players.map((rows) => ({ ...rows, columns: stored(rows.columns) })),
      categories: stored(categories),
    };
    return new History(setting, new MatchTracks(setting.format).addAll(match));
  }

  add(player: string, tick: number, cells: Cell[]): boolean {
    return this.rows.add(player, tick, inStoredOrder(this.setting, cells));
  }

  players(): string[] {
    return this.rows.tracks.filter((track) => this.isPresent(track)).map(({ player }) => player);
  }

  moment(player: string, row?: number): Moment | undefined {
    const track = this.rows.trackOf(player);
    if (!track || !this.isPresent(track)) return undefined;
    const at = row === undefined ? track.length - 1 : row - track.forgotten;
    return at >= 0 && at < track.length ? new TrackMoment(this.setting, this.rows, track, at) : undefined;
  }

  forget(tick: number): void {
    this.now = Math.max(this.now, tick);
    this.rows.forget(tick);
  }

  private isPresent({ ticks, length }: Track): boolean {
    return this.now - ticks[length - 1]! <= this.setting.format.timing.maxAhead;
  }
}

export function tracksOf(history: MatchHistory): readonly Track[] {
  if (history instanceof History) return history.rows.tracks;
  throw new TypeError('a history must come from a forecaster');
}

function inStoredOrder<T>({ order }: Setting, items: T[]): T[] {
  const stored = new Array<T>(order.length);
  order.forEach((place, column) => (stored[place] = items[column]!));
  return stored;
}
