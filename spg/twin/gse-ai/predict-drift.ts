// Games integrate input over time, so the error of a stick's running sum matters more than that of any one tick.
// At each horizon, the drift network predicts how far that sum will be from the sum of repeating the last input.
import type { LoadedModel } from '../layers/ai-networks.js';
import { isLearned } from '../model-files/manifest.js';
import type { NetworkRunner } from '../predictor.js';
import { findSeries, gapCount } from '../scenes.js';
import { horizonIndex } from '../timing.js';

/** A predicted change is rounded to this share of the input's range, so that a stick at rest stays exactly at rest. */
export const QUANTUM = 1 / 128;

/** Predicts the analogue inputs: the input at a gap differs from the last one by the slope of the drift there. */
export function driftRunner({ manifest, extractor, networks }: LoadedModel): NetworkRunner | undefined {
  const network = networks.drift;
  if (!network || !manifest.drift) return undefined;
  const { columns } = manifest.drift;
  const { format } = extractor;
  const { horizons } = format.timing;
  const learned = [...columns.entries()].filter(([, column]) => isLearned(column));

  function driftSlope(outputs: Float32Array, scene: number, column: number, gap: number): number {
    if (gap === 0) return 0;
    const driftAt = (horizon: number): number => {
      if (horizon < 0) return 0;
      const output = outputs[(scene * horizons.length + horizon) * columns.length + column]!;
      return output * columns[column]!.misses[horizon]!;
    };
    const horizon = horizonIndex(horizons, gap);
    return (driftAt(horizon) - driftAt(horizon - 1)) / (horizons[horizon]! - (horizons[horizon - 1] ?? 0));
  }

  return (scenes) => {
    const wanted = learned.filter(([, { name }]) => scenes.wanted.includes(name));
    if (wanted.length === 0) return {};
    const outputs = network.run(extractor.extract(scenes));
    const gapsPerScene = gapCount(scenes);
    const series = wanted.map(([column, { name }]) => {
      const { min, max } = findSeries(format.columns, name)!.input!;
      const history = findSeries(scenes.own.columns, name)!.values;
      const values = new Float64Array(scenes.gaps.length);
      scenes.gaps.forEach((gap, at) => {
        const scene = Math.floor(at / gapsPerScene);
        const slope = driftSlope(outputs, scene, column, gap);
        values[at] =
          history[scene * scenes.own.length]! + Math.round(slope / QUANTUM) * QUANTUM * (max - min);
      });
      return { name, values, categories: [] };
    });
    return { columns: series };
  };
}
