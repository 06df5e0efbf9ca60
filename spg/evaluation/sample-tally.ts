import { AI_NAMES, type AiName, type ColumnSpec } from '../game/columns.js';
import type { ClassicMethod } from '../twin/classic/dead-reckoning.js';
import { AimTally, type Outcome } from './aim-tally.js';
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
    classics: ClassicMethod[],
    /** The play that each sampled row stands for. */
    private readonly secondsEach: number,
  ) {
    this.gaps = aheads.map((ahead) => new GapTally(ahead, axes, classics));
    this.aims = AI_NAMES.map((aim) => new AimTally(aim, columns, aheads));
  }

  /** Returns whether the moment had a truth at any gap length. */
  add(unit: number, moment: Moment, expected: Expectation): boolean {
    const outcomes: Outcome[] = [];
    for (const [at, ahead] of this.aheads.entries()) {
      const truth = moment.trueCells(ahead);
      if (!truth) continue;
      this.gaps[at]!.add(unit, moment, expected.path);
      outcomes.push({ ahead, last: moment.cells(), predicted: expected.cells(ahead), truth });
    }
    if (outcomes.length === 0) return false;
    for (const tally of this.aims) tally.add(unit, outcomes);
    return true;
  }

  figures(seed: number): Record<AiName, AimFigures> {
    return this.byAim((tally) => tally.figures(seed, this.secondsEach));
  }

  /** Against a swapped twin that was given the same moments, or that failed. */
  compare(other: SampleTally | undefined, seed: number): Pick<SwapFigures, 'gaps' | 'aims'> {
    return {
      gaps: this.gaps.flatMap((tally, at) => tally.compare(other?.gaps[at], seed) ?? []),
      aims: this.byAim((tally, at): SwapColumns =>
        other
          ? tally.compare(other.aims[at]!, seed)
          : { twin: tally.figures(seed, this.secondsEach).ratio, swapped: null, difference: null },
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
