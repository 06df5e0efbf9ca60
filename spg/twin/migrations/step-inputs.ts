// GSE-AI's step network of version 1. It reads the recent inputs, and predicts how each will differ from its last
// value.
import type { InputSpec } from '../../game/layout.js';
import { sum } from '../../statistics.js';
import type { RowFormat } from '../history/row-format.js';
import { mergeAnswers, type Predictor } from '../predictor.js';
import { findSeries, gapCount } from '../scenes.js';

export type StepNetwork = (features: number[]) => Float32Array;

/** Predictions are whole multiples of this share of a range. */
const QUANTUM = 1 / 1024;
const PREDICTED_TICKS = 30;
/** History is averaged over consecutive intervals, which end this many ticks back. */
const INTERVAL_ENDS = {
  analogue: [1, 2, 3, 4, 6, 8, 11, 14, 18, 24, 32, 44, 64, 128],
  digital: [1, 2, 4, 8, 16, 32],
};
/** An analogue input has moved when it changes by more than this share of half its range. */
const STILL_TOLERANCE = 0.05;

/** From -1 to 1 for an analogue input, and 0 or 1 for a digital one. */
export function normalised({ isDigital, min, max }: InputSpec, value: number): number {
  return isDigital ? value : (2 * (value - min)) / (max - min) - 1;
}

/** `history` has the newest value first. The stored weights were trained with exactly these constants. */
function inputFeatures({ isDigital }: InputSpec, history: number[]): number[] {
  const ends = isDigital ? INTERVAL_ENDS.digital : INTERVAL_ENDS.analogue;
  const means = ends.map((end, at) => {
    const start = ends[at - 1] ?? 0;
    return sum(history.slice(start, end)) / (end - start);
  });
  if (isDigital) return means;
  const current = history[0]!;
  const changes = history.slice(1).map((before, at) => history[at]! - before);
  const movedAt = history.findIndex((value) => Math.abs(value - current) > STILL_TOLERANCE);
  const stillness = Math.sqrt(Math.sqrt(movedAt < 0 ? history.length : movedAt)) - 1.5;
  return [
    ...means,
    ...changes.slice(0, 3).map((change) => 2 * Math.sign(change) * Math.sqrt(Math.abs(change))),
    Math.abs(current),
    stillness,
    stillness * current,
    (2 * sum(history.map(Math.abs))) / history.length,
    (10 * sum(changes.map(Math.abs))) / history.length,
  ];
}

export function inputPredictor({ columns }: RowFormat, network: StepNetwork): Predictor {
  const specs = columns.flatMap(({ input }) => input ?? []);
  const predicted = specs.filter(({ isOneShot }) => !isOneShot);
  return ({ scenes }) => {
    const { own, gaps, players } = scenes;
    const historyOf = (spec: InputSpec, scene: number): number[] => {
      const values = findSeries(own.columns, spec.name)!.values.subarray(
        scene * own.length,
        (scene + 1) * own.length,
      );
      let held = 0;
      const history = Array.from(values, (value) => {
        if (!Number.isNaN(value)) held = normalised(spec, value);
        return held;
      });
      // A scene holds only the newer half of the ticks. The network sees only means of the older half, so a reflection
      // of the newer half does in its place.
      return [...history, ...(Number.isNaN(values.at(-1)) ? history.map(() => held) : history.toReversed())];
    };
    const outputs = players.map((_, scene) =>
      network(specs.flatMap((spec) => inputFeatures(spec, historyOf(spec, scene)))),
    );
    const series = predicted.map(({ name, isDigital, min, max }, column) => {
      const known = findSeries(own.columns, name)!.values;
      const values = Float64Array.from(gaps, (gap, at) => {
        const scene = Math.floor(at / gapCount(scenes));
        const change = outputs[scene]![(Math.min(gap, PREDICTED_TICKS) - 1) * predicted.length + column] ?? 0;
        const value = known[scene * own.length]! + change * (isDigital ? 1 : (max - min) / 2);
        const step = QUANTUM * (max - min);
        return Math.round(value / step) * step;
      });
      return { name, values, categories: [] };
    });
    return mergeAnswers(scenes, [{ columns: series }]);
  };
}
