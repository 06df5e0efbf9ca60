import type { Layout } from '../game/layout.generated.js';
import type { RecordedMatch } from '../recordings/match.js';
import type { ColumnSpec } from './columns.js';

/** One value of a row. A category is text, and an empty cell is undefined. */
export type Cell = number | string | undefined;

export const CLASSIC_METHODS = ['hold', 'linear', 'quadratic', 'damped'] as const;
export type ClassicMethod = (typeof CLASSIC_METHODS)[number];
export type MotionMethod = ClassicMethod | 'learned';

/** A player at one of their rows. Whatever is predicted from it uses no row, of anyone's, after its tick. */
export interface Moment {
  readonly tick: number;
  /** The last value heard of each column. */
  cells(): Cell[];
  /** Where a classic method, as tuned on the training data, puts the player. `velocityTicks` overrides its tuning. */
  classicPosition(method: ClassicMethod, ahead: number, velocityTicks?: number): number[] | undefined;
  /** Where the player really was, between the rows around that tick. Undefined if they had left, or the rows are far apart. */
  truePosition(ahead: number): number[] | undefined;
  /** As `truePosition`, for every column. A cell that was empty is undefined. */
  trueCells(ahead: number): Cell[] | undefined;
}

/** What has been heard of one match. */
export interface MatchHistory {
  /** Adds a row, with a cell for each column. Returns false, and adds nothing, unless it is the player's latest. */
  add(player: string, tick: number, cells: Cell[]): boolean;
  players(): string[];
  /** The player at a row, counted from their first. With none, at their latest. It holds until `forget`. */
  moment(player: string, row?: number): Moment | undefined;
  /** Frees what no prediction at this tick or later needs, and drops players silent for over `maxAhead` ticks. */
  forget(tick: number): void;
}

export interface Place {
  position: number[];
  /** The truth is within this distance nine times in ten. Undefined with no model. */
  radius: number | undefined;
  method: MotionMethod;
}

/** A player's expected place at any number of ticks after a moment. Undefined if no position of theirs is known. */
export type Path = (ahead: number) => Place | undefined;

export interface Prediction {
  place: Place | undefined;
  /** Every column, the positions too. Context stays as it was last heard. */
  cells: Cell[];
}

/** The twin for a game that is known only by its layout. `aif predict`, `aif evaluate` and the sidecar all run this. */
export interface Forecaster {
  readonly layout: Layout;
  readonly columns: ColumnSpec[];
  /** The model's version. Undefined with no model, when only classic methods run. */
  readonly version: string | undefined;
  /** The gap lengths at which it was trained and calibrated, in rising order. */
  readonly aheads: number[];
  /** The longest gap that a live match keeps a player's history for. */
  readonly maxAhead: number;
  /** How each classic method was tuned: the fewest ticks that a velocity is taken over, and how fast it fades. */
  readonly tuning: ClassicTuning;
  newMatch(): MatchHistory;
  /** The history that adding each of the match's rows gives. */
  replay(match: RecordedMatch): MatchHistory;
  /** Positions alone. One run of the network for all moments, whatever their match. */
  paths(moments: Moment[]): Path[];
  /** All four AI AIMs. One run of each network for all queries. */
  predict(queries: { moment: Moment; ahead: number }[]): Prediction[];
  /** Frees its tensors. */
  close(): void;
}

export interface ClassicTuning {
  linear: { velocityTicks: number };
  quadratic: { velocityTicks: number };
  /** The velocity starts at `gain` times the measured one, and halves in `halfLifeTicks`. */
  damped: { velocityTicks: number; gain: number; halfLifeTicks: number };
}
