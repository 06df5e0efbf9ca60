import { AI_NAMES, type AiName, type ColumnSpec } from '../../game/columns.js';
import type { ClassicMethod } from '../../twin/classic/dead-reckoning.js';
import type { AimFigures, SwapColumns, SwapFigures } from '../result.js';
import { type ColumnComparison, ColumnErrorAccumulator } from './column-errors.js';
import type { GapSample } from './gap-sample.js';
import { PositionErrorAccumulator } from './position-errors.js';
import type { SamplePrediction } from './prediction-runner.js';

/** Accumulates one twin's errors in every column, on the even sample of rows. */
export class TwinErrorAccumulator {
  private readonly byGap: PositionErrorAccumulator[];
  private readonly byAim: ColumnErrorAccumulator[];

  constructor(
    columns: ColumnSpec[],
    private readonly aheads: number[],
    axes: number[],
    classics: ClassicMethod[],
    /** How much play each sampled row stands for. */
    private readonly secondsPerSample: number,
  ) {
    this.byGap = aheads.map((ahead) => new PositionErrorAccumulator(ahead, axes, classics));
    this.byAim = AI_NAMES.map((aim) => new ColumnErrorAccumulator(aim, columns, aheads));
  }

  /** Returns whether the truth was known at any gap length. */
  add(unit: number, sample: GapSample, prediction: SamplePrediction): boolean {
    const comparisons: ColumnComparison[] = [];
    for (const [at, ahead] of this.aheads.entries()) {
      const truth = sample.trueCells(ahead);
      if (!truth) continue;
      this.byGap[at]!.add(unit, sample, prediction.path);
      comparisons.push({ ahead, last: sample.lastCells(), predicted: prediction.cells(ahead), truth });
    }
    if (comparisons.length === 0) return false;
    for (const errors of this.byAim) errors.add(unit, comparisons);
    return true;
  }

  figures(seed: number): Record<AiName, AimFigures> {
    return this.mapAims((errors) => errors.figures(seed, this.secondsPerSample));
  }

  /** Compares with a swapped twin's errors on the same samples. `swapped` is undefined if that twin failed. */
  compare(swapped: TwinErrorAccumulator | undefined, seed: number): Pick<SwapFigures, 'gaps' | 'aims'> {
    return {
      gaps: this.byGap.flatMap((errors, at) => errors.compare(swapped?.byGap[at], seed) ?? []),
      aims: this.mapAims((errors, at): SwapColumns => {
        if (swapped) return errors.compare(swapped.byAim[at]!, seed);
        return { twin: errors.figures(seed, this.secondsPerSample).ratio, swapped: null, difference: null };
      }),
    };
  }

  private mapAims<Figures>(
    figuresOf: (errors: ColumnErrorAccumulator, at: number) => Figures,
  ): Record<AiName, Figures> {
    const entries = AI_NAMES.map((aim, at) => [aim, figuresOf(this.byAim[at]!, at)]);
    return Object.fromEntries(entries) as Record<AiName, Figures>;
  }
}
