import type { RowFormat } from '../row-format.js';
import { pastOffsets, type Spot } from '../track.js';
import type { View } from './view.js';

/** Turns vectors between the world and what the networks see of one player. */
export class Pose {
  cos = 1;
  sin = 0;
  private readonly plane: [number, number] | undefined;
  private readonly flipped: number;

  /** `past` has each axis's `pastOffsets`. */
  constructor(
    { width, columns }: RowFormat,
    { frame, mirror }: View,
    { track, row }: Spot,
    past: Float64Array[],
    readonly isMirrored: boolean,
  ) {
    this.flipped = isMirrored && mirror ? mirror.axis : -1;
    this.plane = frame.kind === 'world' ? undefined : frame.plane;
    if (frame.kind === 'world') return;
    if (frame.kind === 'heading') {
      const turns = track.cells[row * width + frame.column]! / columns[frame.column]!.period;
      const radians = frame.sign * 2 * Math.PI * turns + frame.offset;
      this.cos = Math.cos(radians);
      this.sin = Math.sin(radians);
      if (!Number.isNaN(radians)) return;
      [this.cos, this.sin] = [1, 0];
    }
    const along = past[frame.plane[0]]!;
    const across = past[frame.plane[1]]!;
    const lag = along.findIndex((offset, at) => offset !== 0 || across[at] !== 0);
    if (lag < 0) return;
    const distance = Math.hypot(along[lag]!, across[lag]!);
    this.cos = -along[lag]! / distance;
    this.sin = -across[lag]! / distance;
  }

  /** In place. */
  toOwn(vector: Float64Array): Float64Array {
    this.turn(vector, -this.sin);
    if (this.flipped >= 0) vector[this.flipped]! *= -1;
    return vector;
  }

  /** In place. */
  toWorld(vector: Float64Array): Float64Array {
    if (this.flipped >= 0) vector[this.flipped]! *= -1;
    this.turn(vector, this.sin);
    return vector;
  }

  private turn(vector: Float64Array, sin: number): void {
    const { plane, cos } = this;
    if (!plane) return;
    const along = vector[plane[0]]!;
    const across = vector[plane[1]]!;
    vector[plane[0]] = cos * along - sin * across;
    vector[plane[1]] = sin * along + cos * across;
  }
}

/** Fills `past` with each axis's `pastOffsets`. */
export function readPast(format: RowFormat, spot: Spot, lags: readonly number[], past: Float64Array[]): void {
  for (let axis = 0; axis < past.length; axis++) pastOffsets(format, spot, axis, lags, past[axis]!);
}
