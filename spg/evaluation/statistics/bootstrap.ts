import { quantile } from '../../../netcode/quantile.js';
import { createRandom, type Random } from '../../../netcode/random.js';
import type { Estimate, Interval } from '../result.js';

export const RESAMPLES = 2000;
/** The normal distribution's 97.5th percentile, which gives a two-sided 95% interval. */
export const Z_95 = 1.96;
/** Beyond this many, units share groups. Groups are as independent as units, and bound the time and the memory. */
const MAX_GROUPS = 1000;

/** Computes a figure from sums, or returns null where the figure has no meaning. */
export type Statistic = (sums: Float64Array) => number | null;

/** Divides, or returns null if the denominator is zero. */
export function quotient(numerator: number, denominator: number): number | null {
  return denominator > 0 ? numerator / denominator : null;
}

/** The 95% percentile interval of a statistic's resampled values, or null if there are none. */
export function percentileInterval(values: number[]): Interval | null {
  if (values.length === 0) return null;
  return [quantile(values, 0.025, 'lower')!, quantile(values, 0.975, 'lower')!];
}

/** Draws `count` items from as many with replacement, and returns how often each was drawn. */
export function drawCounts(count: number, random: Random): Uint32Array {
  const draws = new Uint32Array(count);
  for (let draw = 0; draw < count; draw++) draws[Math.floor(random() * count)]!++;
  return draws;
}

function addUp(width: number, groups: Float64Array[]): Float64Array {
  const sums = new Float64Array(width);
  for (const group of groups) for (let at = 0; at < width; at++) sums[at]! += group[at]!;
  return sums;
}

/**
 * Holds `width` running sums for each unit, for a cluster bootstrap. One player's samples are not independent of one
 * another, so it is whole units that are resampled.
 */
export class UnitSums {
  private readonly groups = new Map<number, Float64Array>();

  constructor(
    private readonly width: number,
    private readonly maxGroups = MAX_GROUPS,
  ) {}

  /** Returns the unit's sums, for the caller to add to. */
  of(unit: number): Float64Array {
    const group = unit % this.maxGroups;
    if (!this.groups.has(group)) this.groups.set(group, new Float64Array(this.width));
    return this.groups.get(group)!;
  }

  /** Appends the other's sums to each unit's own, so that a bootstrap draws both together. */
  pairedWith(other: UnitSums): UnitSums {
    const paired = new UnitSums(this.width + other.width, this.maxGroups);
    for (const [unit, sums] of this.groups) paired.of(unit).set([...sums, ...other.of(unit)]);
    return paired;
  }

  /** The sum at one index, for each unit. */
  perUnit(index: number): number[] {
    return Array.from(this.groups.values(), (sums) => sums[index]!);
  }

  total(): Float64Array {
    return addUp(this.width, [...this.groups.values()]);
  }

  /**
   * Resamples the units with replacement, and returns a function that estimates a statistic with its 95% percentile
   * interval. Every statistic sees the same resamples, so the interval of a ratio is paired.
   */
  bootstrap(seed: number): (statistic: Statistic) => Estimate | null {
    const groups = [...this.groups.values()].filter((sums) => sums.some((sum) => sum !== 0));
    const random = createRandom(seed);
    const drawGroup = (): Float64Array => groups[Math.floor(random() * groups.length)]!;
    const resampleCount = groups.length > 1 ? RESAMPLES : 0;
    const resamples = Array.from({ length: resampleCount }, () => addUp(this.width, groups.map(drawGroup)));
    const total = this.total();
    return (statistic) => {
      const value = statistic(total);
      if (value === null) return null;
      return { value, interval: percentileInterval(resamples.flatMap((sums) => statistic(sums) ?? [])) };
    };
  }
}
