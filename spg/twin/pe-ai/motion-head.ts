import { dampedDistance } from '../classic/dead-reckoning.js';
import { type FeatureBatch, transformVector } from '../features/extractor.js';
import type { FeatureView } from '../features/view.js';
import { horizonIndex } from '../timing.js';

/** In misses: the most that one unit of the share's output moves a player. */
const SHARE_LIMIT = 5;
/** A radius of 150 misses already says that nothing is known, and the network overshoots where a teleport is due. */
const MAX_LOG_RADIUS = 5;

/**
 * What the motion network's outputs mean. For each learned gap length, or knot, it gives a move in the player's own
 * frame, as so much of linear dead reckoning's plus an offset, and the logarithm of its radius. Outputs of zero are
 * dead reckoning.
 */
export class MotionHead {
  /** How many outputs each knot has: the offsets, the share, and the radius. */
  readonly stride: number;
  readonly outputCount: number;

  /** `misses` has damped dead reckoning's mean error at each knot, which is the unit of the outputs. */
  constructor(
    private readonly view: FeatureView,
    readonly axisCount: number,
    readonly knots: number[],
    readonly misses: number[],
  ) {
    this.stride = axisCount + 2;
    this.outputCount = this.stride * knots.length;
  }

  /** How far one unit of the share's output moves the player, as ticks of their velocity. */
  reach({ velocity }: FeatureBatch, scene: number, knot: number): number {
    let squared = 0;
    for (let axis = 0; axis < this.axisCount; axis++)
      squared += velocity[scene * this.axisCount + axis]! ** 2;
    // Where dead reckoning misses by far less than the move, a whole move would be too coarse a unit.
    const gap = this.knots[knot]!;
    return gap / Math.sqrt(1 + (squared * gap * gap) / (SHARE_LIMIT * this.misses[knot]!) ** 2);
  }

  /** The move along one axis of the player's own frame, up to a knot. Knot -1 is a gap of no ticks. */
  moveAtKnot(batch: FeatureBatch, outputs: Float32Array, scene: number, knot: number, axis: number): number {
    const [velocity, stale] = [
      batch.velocity[scene * this.axisCount + axis]!,
      batch.stale[scene * this.axisCount + axis]!,
    ];
    if (knot < 0) return velocity * stale;
    const at = scene * this.outputCount + knot * this.stride;
    const ticks = this.knots[knot]! + outputs[at + this.axisCount]! * this.reach(batch, scene, knot);
    return velocity * (ticks + stale) + outputs[at + axis]! * this.misses[knot]!;
  }

  /** Writes the move in the world. The path runs straight between the knots, and fades to a halt past the last. */
  move(batch: FeatureBatch, outputs: Float32Array, scene: number, gap: number, into: Float64Array): void {
    const knot = horizonIndex(this.knots, gap);
    const [from, to] = [this.knots[knot - 1] ?? 0, this.knots[knot]!];
    const share = ((gap > to ? to + dampedDistance(gap - to, to / 2) : gap) - from) / (to - from);
    for (let axis = 0; axis < this.axisCount; axis++) {
      const below = this.moveAtKnot(batch, outputs, scene, knot - 1, axis);
      into[axis] = below + share * (this.moveAtKnot(batch, outputs, scene, knot, axis) - below);
    }
    transformVector(this.view, batch, scene, into, 'world');
  }

  /** Before calibration. Past the last knot it goes on growing. */
  radius(outputs: Float32Array, scene: number, gap: number): number {
    const radiusAt = (knot: number): number => {
      const logarithm = outputs[scene * this.outputCount + (knot + 1) * this.stride - 1]!;
      return knot < 0 ? 0 : this.misses[knot]! * Math.exp(Math.min(logarithm, MAX_LOG_RADIUS));
    };
    const knot = horizonIndex(this.knots, gap);
    const [from, to] = [this.knots[knot - 1] ?? 0, this.knots[knot]!];
    if (gap > to) return (radiusAt(knot) * gap) / to;
    return radiusAt(knot - 1) + ((radiusAt(knot) - radiusAt(knot - 1)) * (gap - from)) / (to - from);
  }
}
