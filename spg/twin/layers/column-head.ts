import type { ColumnSpec } from '../../game/columns.js';
import { legalInput } from '../../game/layout.js';
import { horizonIndex } from '../timing.js';

/** What training measured of a predicted column that is not a position. */
export interface ColumnScale {
  /** At each horizon, the mean size of a change, among the samples that have one. */
  changes: number[];
  min: number;
  max: number;
  /** Whether all its values were integers. */
  isWhole: boolean;
}

/** A column, and the `width` outputs from `offset` on that predict it. */
export interface ColumnTarget extends ColumnScale {
  spec: ColumnSpec;
  offset: number;
  width: number;
}

/**
 * The order of a column's outputs. `stay` and `change` are logits. A category has one `change` logit for each value of
 * its vocabulary, and only a numeric column has the `size` of its change.
 */
export const OUTPUT = { stay: 0, change: 1, size: 2 } as const;

/** A logit this far below the largest adds nothing that matters to the softmax. */
const NEGLIGIBLE_NATS = 12;
/** With this cap, a respawn counts no more than any other clear surprise. */
const MAX_SURPRISE_NATS = 6;

/** How many of a column's outputs are logits. */
export function logitCount({ spec, width }: ColumnTarget): number {
  return spec.kind === 'category' ? width : OUTPUT.change + 1;
}

export function outputCountFor({ kind, at }: ColumnSpec, vocabularies: string[][]): number {
  if (kind === 'category') return OUTPUT.change + vocabularies[at]!.length;
  return (kind === 'digital' ? OUTPUT.change : OUTPUT.size) + 1;
}

/** The index of the logit that stands for what really happened to a column. */
export function trueClass({ kind }: ColumnSpec, current: number, truth: number): number {
  if (truth === current) return OUTPUT.stay;
  return kind === 'category' ? OUTPUT.change + truth : OUTPUT.change;
}

export function maxLogit(outputs: Float32Array, start: number, count: number): number {
  let max = -Infinity;
  for (let at = start; at < start + count; at++) max = Math.max(max, outputs[at]!);
  return max;
}

/** Where the game's turn of an angle starts: at zero, or half a turn below it. Undefined if the game never wraps it. */
export function turnStart({ spec: { period }, min, max }: ColumnTarget): number | undefined {
  const lowest = min >= 0 ? 0 : -period / 2;
  return min >= lowest - period / 1000 && max <= lowest + period * 1.001 ? lowest : undefined;
}

/** Writes an angle as the game writes it. */
function wrapAngle(target: ColumnTarget, angle: number): number {
  const { period } = target.spec;
  const start = turnStart(target);
  return start === undefined ? angle : angle - period * Math.floor((angle - start) / period);
}

/**
 * Decodes the outputs of a column network. Outputs of zero mean no change. A category is always given as its index in
 * the vocabulary, and `start` is the index of the first output of one gap.
 */
export class ColumnHead {
  readonly targets: ColumnTarget[] = [];
  readonly outputCount: number;

  constructor(
    columns: (ColumnScale & { spec: ColumnSpec })[],
    vocabularies: string[][],
    private readonly horizons: number[],
  ) {
    let offset = 0;
    for (const column of columns) {
      const width = outputCountFor(column.spec, vocabularies);
      this.targets.push({ ...column, offset, width });
      offset += width;
    }
    this.outputCount = offset;
  }

  /** What a `size` output of 1 adds to a numeric column over a gap. */
  sizeUnit({ changes }: ColumnTarget, gap: number): number {
    const { horizons } = this;
    const horizon = horizonIndex(horizons, gap);
    const from = horizons[horizon - 1] ?? 0;
    const share = Math.min(1, (gap - from) / (horizons[horizon]! - from));
    const before = changes[horizon - 1] ?? 0;
    return before + (changes[horizon]! - before) * share;
  }

  /**
   * The surprisal of what happened minus the entropy of the prediction, in nats. For a numeric column, only whether it
   * changed counts. NaN for a category that the network does not know.
   */
  surprise(
    target: ColumnTarget,
    current: number,
    truth: number,
    outputs: Float32Array,
    start: number,
  ): number {
    const count = logitCount(target);
    const isUnseen = target.spec.kind === 'category' && OUTPUT.change + Math.max(current, truth) >= count;
    if (Number.isNaN(current + truth) || isUnseen) return NaN;
    const first = start + target.offset;
    const max = maxLogit(outputs, first, count);
    let totalWeight = 0;
    let weightedNats = 0;
    for (let at = first; at < first + count; at++) {
      const natsBelowMax = max - outputs[at]!;
      if (natsBelowMax > NEGLIGIBLE_NATS) continue;
      const weight = Math.exp(-natsBelowMax);
      totalWeight += weight;
      weightedNats += weight * natsBelowMax;
    }
    const surprisal = max - outputs[first + trueClass(target.spec, current, truth)]! + Math.log(totalWeight);
    const entropy = weightedNats / totalWeight + Math.log(totalWeight);
    return Math.min(MAX_SURPRISE_NATS, surprisal) - entropy;
  }

  /** The column's predicted value after a gap. */
  value(target: ColumnTarget, current: number, gap: number, outputs: Float32Array, start: number): number {
    if (Number.isNaN(current) || gap === 0) return current;
    const { spec } = target;
    const first = start + target.offset;
    const count = logitCount(target);
    let best: number = OUTPUT.stay;
    for (let at = OUTPUT.change; at < count; at++)
      if (outputs[first + at]! > outputs[first + best]!) best = at;
    if (best === OUTPUT.stay) return current;
    if (spec.kind === 'category') return best - OUTPUT.change;
    if (spec.kind === 'digital') return current === 0 ? 1 : 0;
    const exact = current + outputs[first + OUTPUT.size]! * this.sizeUnit(target, gap);
    const value = target.isWhole && Number.isInteger(current) ? Math.round(exact) : exact;
    if (spec.input) return legalInput(spec.input, value);
    return spec.kind === 'angle' ? wrapAngle(target, value) : value;
  }
}
