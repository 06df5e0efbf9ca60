import type { SamplePoint } from '../../history/track.js';
import type { TwinManifest } from '../../model/manifest.js';
import type { NetworkShape } from '../../network/network-shape.js';
import type { Network } from '../../network/network.js';
import type { TrainingBatch } from '../batch.js';

export type TrainedParts = Partial<Pick<TwinManifest, 'motion' | 'drift' | 'columns'>>;

/** What one network is to learn. Outputs of zero are the classic method. */
export interface Task {
  shape: NetworkShape;
  /** The gradient of the loss at each output. */
  gradient(examples: TrainingBatch, outputs: Float32Array): Float32Array;
  /** What validation compares. */
  error(examples: TrainingBatch, outputs: Float32Array): number;
  /** Measures the trained network on held-out play, for the manifest. */
  describe(network: Network, heldOut: SamplePoint[]): TrainedParts;
}

/** A task whose loss and validation error are worked out in one pass. `gradient`, if given, is to be filled. */
export function fromLoss(
  measure: (examples: TrainingBatch, outputs: Float32Array, gradient?: Float32Array) => number,
): Pick<Task, 'gradient' | 'error'> {
  return {
    error: measure,
    gradient(examples, outputs) {
      const gradient = new Float32Array(outputs.length);
      measure(examples, outputs, gradient);
      return gradient;
    },
  };
}
