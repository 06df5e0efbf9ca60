import { dampedDistance } from '../classic/dead-reckoning.js';
import { type FeatureBatch, transformVector } from '../features/extractor.js';
import type { FeatureView } from '../features/view.js';
import { horizonIndex } from '../timing.js';

/** One unit of the gain output moves a player by at most this many error scales. */
export const MAX_GAIN_EFFECT = 5;
/** A radius of e^5, or 150, error scales already says that nothing is known. The network overshoots before a teleport. */
export const MAX_LOG_RADIUS = 5;

/** Each horizon has an offset for each axis, then the gain, then the logarithm of the radius. */
export function outputsPerHorizon(axisCount: number): number {
  return axisCount + 2;
}

/**
 * Decodes the motion network's outputs into a trajectory. At each horizon, the network predicts a residual to linear
 * dead reckoning in the player's own frame: a gain along the velocity, and an offset. Outputs of zero therefore give
 * linear dead reckoning. Methods that take a `horizon` take its index.
 */
export class MotionHead {
  private readonly stride: number;

  /** `errorScales` has damped dead reckoning's mean error at each horizon, which is the unit of the outputs. */
  constructor(
    private readonly view: FeatureView,
    readonly axisCount: number,
    readonly horizons: number[],
    readonly errorScales: number[],
  ) {
    this.stride = outputsPerHorizon(axisCount);
  }

  /** The index of the first axis's offset among a batch's outputs. The other axes follow it. */
  offsetIndex(scene: number, horizon: number): number {
    return (scene * this.horizons.length + horizon) * this.stride;
  }

  gainIndex(scene: number, horizon: number): number {
    return this.offsetIndex(scene, horizon) + this.axisCount;
  }

  logRadiusIndex(scene: number, horizon: number): number {
    return this.gainIndex(scene, horizon) + 1;
  }

  /** How many ticks of the player's velocity one unit of the gain output adds. */
  ticksPerGain({ velocity }: FeatureBatch, scene: number, horizon: number): number {
    let squaredSpeed = 0;
    for (let axis = 0; axis < this.axisCount; axis++)
      squaredSpeed += velocity[scene * this.axisCount + axis]! ** 2;
    // Where dead reckoning's error is far smaller than the move, the whole move would be too coarse a unit.
    const gap = this.horizons[horizon]!;
    const maxEffect = MAX_GAIN_EFFECT * this.errorScales[horizon]!;
    return gap / Math.sqrt(1 + (squaredSpeed * gap * gap) / maxEffect ** 2);
  }

  /** The move along one axis of the player's own frame, up to a horizon. Horizon -1 is a gap of no ticks. */
  moveAtHorizon(
    batch: FeatureBatch,
    outputs: Float32Array,
    scene: number,
    horizon: number,
    axis: number,
  ): number {
    const velocity = batch.velocity[scene * this.axisCount + axis]!;
    const staleTicks = batch.stale[scene * this.axisCount + axis]!;
    if (horizon < 0) return velocity * staleTicks;
    const gain = outputs[this.gainIndex(scene, horizon)]!;
    const offset = outputs[this.offsetIndex(scene, horizon) + axis]!;
    const ticks = this.horizons[horizon]! + gain * this.ticksPerGain(batch, scene, horizon);
    return velocity * (ticks + staleTicks) + offset * this.errorScales[horizon]!;
  }

  /** Writes the move in the world's frame. The path is straight between horizons, and slows to a halt past the last. */
  move(batch: FeatureBatch, outputs: Float32Array, scene: number, gap: number, into: Float64Array): void {
    const horizon = horizonIndex(this.horizons, gap);
    const from = this.horizons[horizon - 1] ?? 0;
    const to = this.horizons[horizon]!;
    const effectiveGap = gap > to ? to + dampedDistance(gap - to, to / 2) : gap;
    const share = (effectiveGap - from) / (to - from);
    for (let axis = 0; axis < this.axisCount; axis++) {
      const start = this.moveAtHorizon(batch, outputs, scene, horizon - 1, axis);
      into[axis] = start + share * (this.moveAtHorizon(batch, outputs, scene, horizon, axis) - start);
    }
    transformVector(this.view, batch, scene, into, 'world');
  }

  /** The radius before calibration. Past the last horizon it grows in proportion to the gap. */
  radius(outputs: Float32Array, scene: number, gap: number): number {
    const radiusAt = (horizon: number): number => {
      if (horizon < 0) return 0;
      const logRadius = outputs[this.logRadiusIndex(scene, horizon)]!;
      return this.errorScales[horizon]! * Math.exp(Math.min(logRadius, MAX_LOG_RADIUS));
    };
    const horizon = horizonIndex(this.horizons, gap);
    const from = this.horizons[horizon - 1] ?? 0;
    const to = this.horizons[horizon]!;
    if (gap > to) return (radiusAt(horizon) * gap) / to;
    return radiusAt(horizon - 1) + ((radiusAt(horizon) - radiusAt(horizon - 1)) * (gap - from)) / (to - from);
  }
}
