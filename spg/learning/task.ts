import type * as tf from '@tensorflow/tfjs-core';
import type { Random } from '../../netcode/random.js';
import type { Episode } from './episodes.js';
import type { NetworkShape } from './network.js';

/** What one network is to learn. A sample is an episode and the last tick that the network may see. */
export interface Task extends NetworkShape {
  targetCount: number;
  learningRate: number;
  /** Past this many passes over the data, more training only fits its noise. */
  maxEpochs: number;
  isSample(episode: Episode, tick: number): boolean;
  /** Writes row `row` of a batch. Training passes `random`, for a task that varies its samples. */
  fill(
    episode: Episode,
    tick: number,
    batch: { features: Float32Array; targets: Float32Array },
    row: number,
    random?: Random,
  ): void;
  /** What training minimises. */
  loss(outputs: tf.Tensor2D, targets: tf.Tensor2D): tf.Scalar;
  /** What validation compares. For outputs of zero, it is the classic method's error. */
  error(outputs: tf.Tensor2D, targets: tf.Tensor2D): tf.Scalar;
}
