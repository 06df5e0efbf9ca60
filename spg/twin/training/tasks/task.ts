import type { SamplePoint } from '../../history/track.js';
import type { NetworkShape } from '../../layers/network-shape.js';
import type { Network } from '../../layers/network.js';
import type { ColumnValidation, TwinManifest } from '../../model-files/manifest.js';
import type { TrainingBatch } from '../batch.js';

export type TrainedParts = Partial<Pick<TwinManifest, 'motion' | 'drift' | 'columns'>>;

/** Distances are smoothed by this much, in the outputs' units, so that their gradient is finite at zero. */
export const DISTANCE_SMOOTHING = 0.02;

/** The training objective of one network. For every task, outputs of zero give the classic method. */
export interface Objective {
  shape: NetworkShape;
  /** The gradient of the loss at each output. */
  gradient(batch: TrainingBatch, outputs: Float32Array): Float32Array;
  /** The error by which validation compares two sets of weights. */
  error(batch: TrainingBatch, outputs: Float32Array): number;
}

export interface Task extends Objective {
  /** Measures the trained network on held-out play, for the manifest. */
  evaluate(network: Network, heldOut: SamplePoint[]): TrainedParts;
}

/** Builds both methods from one function, which returns the error and also fills `gradient` if it is given. */
export function fromLoss(
  measure: (batch: TrainingBatch, outputs: Float32Array, gradient?: Float32Array) => number,
): Pick<Objective, 'gradient' | 'error'> {
  return {
    error: measure,
    gradient(batch, outputs) {
      const gradient = new Float32Array(outputs.length);
      measure(batch, outputs, gradient);
      return gradient;
    },
  };
}

/** The summed errors of a network and of the classic method, over `count` samples of one column. */
export interface ErrorTotals {
  learned: number;
  classic: number;
  count: number;
}

export function meanErrors(name: string, { learned, classic, count }: ErrorTotals): ColumnValidation {
  return { name, learnedError: learned / Math.max(1, count), classicError: classic / Math.max(1, count) };
}
