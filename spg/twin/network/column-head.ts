import type { ColumnSpec } from '../../game/columns.js';
import { legalInput } from '../../game/layout.js';
import { horizonIndex } from '../timing.js';

/** What training measured of a column that is predicted, and is no position. */
export interface ColumnScale {
  /** The usual size of a change, when there is one, at each of the timing's gap lengths. */
  changes: number[];
  min: number;
  max: number;
  isWhole: boolean;
}

/** A column's place among a network's outputs. */
export interface ColumnTarget extends ColumnScale {
  spec: ColumnSpec;
  offset: number;
  width: number;
}

const NEGLIGIBLE_NATS = 12;
/** A respawn is then no worse than any other clear surprise. */
const MAX_SURPRISE_NATS = 6;

export function outputCountFor({ kind, at }: ColumnSpec, vocabularies: string[][]): number {
  return kind === 'category' ? 1 + vocabularies[at]!.length : kind === 'digital' ? 2 : 3;
}

/**
 * What the outputs of a network for columns mean. Each column starts with two logits, for staying as it is and for
 * changing. A category has one for each value that it may change to, and a number has the size of its change last.
 * Outputs of zero are no change.
 */
export class ColumnHead {
  readonly targets: ColumnTarget[];
  readonly outputCount: number;

  constructor(
    columns: (ColumnScale & { spec: ColumnSpec })[],
    vocabularies: string[][],
    private readonly horizons: number[],
  ) {
    let count = 0;
    this.targets = columns.map((column) => {
      const width = outputCountFor(column.spec, vocabularies);
      return { ...column, offset: (count += width) - width, width };
    });
    this.outputCount = count;
  }

  /** What an output of 1 adds to a number. */
  unit({ changes }: ColumnTarget, ahead: number): number {
    const { horizons } = this;
    const knot = horizonIndex(horizons, ahead);
    const from = horizons[knot - 1] ?? 0;
    const below = changes[knot - 1] ?? 0;
    return below + (changes[knot]! - below) * Math.min(1, (ahead - from) / (horizons[knot]! - from));
  }

  /**
   * In nats: how much less likely the truth was than the network expected it to be. Of a number, it weighs only whether
   * that changed. NaN for a category that the network does not know.
   */
  surprise(
    { spec, width, offset }: ColumnTarget,
    present: number,
    truth: number,
    outputs: Float32Array,
    start: number,
  ): number {
    const isCategory = spec.kind === 'category';
    const count = isCategory ? width : 2;
    if (Number.isNaN(present + truth) || (isCategory && Math.max(present, truth) >= count - 1)) return NaN;
    const at = start + offset;
    let most = -Infinity;
    for (let each = at; each < at + count; each++) most = Math.max(most, outputs[each]!);
    let [total, first] = [0, 0];
    for (let each = at; each < at + count; each++) {
      const below = most - outputs[each]!;
      if (below > NEGLIGIBLE_NATS) continue;
      const weight = Math.exp(-below);
      total += weight;
      first += weight * below;
    }
    const happened = truth === present ? 0 : isCategory ? 1 + truth : 1;
    const surprise = most - outputs[at + happened]! + Math.log(total);
    const expected = first / total + Math.log(total);
    return Math.min(MAX_SURPRISE_NATS, surprise) - expected;
  }

  /** The column's value so many ticks on, with a category as its place in the vocabulary. `start` is where the gap's outputs begin. */
  value(target: ColumnTarget, present: number, ahead: number, outputs: Float32Array, start: number): number {
    const { spec, width, min, max, isWhole } = target;
    const at = start + target.offset;
    if (Number.isNaN(present) || ahead === 0) return present;
    if (spec.kind === 'category') {
      let best = 0;
      for (let each = 1; each < width; each++) if (outputs[at + each]! > outputs[at + best]!) best = each;
      return best === 0 ? present : best - 1;
    }
    if (!(outputs[at + 1]! > outputs[at]!)) return present;
    if (spec.kind === 'digital') return present === 0 ? 1 : 0;
    const exact = present + outputs[at + 2]! * this.unit(target, ahead);
    const value = isWhole && Number.isInteger(present) ? Math.round(exact) : exact;
    if (spec.input) return legalInput(spec.input, value);
    if (spec.kind !== 'angle') return value;
    // An angle is written as the game writes it: from zero, about zero, or never wrapped.
    const lowest = min >= 0 ? 0 : -spec.period / 2;
    const isWrapped = min >= lowest - spec.period / 1000 && max <= lowest + spec.period * 1.001;
    return isWrapped ? value - spec.period * Math.floor((value - lowest) / spec.period) : value;
  }
}
