// What each of the four AI AIMs declares about its networks, in the networks.ts of its own folder.
import type { FeatureBatch, FeatureExtractor, MeasuredFeatures } from '../features/extractor.js';
import { BAG_COUNT } from '../features/tokens.js';
import type { RowFormat } from '../history/row-format.js';
import type { NetworkName, TwinManifest } from '../model-files/manifest.js';
import type { Predictor } from '../predictor.js';
import { GAP_INPUTS, type NetworkShape } from './network-shape.js';

export interface AiNetworks {
  /** Every network that the AIM can have. A model holds only those that its game has columns for. */
  names: NetworkName[];
  /** Sizes the networks for training. One that gets no outputs is not trained. */
  plan(game: PlanInput): PlannedNetwork[];
  createPredictor(model: LoadedModel): Predictor;
}

/** Sizes depend on the data and never on the clock, so that the number of samples is enough to repeat a model. */
export interface PlanInput {
  format: RowFormat;
  features: MeasuredFeatures;
  trainingRows: number;
}

export interface PlannedNetwork {
  name: NetworkName;
  shape: NetworkShape;
}

export interface ForwardPass {
  /** Returns outputs for each of `gaps` if the network takes a gap length, and otherwise for each scene. */
  run(batch: FeatureBatch, gaps?: ArrayLike<number>): Float32Array;
  /** Frees what the garbage collector cannot. */
  dispose?(): void;
}

export interface LoadedModel {
  manifest: TwinManifest;
  extractor: Pick<FeatureExtractor, 'format' | 'set' | 'extract'>;
  networks: Partial<Record<NetworkName, ForwardPass>>;
  /** Builds the model that answers audits in place of one network. Undefined if that network has no audit copy. */
  forAudit(name: NetworkName): LoadedModel | undefined;
}

/** The widths of the hidden layers, and the length of a token's embedding vector. */
export interface NetworkSize {
  hidden: number[];
  vectorSize: number;
}

/** The size of every network but that of motion. */
export const SMALL_NETWORK: NetworkSize = { hidden: [96, 96], vectorSize: 12 };

/** The shape has embeddings for single tokens only. With `longestGap`, the network takes the gap length as an input. */
export function planShape(
  features: MeasuredFeatures,
  { hidden, vectorSize }: NetworkSize,
  outputs: number,
  longestGap?: number,
): NetworkShape {
  const inputs = BAG_COUNT * vectorSize + features.numbers.length + (longestGap ? GAP_INPUTS : 0);
  return { vectors: features.singleRows, vectorSize, widths: [inputs, ...hidden, outputs], longestGap };
}
