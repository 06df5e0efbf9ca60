import { columnSpecs } from '../forecast/columns.js';
import type { Layout } from '../game/layout.generated.js';
import { layoutDifference } from '../game/layout.js';

function byName<T>(columns: Record<string, T>): Record<string, T> {
  return Object.fromEntries(Object.entries(columns).sort(([a], [b]) => (a < b ? -1 : 1)));
}

/** The first way in which the rows of two layouts differ, if there is one. The order of columns is none. */
export function columnDifference(a: Layout, b: Layout): string | undefined {
  const [first, second] = [a, b].map((each) => ({
    ...each,
    inputs: byName(each.inputs),
    state: byName(each.state),
  })) as [Layout, Layout];
  const difference = layoutDifference(first, second);
  if (difference) return difference;
  const others = columnSpecs(second);
  const angle = columnSpecs(first).find(
    ({ kind, period, at }) => kind === 'angle' && period !== others[at]!.period,
  );
  return angle && `${angle.name} has a period of ${angle.period} against ${others[angle.at]!.period}`;
}
