import type { TrainOptions, TrainResult } from './train-model.js';

export type { TrainOptions, TrainResult };

/**
 * Trains the twin on a recording or a trace. TensorFlow.js loads at the first call, so importing this file costs
 * nothing.
 */
export async function trainTwin(options: TrainOptions): Promise<TrainResult> {
  return (await import('./train-model.js')).trainTwin(options);
}
