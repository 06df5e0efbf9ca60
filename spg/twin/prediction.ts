import type { Cell, ColumnSpec } from '../game/columns.js';
import type { GSp, Series } from '../game/messages/wire.generated.js';
import { MOTION_METHODS, type MotionMethod } from './classic/dead-reckoning.js';
import { findSeries, gapCount } from './scenes.js';

/** A player's predicted position after a gap. */
export interface PositionEstimate {
  position: number[];
  /** The true position is within this distance nine times in ten. Undefined if PE-AI gave none, as with no model. */
  radius: number | undefined;
  method: MotionMethod;
}

/** Reads GSp in the order of the caller's own columns. `at` is an index into the gaps of all scenes together. */
export class Prediction {
  private readonly gapsPerScene: number;
  private readonly series: (Series | undefined)[];
  /** For each position column, every scene's last known position. GSp's values are moves from there. */
  private readonly origins: (Float64Array | undefined)[];
  private readonly axes: number[];

  constructor(
    private readonly message: GSp,
    private readonly columns: ColumnSpec[],
  ) {
    this.gapsPerScene = gapCount(message);
    this.series = columns.map(({ name }) => findSeries(message.columns, name));
    this.origins = columns.map(({ name }) => findSeries(message.place, name)?.values);
    this.axes = [...columns.keys()].filter((column) => columns[column]!.kind === 'position');
  }

  /** Undefined if the player's position has never been known. */
  estimate(at: number): PositionEstimate | undefined {
    const position = this.axes.map((column) => this.value(column, at));
    if (position.length === 0 || position.some(Number.isNaN)) return undefined;
    const radius = this.message.radii[at]!;
    return {
      position,
      radius: radius >= 0 ? radius : undefined,
      method: MOTION_METHODS[this.message.methods[at]!]!,
    };
  }

  /** Every column's predicted value. A column that was not asked for is undefined. */
  cells(at: number): Cell[] {
    const hasPosition = this.estimate(at) !== undefined;
    return this.columns.map((_, column) => this.cell(column, at, hasPosition));
  }

  /** `hasPosition` says whether there is an `estimate`. */
  cell(column: number, at: number, hasPosition: boolean): Cell {
    const { kind } = this.columns[column]!;
    const value = this.value(column, at);
    if (Number.isNaN(value) || (kind === 'position' && !hasPosition)) return undefined;
    return kind === 'category' ? this.series[column]!.categories[value] : value;
  }

  private value(column: number, at: number): number {
    const value = this.series[column]?.values[at] ?? NaN;
    const origin = this.origins[column]?.[Math.floor(at / this.gapsPerScene)];
    return origin === undefined ? value : origin + value;
  }
}
