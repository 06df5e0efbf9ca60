import { AI_NAMES, type AiName, type ColumnSpec } from '../twin/columns.js';
import { AimTally } from './aim-tally.js';
import type { AimFigures, SwapColumns, SwapFigures } from './evaluation.js';
import { GapTally } from './gap-tally.js';
import type { Expectation, Moment } from './moments.js';

/** One twin's errors in every column, on the sampled rows. */
export class SampleTally {
  private readonly gaps: GapTally[];
  private readonly aims: AimTally[];

  constructor(
    columns: ColumnSpec[],
    private readonly aheads: number[],
    axes: number[],
  ) {
    this.gaps = aheads.map((ahead) => new GapTally(ahead, axes));
    this.aims = AI_NAMES.map((aim) => new AimTally(aim, columns, aheads));
  }

  /** Returns whether the moment had a truth at any gap length. */
  add(unit: number, moment: Moment, expected: Expectation): boolean {
    let hasTruth = false;
    for (const [at, ahead] of this.aheads.entries()) {
      const truth = moment.trueCells(ahead);
      if (!truth) continue;
      hasTruth = true;
      this.gaps[at]!.add(unit, moment, expected.path);
      const outcome = { ahead, last: moment.cells(), predicted: expected.cells(ahead), truth };
      for (const tally of this.aims) tally.add(unit, outcome);
    }
    return hasTruth;
  }

  figures(seed: number): Record<AiName, AimFigures> {
    return this.byAim((tally) => tally.figures(seed));
  }

  /** Against a swapped twin that was given the same moments, or that failed. */
  compare(other: SampleTally | undefined, seed: number): Pick<SwapFigures, 'gaps' | 'aims'> {
    return {
      gaps: this.gaps.flatMap((tally, at) => tally.compare(other?.gaps[at], seed) ?? []),
      aims: this.byAim((tally, at): SwapColumns =>
        other
          ? tally.compare(other.aims[at]!, seed)
          : { twin: tally.figures(seed).ratio, swapped: null, difference: null },
      ),
    };
  }

  private byAim<Figures>(of: (tally: AimTally, at: number) => Figures): Record<AiName, Figures> {
    return Object.fromEntries(AI_NAMES.map((aim, at) => [aim, of(this.aims[at]!, at)])) as Record<
      AiName,
      Figures
    >;
  }
}
