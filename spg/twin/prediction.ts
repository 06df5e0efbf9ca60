import type { Cell, ColumnSpec } from '../game/columns.js';
import type { GSp, Series } from '../game/messages/wire.generated.js';
import { MOTION_METHODS, type MotionMethod } from './classic/dead-reckoning.js';
import { findSeries, gapCount } from './scenes.js';

export interface PositionEstimate {
  position: number[];
  /** The truth is within this distance nine times in ten. Undefined if PE-AI gave none, as with no model. */
  radius: number | undefined;
  method: MotionMethod;
}

/** Reads GSp in the order of the caller's own columns. `at` counts the gaps of all scenes, scene after scene. */
export class Prediction {
  private readonly gapsEach: number;
  private readonly series: (Series | undefined)[];
  /** By column, for the positions. */
  private readonly places: (Float64Array | undefined)[];
  private readonly axes: number[];

  constructor(
    private readonly message: GSp,
    private readonly columns: ColumnSpec[],
  ) {
    this.gapsEach = gapCount(message);
    this.series = columns.map(({ name }) => findSeries(message.columns, name));
    this.places = columns.map(({ name }) => findSeries(message.place, name)?.values);
    this.axes = [...columns.keys()].filter((column) => columns[column]!.kind === 'position');
  }

  /** Undefined if no position of the player's is known. */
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

  /** Every column. One that was not wanted is undefined. */
  cells(at: number): Cell[] {
    const isPlaced = this.estimate(at) !== undefined;
    return this.columns.map(({ kind }, column) => {
      const value = this.value(column, at);
      if (Number.isNaN(value) || (kind === 'position' && !isPlaced)) return undefined;
      return kind === 'category' ? this.series[column]!.categories[value] : value;
    });
  }

  private value(column: number, at: number): number {
    const value = this.series[column]?.values[at] ?? NaN;
    const estimate = this.places[column]?.[Math.floor(at / this.gapsEach)];
    return estimate === undefined ? value : estimate + value;
  }
}
