// Finds the constants that `PhysicalConstants` looks play up in.
import { quantile } from '../../../netcode/quantile.js';
import { type Block, type EvidenceFilter, forEachStep } from '../evidence-filter.js';
import type { Quantity } from '../signals/kinematics.js';
import type { KeyColumns } from '../signals/movement-tables.js';
import { CONSTANT_TOLERANCE, ConstantReader, type ConstantTable } from '../signals/physical-constants.js';

/** A size is a constant if this share of the values under its key meet it, and there are this many. */
const CONSTANT = { minShare: 0.75, minValues: 5 };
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
        const size = constantAmong(values);
        if (!this.reader.isMeasurable(quantity, size)) continue;
        constants.push([key, Number(size.toPrecision(5))]);
        for (const value of values) signs[value > 0 ? 'rising' : 'falling']++;
      }
      const isOneWay = Math.max(signs.rising, signs.falling) > GRAVITY_SHARE * (signs.rising + signs.falling);
      const isGravity = quantity.kind === 'acceleration' && quantity.axes.length === 1 && isOneWay;
      return { ...quantity, isGravity, constants };
    });
  }
}

function add(byKey: Map<number, number[]>, key: number, value: number): void {
  if (Number.isNaN(key)) return;
  const values = byKey.get(key);
  if (!values) byKey.set(key, [value]);
  else if (values.length < MAX_VALUES) values.push(value);
}

/** The size that nearly all of the values have, or NaN if there is none. */
function constantAmong(values: number[]): number {
  if (values.length < CONSTANT.minValues) return NaN;
  const sizes = values.map(Math.abs);
  const median = quantile(sizes, 0.5)!;
  const meeting = sizes.filter((size) => Math.max(size / median, median / size) <= CONSTANT_TOLERANCE);
  return meeting.length >= CONSTANT.minShare * sizes.length ? median : NaN;
}
