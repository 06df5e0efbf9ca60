import { type LoadedModel } from '../layers/ai-networks.js';
import { entryForGap, type TwinManifest } from '../model-files/manifest.js';
import type { NetworkRunner } from '../predictor.js';
import { gapCount } from '../scenes.js';
import { MotionHead } from './motion-head.js';

/** The head of a model that has a motion network. */
export function storedMotionHead(
  { motion }: TwinManifest,
  { format, set }: LoadedModel['extractor'],
): MotionHead {
  return new MotionHead(set.view, format.axes.length, format.timing.horizons, motion!.misses);
}

/** Predicts positions and radii. It leaves a gap length to dead reckoning where that did better on validation. */
export function motionRunner({ manifest, extractor, networks }: LoadedModel): NetworkRunner | undefined {
  const network = networks.motion;
  if (!network || !manifest.motion) return undefined;
  const { gaps } = manifest.motion;
  const { format } = extractor;
  const names = format.axes.map((axis) => format.columns[axis]!.name);
  const head = storedMotionHead(manifest, extractor);
  const move = new Float64Array(names.length);
  return (scenes) => {
    if (!names.some((name) => scenes.wanted.includes(name))) return {};
    const batch = extractor.extract(scenes);
    const outputs = network.run(batch);
    const radii = new Float32Array(scenes.gaps.length);
    const columns = names.map((name) => ({
      name,
      values: new Float64Array(radii.length).fill(NaN),
      categories: [],
    }));
    const gapsPerScene = gapCount(scenes);
    scenes.gaps.forEach((gap, at) => {
      const scene = Math.floor(at / gapsPerScene);
      const { method, radiusFactor } = entryForGap(gaps, gap);
      radii[at] = radiusFactor * head.radius(outputs, scene, gap);
      if (method !== 'learned') return;
      head.move(batch, outputs, scene, gap, move);
      columns.forEach(({ values }, axis) => (values[at] = move[axis]!));
    });
    return { columns, radii };
  };
}
