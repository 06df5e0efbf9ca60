import type { RowFormat } from '../../twin/history/row-format.js';
import type { Track } from '../../twin/history/track.js';
import { hasPosition } from '../evidence-filter.js';

/** A speed or an acceleration, along one axis or in the space of several. These keys are stored in detector.json. */
export interface Quantity {
  kind: 'speed' | 'acceleration';
  /** Indexes into the position columns. */
  axes: number[];
}

/**
 * Velocity is measured over about this time. A longer time divides the rounding of positions, by its square for an
 * acceleration, and a shorter one fits into more states.
 */
const STRIDE_SECONDS = 1 / 15;

/** Measures a player's velocity and acceleration at a row, in units and ticks, from the rows up to it. */
export class Kinematics {
  /** A velocity spans this many steps, and an acceleration twice as many. */
  readonly stride: number;
  private readonly vectors: Record<Quantity['kind'], Float64Array>;

  constructor(private readonly format: RowFormat) {
    const { layout, profile, axes } = format;
    this.stride = Math.max(1, Math.round((STRIDE_SECONDS * layout.tickRate) / profile.spacing));
    this.vectors = { speed: new Float64Array(axes.length), acceleration: new Float64Array(axes.length) };
  }

  /** How many steps a quantity spans. */
  stepsOf({ kind }: Quantity): number {
    return kind === 'speed' ? this.stride : 2 * this.stride;
  }

  /** The change of position that a quantity of this size makes over its span, which rounding must not drown. */
  distanceOf({ kind }: Quantity, size: number): number {
    const ticks = this.stride * this.format.profile.spacing;
    return size * (kind === 'speed' ? ticks : ticks ** 2);
  }

  /** Moves to a row that ends a run of `run` usable rows. */
  moveTo(track: Track, row: number, run: number): void {
    const { format, stride, vectors } = this;
    const { cells, ticks } = track;
    const middle = row - stride;
    const first = middle - stride;
    const hasSpeed = run > stride && hasPosition(format, track, row) && hasPosition(format, track, middle);
    const hasAcceleration = hasSpeed && run > 2 * stride && hasPosition(format, track, first);
    format.axes.forEach((column, axis) => {
      const velocity = (from: number, to: number): number =>
        (cells[to * format.width + column]! - cells[from * format.width + column]!) /
        (ticks[to]! - ticks[from]!);
      const latest = hasSpeed ? velocity(middle, row) : NaN;
      vectors.speed[axis] = latest;
      vectors.acceleration[axis] = hasAcceleration
        ? (2 * (latest - velocity(first, middle))) / (ticks[row]! - ticks[first]!)
        : NaN;
    });
  }

  /** The quantity at the current row, or NaN. Along one axis it has a sign. */
  valueOf({ kind, axes }: Quantity): number {
    const vector = this.vectors[kind];
    if (axes.length === 1) return vector[axes[0]!]!;
    let squared = 0;
    for (const axis of axes) squared += vector[axis]! ** 2;
    return Math.sqrt(squared);
  }
}
