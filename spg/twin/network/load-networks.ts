import { AI_NAMES, type AiName } from '../../game/columns.js';
import { sharedExtractor } from '../features/shared-extractor.js';
import { driftRunner } from '../gse-ai/predict-drift.js';
import { isLearned, type NetworkName, type TwinManifest } from '../model/manifest.js';
import { motionRunner } from '../pe-ai/predict-motion.js';
import { mergeAnswers, type NetworkRunner, type Predictors } from '../predictor.js';
import type { NetworkShape } from './network-shape.js';
import { Network } from './network.js';
import { columnRunner } from './predict-columns.js';

export type Weights = Partial<Record<NetworkName, Float32Array>>;

/** Sets the networks that have weights up, on the backend that has been selected. */
export function loadNetworks(manifest: TwinManifest, weights: Weights): Predictors {
  const { motion, drift } = manifest;
  const features = sharedExtractor(manifest);
  const networks: Network[] = [];
  const open = (name: NetworkName, { shape }: { shape: NetworkShape }): Network => {
    networks.push(new Network(shape, weights[name]!));
    return networks.at(-1)!;
  };
  const runners = Object.fromEntries(AI_NAMES.map((name) => [name, [] as NetworkRunner[]])) as Record<
    AiName,
    NetworkRunner[]
  >;
  if (motion && weights.motion) runners['pe-ai'].push(motionRunner(features, motion, open('motion', motion)));
  if (drift && weights.drift) runners['gse-ai'].push(driftRunner(features, drift, open('drift', drift)));
  const drifting = drift?.columns.filter(isLearned).map(({ name }) => name) ?? [];
  for (const part of manifest.columns.filter(({ owner }) => weights[owner]))
    runners[part.owner].push(columnRunner(features, part, open(part.owner, part), drifting));

  const byName: Predictors['byName'] = {};
  for (const name of AI_NAMES)
    byName[name] = ({ scenes }) =>
      mergeAnswers(
        scenes,
        runners[name].map((run) => run(scenes)),
      );
  return { byName, close: () => networks.forEach((network) => network.dispose()) };
}
