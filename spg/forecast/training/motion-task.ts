import type { Random } from '../../../netcode/random.js';
import type { Batch, Features } from '../features/features.js';
import type { Scene } from '../features/scene.js';
import { BAG_COUNT } from '../features/tokens.js';
import type { MotionHead } from '../motion-head.js';
import type { Spot } from '../track.js';
import { truePosition } from '../truth.js';

import type { Task } from './task.js';

export const COVERAGE = 0.9;
/** In units of dead reckoning's mean error. It keeps the gradient of a distance finite at zero. */
const FLOOR = 0.02;
const RADIUS_WEIGHT = 0.2;
/** Of gaps over a third of a second, which are mostly chance, and of the shortest, which are mostly rounding. */
const OUTER_WEIGHT = 0.3;
const VECTOR_SIZE = 24;
/** Over the root of the layers' width. */
const RATE = 0.056;

/** Samples for the motion network, with each one's true move at each gap length, or NaN. */
export interface Moves {
  batch: Batch;
  scenes: Scene[];
  truths: Float32Array;
}

/** Training passes `random`, and sees half of its samples in the mirror. */
export function showMotion(features: Features, spots: Spot[], random?: Random): Moves {
  const { format, view } = features;
  const { axes, width, timing } = format;
  const batch = features.newBatch(spots.length);
  const truths = new Float32Array(spots.length * timing.aheads.length * axes.length).fill(NaN);
  const move = new Float64Array(axes.length);
  const scenes = spots.map((spot, row) => {
    const isMirrored = view.mirror !== null && random !== undefined && random() < 0.5;
    const scene = features.write(spot, batch, row, isMirrored, random);
    for (let knot = 0; knot < timing.aheads.length; knot++) {
      if (!truePosition(format, spot, timing.aheads[knot]!, move)) continue;
      for (let axis = 0; axis < axes.length; axis++)
        move[axis]! -= spot.track.cells[spot.row * width + axes[axis]!]!;
      if (!scene.pose.toOwn(move).every(Number.isFinite)) continue;
      for (let axis = 0; axis < axes.length; axis++)
        truths[(row * timing.aheads.length + knot) * axes.length + axis] = move[axis]!;
    }
    return scene;
  });
  return { batch, scenes, truths };
}

/** PE-AI's positions. The loss is distance and not its square, so a teleport or a hit pulls no harder than any miss. */
export function motionTask(features: Features, head: MotionHead, layers: number[]): Task<Moves> {
  const { aheads, misses, axisCount, stride, outputCount } = head;

  const weights = aheads.map((ahead) =>
    ahead > aheads.at(-1)! / 3 || ahead < aheads.at(-1)! / 20 ? OUTER_WEIGHT : 1,
  );
  const vector = new Float64Array(axisCount);

  return {
    shape: {
      vectors: features.tokens.rows,
      vectorSize: VECTOR_SIZE,
      widths: [BAG_COUNT * VECTOR_SIZE + features.numberCount, ...layers, outputCount],
    },
    rate: RATE / Math.sqrt(layers[0]!),
    lesson({ batch, scenes, truths }) {
      const mark = (outputs: Float32Array, slopes?: Float32Array): number => {
        let error = 0;
        for (let row = 0; row < scenes.length; row++) {
          const scene = scenes[row]!;
          for (let knot = 0; knot < aheads.length; knot++) {
            const truth = (row * aheads.length + knot) * axisCount;
            if (Number.isNaN(truths[truth])) continue;
            head.move(scene, outputs, row * outputCount, knot, vector);
            let squared = 0;
            for (let axis = 0; axis < axisCount; axis++) {
              vector[axis] = (vector[axis]! - truths[truth + axis]!) / misses[knot]!;
              squared += vector[axis]! ** 2;
            }

            error += weights[knot]! * Math.sqrt(squared);
            if (!slopes) continue;
            const at = row * outputCount + knot * stride;
            const distance = Math.sqrt(squared + FLOOR * FLOOR);
            let along = 0;
            for (let axis = 0; axis < axisCount; axis++) {
              slopes[at + axis] = (weights[knot]! * vector[axis]!) / distance;
              along += slopes[at + axis]! * scene.velocity[axis]!;
            }
            slopes[at + axisCount] = (along * head.reach(scene, knot)) / misses[knot]!;
            const isHeld = outputs[at + axisCount + 1]! > Math.log(distance);
            slopes[at + axisCount + 1] = RADIUS_WEIGHT * (Number(isHeld) - COVERAGE);
          }
        }
        return error;
      };
      return {
        batch,
        error: mark,
        slopes(outputs) {
          const slopes = new Float32Array(outputs.length);
          mark(outputs, slopes);
          return slopes;
        },
      };
    },
  };
}
