import type { Scene } from './features/scene.js';

/** In misses: the most that one unit of the share's output moves a player. */
const SHARE_LIMIT = 5;
/** A radius of 150 misses already says that nothing is known, and the network overshoots where a teleport is due. */
const MAX_LOG_RADIUS = 5;

/**
 * What the motion network's outputs mean. For each gap length it gives a move in the player's own frame, as so much
 * of linear dead reckoning's plus an offset, and the logarithm of its radius. Outputs of zero are dead reckoning.
 */
export class MotionHead {
  /** How many outputs each gap length has: the offsets, the share, and the radius. */
  readonly stride: number;
  readonly outputCount: number;

  /** `misses` has damped dead reckoning's mean error at each gap length, which is the unit of the outputs. */
  constructor(
    readonly axisCount: number,
    readonly aheads: number[],
    readonly misses: number[],
  ) {
    this.stride = axisCount + 2;
    this.outputCount = this.stride * aheads.length;
  }

  /** How far one unit of the share's output moves the player, as ticks of their velocity. */
  reach({ velocity }: Scene, knot: number): number {
    let squared = 0;
    for (let axis = 0; axis < velocity.length; axis++) squared += velocity[axis]! ** 2;
    // Where dead reckoning misses by far less than the move, a whole move would be too coarse a unit.
    const ahead = this.aheads[knot]!;
    return ahead / Math.sqrt(1 + (squared * ahead * ahead) / (SHARE_LIMIT * this.misses[knot]!) ** 2);
  }

  /** The move up to one of the gap lengths. `start` is where the scene's outputs begin. */
  move(scene: Scene, outputs: Float32Array, start: number, knot: number, into: Float64Array): Float64Array {
    const at = start + knot * this.stride;
    const ticks = this.aheads[knot]! + outputs[at + this.axisCount]! * this.reach(scene, knot);
    for (let axis = 0; axis < into.length; axis++)
      into[axis] =
        scene.velocity[axis]! * (ticks + scene.stale[axis]!) + outputs[at + axis]! * this.misses[knot]!;
    return into;
  }

  /** Before calibration. */
  radius(outputs: Float32Array, start: number, knot: number): number {
    return (
      this.misses[knot]! * Math.exp(Math.min(outputs[start + (knot + 1) * this.stride - 1]!, MAX_LOG_RADIUS))
    );
  }
}
