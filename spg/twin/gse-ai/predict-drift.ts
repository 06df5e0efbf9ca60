// Games add input up over time, so what counts is not each tick's miss, but how far the running sum of a stick
// drifts. The drift network gives, at each learned gap length, how far that sum will be from repeat-last's.
import type { FeatureExtractor } from '../features/extractor.js';
import { type DriftNetworkInfo, isLearned } from '../model/manifest.js';
import type { Network } from '../network/network.js';
import type { NetworkRunner } from '../predictor.js';
import { findSeries, gapCount } from '../scenes.js';
import { horizonIndex } from '../timing.js';

/** Of an input's range. A predicted change is a whole number of these, so a stick that rests stays exactly at rest. */
const STEP = 1 / 128;

/** GSE-AI's analogue inputs. The input at a gap is the slope of the drift there. */
export function driftRunner(
  features: FeatureExtractor,
  { columns }: DriftNetworkInfo,
  network: Network,
): NetworkRunner {
  const { format } = features;
  const knots = format.timing.horizons;
  const learned = [...columns.entries()].filter(([, column]) => isLearned(column));
  return (scenes) => {
    const asked = learned.filter(([, { name }]) => scenes.wanted.includes(name));
    if (asked.length === 0) return {};
    const outputs = network.run(features.extract(scenes));
    const gapsEach = gapCount(scenes);
    const series = asked.map(([column, { name, misses }]) => {
      const { min, max } = findSeries(format.columns, name)!.input!;
      const heard = findSeries(scenes.own.columns, name)!.values;
      const values = Float64Array.from(scenes.gaps, (gap, at) => {
        const scene = Math.floor(at / gapsEach);
        const driftAt = (knot: number): number =>
          knot < 0 ? 0 : outputs[(scene * knots.length + knot) * columns.length + column]! * misses[knot]!;
        const knot = horizonIndex(knots, gap);
        const slope =
          gap === 0 ? 0 : (driftAt(knot) - driftAt(knot - 1)) / (knots[knot]! - (knots[knot - 1] ?? 0));
        return heard[scene * scenes.own.length]! + Math.round(slope / STEP) * STEP * (max - min);
      });
      return { name, values, categories: [] };
    });
    return { columns: series };
  };
}
