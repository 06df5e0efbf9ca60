import type { Layout, StateColumn } from '../game/layout.generated.js';
import type { Episode } from './episodes.js';

/** Predictions are whole multiples of this or of something coarser, so that they replay exactly. */
export const FINEST_STEP = 1 / 1024;
const MAX_CATEGORIES = 32;
const MAX_SAMPLES = 200_000;

/** What the training data says of one state column. It is stored with the model. */
export interface ColumnEncoding {
  mean: number;
  spread: number;
  min: number;
  max: number;
  /** The usual size of a change, when there is one. */
  change: number;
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

function mean(values: number[]): number {
  return values.reduce((sum, value) => sum + value, 0) / Math.max(1, values.length);
}

function encodeColumn(declared: StateColumn, pairs: [number, number][]): ColumnEncoding {
  const values = pairs.map(([, value]) => value).sort((a, b) => a - b);
  const changes = pairs
    .map(([from, to]) => Math.abs(difference(declared, from, to)))
    .filter((change) => change > 0);
  changes.sort((a, b) => a - b);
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
    // The upper quartile, which neither teleports nor rounding noise can sway.
    change: changes[Math.floor(changes.length * 0.75)] ?? 1,
    step: declared.kind === 'position' || changes.length === 0 ? FINEST_STEP : step,
    categories: commonest.map(([value]) => value),
  };
}

/** One encoding for each of the layout's state columns, in its order. */
export function measureEncoding(layout: Layout, episodes: Episode[]): ColumnEncoding[] {
  const stride = Math.ceil(episodes.reduce((sum, { ticks }) => sum + ticks, 1) / MAX_SAMPLES);
  return Object.values(layout.state).map((declared, at) => {
    const pairs: [number, number][] = [];
    for (const { state, ticks } of episodes) {
      for (let tick = 1; tick < ticks; tick += stride) pairs.push([state[at]![tick - 1]!, state[at]![tick]!]);
    }
    return encodeColumn(declared, pairs);
  });
}
