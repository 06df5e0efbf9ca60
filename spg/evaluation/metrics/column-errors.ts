import { type AiName, type Cell, change, type ColumnSpec, isDiscrete } from '../../game/columns.js';
import type { AimFigures, ColumnErrors, SwapColumns } from '../result.js';
import { quotient, UnitSums } from '../statistics/bootstrap.js';
import { sampleSizeOf } from '../statistics/significance.js';

/** One sampled row at one gap length. Each list has a cell for every column. */
export interface ColumnComparison {
  ahead: number;
  last: Cell[];
  predicted: Cell[];
  truth: Cell[];
}

/** For each column: the moments, the twin's error, the baseline's, and the moments at which either erred. */
const SUMS = 4;
/** A ratio from fewer errors is chance, and is left out of a mean that has sounder ones. */
const FEWEST_ERRORS = 20;

function errorOf(column: ColumnSpec, guess: number | string, truth: number | string): number {
  if (isDiscrete(column)) return guess === truth ? 0 : 1;
  return Math.abs(change(column, truth as number, guess as number));
}

function errorsAt(sums: Float64Array, place: number): ColumnErrors {
  const [moments = 0, twin = 0, baseline = 0] = sums.subarray(place * SUMS);
  return {
    moments,
    twin: quotient(twin, moments),
    baseline: quotient(baseline, moments),
    ratio: quotient(twin, baseline),
  };
}

/** The errors of one AI AIM and of its baseline, in the columns that it predicts and that are no positions. */
export class ColumnErrorAccumulator {
  private readonly columns: ColumnSpec[];
  private readonly byUnit: UnitSums;
  /** For each unit, the sampled rows after which the twin or a baseline erred. */
  private readonly eventful = new UnitSums(1);
  private readonly byAhead: Map<number, Float64Array>;

  constructor(
    private readonly aim: AiName,
    columns: ColumnSpec[],
    aheads: number[],
  ) {
    this.columns = columns.filter(({ owner, kind }) => owner === aim && kind !== 'position');
    const width = this.columns.length * SUMS;
    this.byUnit = new UnitSums(width);
    this.byAhead = new Map(aheads.map((ahead) => [ahead, new Float64Array(width)]));
  }

  /** The outcomes of one row, at each gap length that has a truth. */
  add(unit: number, outcomes: ColumnComparison[]): void {
    const erred = outcomes.map((outcome) => this.addOutcome(unit, outcome));
    if (erred.includes(true)) this.eventful.of(unit)[0]!++;
  }

  /** Returns whether the twin or a baseline erred. */
  private addOutcome(unit: number, { ahead, last, predicted, truth }: ColumnComparison): boolean {
    let hasErred = false;
    const targets = [this.byUnit.of(unit), this.byAhead.get(ahead)!];
    this.columns.forEach((column, place) => {
      const [heard, real] = [last[column.at], truth[column.at]];
      if (heard === undefined || real === undefined) return;
      // A server repeats no one-shot action either, so the twin gets no credit for leaving it out.
      const baseline = column.input?.isOneShot ? column.input.neutral : heard;
      const twinError = errorOf(column, predicted[column.at] ?? baseline, real);
      const baselineError = errorOf(column, baseline, real);
      const errs = twinError > 0 || baselineError > 0;
      hasErred ||= errs;
      for (const sums of targets) {
        sums[place * SUMS]!++;
        sums[place * SUMS + 1]! += twinError;
        sums[place * SUMS + 2]! += baselineError;
        if (errs) sums[place * SUMS + 3]!++;
      }
    });
    return hasErred;
  }

  /** Columns have different units, so it is their ratios that are averaged. */
  private meanRatio(sums: Float64Array): number | null {
    const places = [...this.columns.keys()].filter((place) => errorsAt(sums, place).ratio !== null);
    const sound = places.filter((place) => sums[place * SUMS + 3]! >= FEWEST_ERRORS);
    const ratios = (sound.length > 0 ? sound : places).map((place) => errorsAt(sums, place).ratio!);
    return quotient(
      ratios.reduce((sum, ratio) => sum + ratio, 0),
      ratios.length,
    );
  }

  /** Against the tally of another twin, which was given the same moments. */
  compare(other: ColumnErrorAccumulator, seed: number): SwapColumns {
    const estimate = this.byUnit.beside(other.byUnit).bootstrap(seed);
    const own = (sums: Float64Array): number | null => this.meanRatio(sums);
    const swapped = (sums: Float64Array): number | null => this.meanRatio(sums.subarray(sums.length / 2));
    const difference = estimate((sums) => (own(sums) === null ? null : swapped(sums)! - own(sums)!));
    return { twin: estimate(own), swapped: estimate(swapped), difference };
  }

  /** A sampled row stands for `secondsEach` of play. */
  figures(seed: number, secondsEach: number): AimFigures {
    const [total, gaps] = [this.byUnit.total(), [...this.byAhead]];
    return {
      baseline: this.aim === 'gse-ai' ? 'repeat-last' : 'no change',
      ratio: this.byUnit.bootstrap(seed)((sums) => this.meanRatio(sums)),
      evidence: sampleSizeOf(this.eventful.each(0), secondsEach),
      gaps: gaps.map(([ahead, sums]) => ({ ahead, ratio: this.meanRatio(sums) })),
      columns: this.columns.map((column, place) => ({
        name: column.name,
        kind: column.kind,
        measure: isDiscrete(column) ? 'share wrong' : 'mean absolute error',
        ...errorsAt(total, place),
        gaps: gaps.map(([ahead, sums]) => ({ ahead, ...errorsAt(sums, place) })),
      })),
    };
  }
}
