import type { Layout, StateColumn } from '../game/layout.generated.js';
import type { Episode } from './episodes.js';
import { mean } from './statistics.js';

/** Predictions are whole multiples of this or of something coarser, so that they replay exactly. */
export const FINEST_STEP = 1 / 1024;
const MAX_CATEGORIES = 32;
const MAX_SAMPLES = 50_000;

/** What the training data says of one state column. It is stored with the model. */
export interface ColumnEncoding {
  mean: number;
  spread: number;
  min: number;
  max: number;
  /** The usual size of a change, when there is one. */
  change: number;
  /** The usual size of the classic method's miss, when there is one. */
  miss: number;
  /** Every change seen was a whole multiple of this. */
  step: number;
  /** A category's commonest values. */
  categories: number[];
}

/** The change from one value to the next. An angle goes the short way round. */
export function difference({ kind, period = 2 * Math.PI }: StateColumn, from: number, to: number): number {
  const change = to - from;
  return kind === 'angle' ? change - period * Math.round(change / period) : change;
}

/** The upper quartile of the sizes that are not zero, which neither teleports nor rounding noise can sway. */
function usualSize(values: number[]): number {
  const sizes = Float64Array.from(values, Math.abs).filter((size) => size > 0);
  return sizes.sort()[Math.floor(sizes.length * 0.75)] ?? 1;
}

/** `runs` are the column's values at three ticks in a row. */
function encodeColumn(declared: StateColumn, runs: [number, number, number][]): ColumnEncoding {
  const values = runs.map(([, , value]) => value).sort((a, b) => a - b);
  const changes = runs.map(([, from, to]) => difference(declared, from, to));
  const isPosition = declared.kind === 'position';
  const centre = mean(values);
  let step = 1;
  while (step > FINEST_STEP && changes.some((change) => change % step !== 0)) step /= 2;
  const counts = new Map<number, number>();
  if (declared.kind === 'category')
    for (const value of values) counts.set(value, (counts.get(value) ?? 0) + 1);
  const commonest = [...counts].sort((a, b) => b[1] - a[1]).slice(0, MAX_CATEGORIES);
  return {
    mean: centre,
    spread: Math.sqrt(mean(values.map((value) => (value - centre) ** 2))) || 1,
    min: values[0] ?? 0,
    max: values.at(-1) ?? 0,
    change: usualSize(changes),
    miss: usualSize(isPosition ? runs.map(([first, from, to]) => to - from - (from - first)) : changes),
    step: isPosition || changes.every((change) => change === 0) ? FINEST_STEP : step,
    categories: commonest.map(([value]) => value),
  };
}

/** One encoding for each of the layout's state columns, in its order. */
export function measureEncoding(layout: Layout, episodes: Episode[]): ColumnEncoding[] {
  const stride = Math.ceil(episodes.reduce((sum, { ticks }) => sum + ticks, 1) / MAX_SAMPLES);
  return Object.values(layout.state).map((declared, at) => {
    const runs: [number, number, number][] = [];
    for (const { state, ticks } of episodes) {
      const values = state[at]!;
      for (let tick = 2; tick < ticks; tick += stride)
        runs.push([values[tick - 2]!, values[tick - 1]!, values[tick]!]);
    }
    return encodeColumn(declared, runs);
  });
}
