// Measures of how strongly two variables go together.
import { mean, sum } from '../../../statistics.js';

/** The share of the values' variance that lies between their groups, known as eta squared. */
export function varianceBetweenGroups<Group>(pairs: [Group, number][]): number {
  const groups = new Map<Group, number[]>();
  for (const [group, value] of pairs) {
    if (!groups.has(group)) groups.set(group, []);
    groups.get(group)!.push(value);
  }
  const centre = mean(pairs.map(([, value]) => value));
  const between = sum([...groups.values()].map((values) => values.length * (mean(values) - centre) ** 2));
  const total = sum(pairs.map(([, value]) => (value - centre) ** 2));
  return between / total;
}

/** Pearson's correlation, or 0 if either variable is constant. */
export function correlation(pairs: [number, number][]): number {
  const meanA = mean(pairs.map(([a]) => a));
  const meanB = mean(pairs.map(([, b]) => b));
  const moment = (of: (a: number, b: number) => number): number =>
    mean(pairs.map(([a, b]) => of(a - meanA, b - meanB)));
  return moment((a, b) => a * b) / Math.sqrt(moment((a) => a * a) * moment((_, b) => b * b)) || 0;
}
