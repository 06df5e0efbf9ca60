import { quantile } from '../../../netcode/quantile.js';
import { createRandom } from '../../../netcode/random.js';
import type { Estimate } from '../result.js';

export const RESAMPLES = 2000;
/** Past this, units share a group. Groups are as independent as units, and time and memory stay bounded. */
const MAX_GROUPS = 1000;

/** A figure from sums, or null where it has no meaning. */
export type Statistic = (sums: Float64Array) => number | null;

export function quotient(above: number, below: number): number | null {
  return below > 0 ? above / below : null;
}

function total(width: number, groups: Float64Array[]): Float64Array {
  const sums = new Float64Array(width);
  for (const group of groups) for (let at = 0; at < width; at++) sums[at]! += group[at]!;
  return sums;
}

/** Sums that are kept apart for each unit, since one player's moments are not independent of one another. */
export class UnitSums {
  private readonly groups = new Map<number, Float64Array>();

  constructor(
    private readonly width: number,
    private readonly maxGroups = MAX_GROUPS,
  ) {}

  /** The unit's sums, to add to. */
  of(unit: number): Float64Array {
    const group = unit % this.maxGroups;
    if (!this.groups.has(group)) this.groups.set(group, new Float64Array(this.width));
    return this.groups.get(group)!;
  }

  /** Each unit's sums, followed by the other's for the same unit. Both are then drawn together. */
  beside(other: UnitSums): UnitSums {
    const both = new UnitSums(this.width + other.width, this.maxGroups);
    for (const [unit, sums] of this.groups) both.of(unit).set([...sums, ...other.of(unit)]);
    return both;
  }

  /** One of the sums, for each unit. */
  each(at: number): number[] {
    return Array.from(this.groups.values(), (sums) => sums[at]!);
  }

  total(): Float64Array {
    return total(this.width, [...this.groups.values()]);
  }

  /**
   * Draws the units again with replacement, and gives what estimates a statistic with its 95% percentile interval.
   * Every statistic sees the same draws, so a ratio's interval is paired.
   */
  bootstrap(seed: number): (statistic: Statistic) => Estimate | null {
    const groups = [...this.groups.values()].filter((sums) => sums.some((sum) => sum !== 0));
    const random = createRandom(seed);
    const draw = (): Float64Array => groups[Math.floor(random() * groups.length)]!;
    const length = groups.length > 1 ? RESAMPLES : 0;
    const resamples = Array.from({ length }, () => total(this.width, groups.map(draw)));
    const all = this.total();
    return (statistic) => {
      const value = statistic(all);
      if (value === null) return null;
      const values = resamples.flatMap((sums) => statistic(sums) ?? []);
      if (values.length === 0) return { value, interval: null };
      return { value, interval: [quantile(values, 0.025, 'lower')!, quantile(values, 0.975, 'lower')!] };
    };
  }
}
