import type { Batch } from '../features/features.js';
import type { NetworkShape } from '../network.js';

/** Some samples, and how to mark a network's outputs for them. */
export interface Lesson {
  batch: Batch;
  /** The gradient of what training minimises, at each output. */
  slopes(outputs: Float32Array): Float32Array;
  /** What validation compares. */
  error(outputs: Float32Array): number;
}

/** What one network is to learn, from material that several may share. */
export interface Task<Material> {
  shape: NetworkShape;
  rate: number;
  lesson(material: Material): Lesson;
}
