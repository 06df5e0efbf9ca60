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
/** Where rows are sparse, a speed still spans this many steps. An acceleration would then span most of a jump. */
const MIN_SPEED_STRIDE = 4;

/** Measures a player's velocity and acceleration at a row, in units and ticks, from the rows up to it. */
export class Kinematics {
  /** How many steps a velocity spans. An acceleration is the difference of two velocities. */
  readonly strides: Record<Quantity['kind'], number>;
  private readonly vectors: Record<Quantity['kind'], Float64Array>;

  constructor(private readonly format: RowFormat) {
    const { layout, profile, axes } = format;
    const stride = Math.max(1, Math.round((STRIDE_SECONDS * layout.tickRate) / profile.spacing));
    this.strides = { speed: Math.max(stride, MIN_SPEED_STRIDE), acceleration: stride };
    this.vectors = { speed: new Float64Array(axes.length), acceleration: new Float64Array(axes.length) };
  }

  /** How many steps a quantity spans. */
  stepsOf({ kind }: Quantity): number {
    return this.strides[kind] * (kind === 'speed' ? 1 : 2);
  }

  /** The change of position that a quantity of this size makes over its span, which rounding must not drown. */
  distanceOf({ kind }: Quantity, size: number): number {
    const ticks = this.strides[kind] * this.format.profile.spacing;
    return size * (kind === 'speed' ? ticks : ticks ** 2);
  }

  /** Moves to a row that ends a run of `run` usable rows. */
  moveTo(track: Track, row: number, run: number): void {
    const { format, strides, vectors } = this;
    const { cells, ticks } = track;
    const isKnown = (steps: number): boolean => run > steps && hasPosition(format, track, row - steps);
    const hasSpeed = isKnown(0) && isKnown(strides.speed);
    const hasAcceleration = isKnown(0) && isKnown(strides.acceleration) && isKnown(2 * strides.acceleration);
    const middle = row - strides.acceleration;
    const first = middle - strides.acceleration;
    format.axes.forEach((column, axis) => {
      const velocity = (from: number, to: number): number =>
        (cells[to * format.width + column]! - cells[from * format.width + column]!) /
        (ticks[to]! - ticks[from]!);
      vectors.speed[axis] = hasSpeed ? velocity(row - strides.speed, row) : NaN;
      vectors.acceleration[axis] = hasAcceleration
        ? (2 * (velocity(middle, row) - velocity(first, middle))) / (ticks[row]! - ticks[first]!)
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
