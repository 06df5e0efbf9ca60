import type { FeatureExtractor } from '../features/extractor.js';
import { entryForGap, type MotionNetworkInfo } from '../model/manifest.js';
import type { Network } from '../network/network.js';
import type { NetworkRunner } from '../predictor.js';
import { gapCount } from '../scenes.js';
import { MotionHead } from './motion-head.js';

/** PE-AI's positions and radii. It leaves a gap to dead reckoning where that did better on validation. */
export function motionRunner(
  features: FeatureExtractor,
  { misses, gaps }: MotionNetworkInfo,
  network: Network,
): NetworkRunner {
  const { format, set } = features;
  const names = format.axes.map((axis) => format.columns[axis]!.name);
  const head = new MotionHead(set.view, names.length, format.timing.horizons, misses);
  const move = new Float64Array(names.length);
  return (scenes) => {
    if (!names.some((name) => scenes.wanted.includes(name))) return {};
    const batch = features.extract(scenes);
    const outputs = network.run(batch);
    const radii = new Float32Array(scenes.gaps.length);
    const columns = names.map((name) => ({
      name,
      values: new Float64Array(radii.length).fill(NaN),
      categories: [],
    }));
    const gapsEach = gapCount(scenes);
    scenes.gaps.forEach((gap, at) => {
      const scene = Math.floor(at / gapsEach);
      const { method, radiusFactor } = entryForGap(gaps, gap);
      radii[at] = radiusFactor * head.radius(outputs, scene, gap);
      if (method !== 'learned') return;
      head.move(batch, outputs, scene, gap, move);
      columns.forEach(({ values }, axis) => (values[at] = move[axis]!));
    });
    return { columns, radii };
  };
}
