import { AI_NAMES, type AiName, type ColumnSpec } from '../../game/columns.js';
import type { ClassicMethod } from '../../twin/classic/dead-reckoning.js';
import type { AimFigures, SwapColumns, SwapFigures } from '../result.js';
import { type ColumnComparison, ColumnErrorAccumulator } from './column-errors.js';
import { PositionErrorAccumulator } from './position-errors.js';
import type { GapSample, SamplePrediction } from './prediction-runner.js';

/** One twin's errors in every column, on the sampled rows. */
export class TwinErrorAccumulator {
  private readonly gaps: PositionErrorAccumulator[];
  private readonly aims: ColumnErrorAccumulator[];

  constructor(
    columns: ColumnSpec[],
    private readonly aheads: number[],
    axes: number[],
    classics: ClassicMethod[],
    /** The play that each sampled row stands for. */
    private readonly secondsEach: number,
  ) {
    this.gaps = aheads.map((ahead) => new PositionErrorAccumulator(ahead, axes, classics));
    this.aims = AI_NAMES.map((aim) => new ColumnErrorAccumulator(aim, columns, aheads));
  }

  /** Returns whether the moment had a truth at any gap length. */
  add(unit: number, sample: GapSample, expected: SamplePrediction): boolean {
    const outcomes: ColumnComparison[] = [];
    for (const [at, ahead] of this.aheads.entries()) {
      const truth = sample.trueCells(ahead);
      if (!truth) continue;
      this.gaps[at]!.add(unit, sample, expected.path);
      outcomes.push({ ahead, last: sample.cells(), predicted: expected.cells(ahead), truth });
    }
    if (outcomes.length === 0) return false;
    for (const tally of this.aims) tally.add(unit, outcomes);
    return true;
  }

  figures(seed: number): Record<AiName, AimFigures> {
    return this.byAim((tally) => tally.figures(seed, this.secondsEach));
  }

  /** Against a swapped twin that was given the same moments, or that failed. */
  compare(other: TwinErrorAccumulator | undefined, seed: number): Pick<SwapFigures, 'gaps' | 'aims'> {
    return {
      gaps: this.gaps.flatMap((tally, at) => tally.compare(other?.gaps[at], seed) ?? []),
      aims: this.byAim((tally, at): SwapColumns =>
        other
          ? tally.compare(other.aims[at]!, seed)
          : { twin: tally.figures(seed, this.secondsEach).ratio, swapped: null, difference: null },
      ),
    };
  }

  private byAim<Figures>(
    of: (tally: ColumnErrorAccumulator, at: number) => Figures,
  ): Record<AiName, Figures> {
    return Object.fromEntries(AI_NAMES.map((aim, at) => [aim, of(this.aims[at]!, at)])) as Record<
      AiName,
      Figures
    >;
  }
}
