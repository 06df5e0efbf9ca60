import { type AiName, type Cell, type ColumnSpec, isDiscrete, predictionError } from '../../game/columns.js';
import { sum } from '../../statistics.js';
import type { AimFigures, ColumnErrors, SwapColumns } from '../result.js';
import { quotient, UnitSums } from '../statistics/bootstrap.js';
import { sampleSizeOf } from '../statistics/significance.js';

/** One sample at one gap length. Each list has a cell for every column. */
export interface ColumnComparison {
  ahead: number;
  last: Cell[];
  predicted: Cell[];
  truth: Cell[];
}

// Each column has these sums, side by side.
const SAMPLES = 0;
const TWIN_ERROR = 1;
const BASELINE_ERROR = 2;
const SAMPLES_WITH_ERROR = 3;
const SUMS_PER_COLUMN = 4;
/** A ratio from fewer errors is mostly chance, and is left out of a mean that has sounder ratios. */
const MIN_ERRORS = 20;

/** A category is text here, and every other cell is a number. */
function cellError(column: ColumnSpec, predicted: number | string, truth: number | string): number {
  if (typeof predicted === 'string' || typeof truth === 'string') return Number(predicted !== truth);
  return predictionError(column, predicted, truth);
}

function errorsOf(sums: Float64Array, column: number): ColumnErrors {
  const first = column * SUMS_PER_COLUMN;
  const samples = sums[first + SAMPLES]!;
  const twin = sums[first + TWIN_ERROR]!;
  const baseline = sums[first + BASELINE_ERROR]!;
  return {
    moments: samples,
    twin: quotient(twin, samples),
    baseline: quotient(baseline, samples),
    ratio: quotient(twin, baseline),
  };
}

/** Accumulates the errors of one AI AIM and of its baseline, in the columns that it predicts other than positions. */
export class ColumnErrorAccumulator {
  private readonly columns: ColumnSpec[];
  private readonly byUnit: UnitSums;
  private readonly byAhead: Map<number, Float64Array>;
  /** For each unit, the number of samples in which the twin or the baseline made an error. */
  private readonly informativeSamples = new UnitSums(1);

  constructor(
    private readonly aim: AiName,
    columns: ColumnSpec[],
    aheads: number[],
  ) {
    this.columns = columns.filter(({ owner, kind }) => owner === aim && kind !== 'position');
    const width = this.columns.length * SUMS_PER_COLUMN;
    this.byUnit = new UnitSums(width);
    this.byAhead = new Map(aheads.map((ahead) => [ahead, new Float64Array(width)]));
  }

  /** Adds one sample, with a comparison for each gap length at which the truth is known. */
  add(unit: number, comparisons: ColumnComparison[]): void {
    let hasError = false;
    for (const comparison of comparisons) if (this.addComparison(unit, comparison)) hasError = true;
    if (hasError) this.informativeSamples.of(unit)[0]!++;
  }

  /** Compares with a swapped twin's errors on the same samples. */
  compare(swapped: ColumnErrorAccumulator, seed: number): SwapColumns {
    const estimate = this.byUnit.pairedWith(swapped.byUnit).bootstrap(seed);
    const ownRatio = (sums: Float64Array): number | null => this.meanRatio(sums);
    const swappedRatio = (sums: Float64Array): number | null =>
      this.meanRatio(sums.subarray(sums.length / 2));
    const difference = estimate((sums) => {
      const own = ownRatio(sums);
      return own === null ? null : swappedRatio(sums)! - own;
    });
    return { twin: estimate(ownRatio), swapped: estimate(swappedRatio), difference };
  }

  figures(seed: number, secondsPerSample: number): AimFigures {
    const total = this.byUnit.total();
    const gaps = [...this.byAhead];
    return {
      baseline: this.aim === 'gse-ai' ? 'repeat-last' : 'no change',
      ratio: this.byUnit.bootstrap(seed)((sums) => this.meanRatio(sums)),
      evidence: sampleSizeOf(this.informativeSamples.perUnit(0), secondsPerSample),
      gaps: gaps.map(([ahead, sums]) => ({ ahead, ratio: this.meanRatio(sums) })),
      columns: this.columns.map((column, at) => ({
        name: column.name,
        kind: column.kind,
        measure: isDiscrete(column) ? 'share wrong' : 'mean absolute error',
        ...errorsOf(total, at),
        gaps: gaps.map(([ahead, sums]) => ({ ahead, ...errorsOf(sums, at) })),
      })),
    };
  }

  /** Returns whether the twin or the baseline made an error in any column. */
  private addComparison(unit: number, { ahead, last, predicted, truth }: ColumnComparison): boolean {
    let hasAnyError = false;
    const targets = [this.byUnit.of(unit), this.byAhead.get(ahead)!];
    for (const [at, column] of this.columns.entries()) {
      const lastValue = last[column.at];
      const trueValue = truth[column.at];
      if (lastValue === undefined || trueValue === undefined) continue;
      // A server does not repeat a one-shot action either, so the twin gets no credit for leaving it out.
      const baseline = column.input?.isOneShot ? column.input.neutral : lastValue;
      const twinError = cellError(column, predicted[column.at] ?? baseline, trueValue);
      const baselineError = cellError(column, baseline, trueValue);
      const hasError = twinError > 0 || baselineError > 0;
      hasAnyError ||= hasError;
      const first = at * SUMS_PER_COLUMN;
      for (const sums of targets) {
        sums[first + SAMPLES]!++;
        sums[first + TWIN_ERROR]! += twinError;
        sums[first + BASELINE_ERROR]! += baselineError;
        if (hasError) sums[first + SAMPLES_WITH_ERROR]!++;
      }
    }
    return hasAnyError;
  }

  /** Columns have different units, so their ratios are averaged and not their errors. */
  private meanRatio(sums: Float64Array): number | null {
    const withRatio = [...this.columns.keys()].filter((column) => errorsOf(sums, column).ratio !== null);
    const sound = withRatio.filter(
      (column) => sums[column * SUMS_PER_COLUMN + SAMPLES_WITH_ERROR]! >= MIN_ERRORS,
    );
    const ratios = (sound.length > 0 ? sound : withRatio).map((column) => errorsOf(sums, column).ratio!);
    return quotient(sum(ratios), ratios.length);
  }
}
