// Finds the constants that `PhysicalConstants` looks play up in.
import { countAtMost } from '../../../netcode/binary-search.js';
import { sortedQuantile } from '../../../netcode/quantile.js';
import { type Block, type EvidenceFilter, forEachStep } from '../evidence-filter.js';
import type { Quantity } from '../signals/kinematics.js';
import { isAnyAge, type KeyColumns } from '../signals/movement-tables.js';
import {
  type Constant,
  CONSTANT_TOLERANCE,
  ConstantReader,
  type ConstantTable,
  RATIO_RANGE,
} from '../signals/physical-constants.js';

/**
 * How many of the values under a key must meet a constant, and what share of them. They must also `lead` the others that
 * would be compared with it by a factor. For a ceiling those are all above it, so they do not cancel.
 */
const SUPPORT = { exact: { values: 4, share: 0.5, lead: 3 }, ceiling: { values: 20, share: 0.1, lead: 8 } };
/** A ceiling is looked for at these quantiles. */
const CEILING_QUANTILES = [0.7, 0.8, 0.9, 0.95];
/** One fold gives a key at most this many values. Each block gives it one, since a block's rows are alike. */
const MAX_VALUES = 400;
/** An acceleration is gravity if this share of its constant values have the same sign. */
const GRAVITY_SHARE = 0.8;

/** For each quantity, the values under each key. */
export type QuantitySamples = Map<number, number[]>[];

/** Each axis alone, each plane, and the whole space, as a speed and as an acceleration. */
function candidateQuantities(axisCount: number): Quantity[] {
  const all = [...Array(axisCount).keys()];
  const planes = all.flatMap((first) => all.slice(first + 1).map((second) => [first, second]));
  const spaces = [...all.map((axis) => [axis]), ...planes, ...(axisCount > 2 ? [all] : [])];
  return (['speed', 'acceleration'] as const).flatMap((kind) => spaces.map((axes) => ({ kind, axes })));
}

export class ConstantFinder {
  private readonly quantities: Quantity[];
  private readonly reader: ConstantReader;

  constructor(filter: EvidenceFilter, columns: KeyColumns) {
    this.quantities = candidateQuantities(filter.format.axes.length);
    this.reader = new ConstantReader(filter, columns);
  }

  sample(blocks: Block[]): QuantitySamples {
    const { reader, quantities } = this;
    const samples: QuantitySamples = quantities.map(() => new Map<number, number[]>());
    for (const block of blocks) {
      const inBlock: QuantitySamples = quantities.map(() => new Map<number, number[]>());
      forEachStep(block, (row, run) => {
        reader.moveTo(block.track, row, run);
        quantities.forEach((quantity, at) => {
          const value = reader.valueOf(quantity);
          if (Number.isNaN(value)) return;
          add(inBlock[at]!, reader.agedKey, value);
          add(inBlock[at]!, reader.anyAgeKey(quantity), value);
        });
      });
      inBlock.forEach((byKey, at) => {
        for (const [key, values] of byKey) add(samples[at]!, key, values[values.length >> 1]!);
      });
    }
    return samples;
  }

  /** A table for every candidate quantity, in a fixed order. Many of them are empty. */
  tablesOf(samples: QuantitySamples[]): ConstantTable[] {
    return this.quantities.map((quantity, at) => {
      const keys = new Set(samples.flatMap((each) => [...each[at]!.keys()]));
      const constants: ConstantTable['constants'] = [];
      const signs = { rising: 0, falling: 0 };
      for (const key of keys) {
        const values = samples.flatMap((each) => each[at]!.get(key) ?? []);
        const constant = constantAmong(values.map(Math.abs));
        if (!constant || !this.reader.isMeasurable(quantity, constant)) continue;
        constants.push([key, ...constant]);
        // Gravity lasts, where the push of a jump comes at one age of a state.
        for (const value of isAnyAge(key) ? values : [])
          if (meets(Math.abs(value), constant[0])) signs[value > 0 ? 'rising' : 'falling']++;
      }
      const isOneWay = Math.max(signs.rising, signs.falling) > GRAVITY_SHARE * (signs.rising + signs.falling);
      const isGravity = quantity.kind === 'acceleration' && quantity.axes.length === 1 && isOneWay;
      return { ...quantity, gravity: isGravity ? Math.sign(signs.rising - signs.falling) : 0, constants };
    });
  }
}

/**
 * Whether a table is worth a signal. Motion along gravity is independent of that across it, so a quantity that mixes the
 * two would only measure how often a player jumps.
 */
export function isUseful({ axes, constants }: ConstantTable, all: ConstantTable[]): boolean {
  const mixesGravity = axes.length > 1 && all.some((other) => other.gravity && axes.includes(other.axes[0]!));
  return constants.length > 0 && !mixesGravity;
}

function add(byKey: Map<number, number[]>, key: number, value: number): void {
  if (Number.isNaN(key)) return;
  const values = byKey.get(key);
  if (!values) byKey.set(key, [value]);
  else if (values.length < MAX_VALUES) values.push(value);
}

function meets(value: number, size: number): boolean {
  return value <= size * CONSTANT_TOLERANCE && size <= value * CONSTANT_TOLERANCE;
}

/** Finds a size that most values have and few come near, or else one that many have and few exceed. */
function constantAmong(sizes: number[]): Constant | undefined {
  if (sizes.length < SUPPORT.exact.values) return undefined;
  const sorted = Float64Array.from(sizes).sort();
  const countWithin = (low: number, high: number): number =>
    countAtMost(sorted, high) - countAtMost(sorted, low);
  const supportOf = (size: number): number =>
    countWithin(size / CONSTANT_TOLERANCE, size * CONSTANT_TOLERANCE);
  const isConstant = ([size, isCeiling]: Constant): boolean => {
    const { values, share, lead } = isCeiling ? SUPPORT.ceiling : SUPPORT.exact;
    const support = supportOf(size);
    const others = isCeiling
      ? countWithin(size * CONSTANT_TOLERANCE, Infinity)
      : countWithin(size * RATIO_RANGE.min, size * RATIO_RANGE.max) - support;
    return support >= Math.max(values, share * sizes.length, lead * others);
  };
  // A candidate moves to the middle of the values that meet it.
  const centred = (size: number): number =>
    Number(
      sorted[
        (countAtMost(sorted, size / CONSTANT_TOLERANCE) + countAtMost(sorted, size * CONSTANT_TOLERANCE)) >> 1
      ]!.toPrecision(5),
    );
  const candidates: Constant[] = [
    [centred(sortedQuantile(sorted, 0.5)!), false],
    ...CEILING_QUANTILES.map((share): Constant => [centred(sortedQuantile(sorted, share)!), true]),
  ];
  return candidates.find(isConstant);
}
