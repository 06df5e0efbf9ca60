import type { Layout } from '../game/layout.generated.js';
import { type ColumnSpec, columnSpecs } from './columns.js';
import { type Timing, timingOf } from './timing.js';

/** What must be known of a game before its rows can be stored. Training measures it, and the model keeps it. */
export interface Outline {
  /** The usual number of ticks between a player's rows. */
  spacing: number;
  /** A move faster than this, in units a tick, is a teleport. Null if none is known to be. */
  teleportSpeed: number | null;
  /** For each column, the categories that have a meaning to the networks, commonest first. */
  vocabularies: string[][];
  /** For each running mean that is carried from row to row, the seconds in which it fades. */
  traces: { seconds: number; isSigned: boolean }[];
}

/** As many as a float holds exactly. */
export const FLAGS_PER_CELL = 24;

/**
 * Where things are in a stored row. It starts with the columns, each with its last value heard, and goes on with
 * what is carried from the row before, so that nothing has to search the past for it.
 */
export class RowFormat {
  readonly columns: ColumnSpec[];
  /** The position columns' places. */
  readonly axes: number[];
  readonly timing: Timing;
  /** A bit for each column whose cell was empty. */
  readonly emptyAt: number;
  /** The ticks since the player joined or teleported. */
  readonly runAt: number;
  /** For each axis, the ticks since it was last given. */
  readonly staleAt: number;
  /** By column: the ticks since it changed, then its value before. It is -1 for a column with no such memory. */
  readonly changeAt: number[];
  /** For each trace, the running mean of each axis's velocity, then of each input. */
  readonly tracesAt: number;
  readonly inputCount: number;
  readonly width: number;

  constructor(
    readonly layout: Layout,
    readonly outline: Outline,
  ) {
    this.columns = columnSpecs(layout);
    this.axes = this.columns.filter(({ kind }) => kind === 'position').map(({ at }) => at);
    this.timing = timingOf(layout.tickRate, outline.spacing);
    this.inputCount = Object.keys(layout.inputs).length;
    let width = this.columns.length;
    const take = (cells: number): number => (width += cells) - cells;
    this.emptyAt = take(Math.ceil(this.columns.length / FLAGS_PER_CELL));
    this.runAt = take(1);
    this.staleAt = take(this.axes.length);
    this.changeAt = this.columns.map(({ kind, owner }) =>
      owner && (kind === 'category' || kind === 'number') ? take(2) : -1,
    );
    this.tracesAt = take(outline.traces.length * (this.axes.length + this.inputCount));
    this.width = width;
  }
}
