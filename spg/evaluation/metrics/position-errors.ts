import { bestClassic, type ClassicMethod, type MotionMethod } from '../../twin/classic/dead-reckoning.js';
import type { RowFormat } from '../../twin/history/row-format.js';
import type { ByMethod, Estimate, GapFigures, Method, SwapGap } from '../result.js';
import { quotient, UnitSums } from '../statistics/bootstrap.js';
import { QuantileHistogram } from '../statistics/quantile-histogram.js';
import { findingOf, sampleSizeOf, secondsPerRow } from '../statistics/significance.js';
import type { GapSample, PredictedPath } from './prediction-runner.js';

/** Over `axes`, or over all of them. */
export function distance(a: number[], b: number[], axes?: number[]): number {
  let squares = 0;
  for (let at = 0; at < (axes ?? a).length; at++) {
    const axis = axes ? axes[at]! : at;
    const apart = a[axis]! - b[axis]!;
    squares += apart * apart;
  }
  return Math.sqrt(squares);
}

// A unit's sums: these, and from TWIN on each method's error.
const MOMENTS = 0;
const EVENTFUL = 1;
const WITH_RADIUS = 2;
const COVERED = 3;
const RADIUS = 4;
const TWIN = 5;
/** An error under this share of the distance moved is the rounding of floats, and no ratio is taken to it. */
const ROUNDING = 1e-6;

/** The position errors of the twin and the classic methods at one gap length. */
export class PositionErrorAccumulator {
  private readonly methods: Method[];
  private readonly sums: UnitSums;
  private readonly quantiles: QuantileHistogram[];
  private readonly radii = new QuantileHistogram();
  private readonly uses = new Map<MotionMethod, number>();
  private readonly errors: Float64Array;

  /** `axes` are the places, in a position, of those that count. */
  constructor(
    private readonly ahead: number,
    private readonly axes: number[],
    private readonly classics: ClassicMethod[],
  ) {
    this.methods = ['twin', ...classics];
    this.sums = new UnitSums(TWIN + this.methods.length);
    this.quantiles = this.methods.map(() => new QuantileHistogram());
    this.errors = new Float64Array(this.methods.length);
  }

  /** Counts a moment for every method, or for none. Returns which. */
  add(unit: number, sample: GapSample, path: PredictedPath): boolean {
    const { ahead, errors, axes, classics } = this;
    const truth = sample.truePosition(ahead);
    const place = truth && path(ahead);
    if (!place) return false;
    errors[0] = distance(place.position, truth, axes);
    for (let at = 0; at < classics.length; at++) {
      const guess = sample.classicPosition(classics[at]!, ahead);
      if (!guess) return false;
      errors[at + 1] = distance(guess, truth, axes);
    }

    const sums = this.sums.of(unit);
    sums[MOMENTS]!++;
    if (errors.some((error) => error > 0)) sums[EVENTFUL]!++;
    for (let at = 0; at < errors.length; at++) {
      sums[TWIN + at]! += errors[at]!;
      this.quantiles[at]!.add(errors[at]!);
    }
    this.uses.set(place.method, (this.uses.get(place.method) ?? 0) + 1);
    if (place.radius !== undefined) {
      sums[WITH_RADIUS]!++;
      sums[RADIUS]! += place.radius;
      this.radii.add(place.radius);
      if (distance(place.position, truth) <= place.radius) sums[COVERED]!++;
    }
    return true;
  }

  /** Against the tally of another twin, which was given the same moments. Undefined if no moment had a truth. */
  compare(other: PositionErrorAccumulator | undefined, seed: number): SwapGap | undefined {
    const [total, theirs] = [this.sums.total(), other?.sums.total()];
    const moments = total[MOMENTS]!;
    if (moments === 0) return undefined;
    const estimate = other && this.sums.beside(other.sums).bootstrap(seed);
    return {
      ahead: this.ahead,
      moments,
      errors: {
        swapped: theirs ? theirs[TWIN]! / moments : null,
        ...this.byMethod((at) => total[TWIN + at]! / moments),
      },
      difference:
        estimate?.((sums) => quotient(sums[total.length + TWIN]! - sums[TWIN]!, sums[MOMENTS]!)) ?? null,
      coverage: theirs ? quotient(theirs[COVERED]!, theirs[WITH_RADIUS]!) : null,
    };
  }

  /** Undefined if no moment had a truth. */
  figures(format: RowFormat, seed: number): GapFigures | undefined {
    const total = this.sums.total();
    if (total[MOMENTS] === 0) return undefined;
    const estimate = this.sums.bootstrap(seed);
    const over = (above: number, below: number): Estimate | null =>
      estimate((sums) => quotient(sums[above]!, sums[below]!));
    const errors = this.byMethod((at) => {
      const { value, interval } = over(TWIN + at, MOMENTS)!;
      return { mean: value, interval, p95: this.quantiles[at]!.at(0.95) };
    });
    const rounding = ROUNDING * total[TWIN + this.methods.indexOf('hold')]!;
    const missed = this.byMethod((at) => (total[TWIN + at]! > rounding ? total[TWIN + at]! : 0));
    const ratioTo = (method: ClassicMethod): Estimate | null =>
      missed[method] ? over(TWIN, TWIN + this.methods.indexOf(method)) : null;
    const best = bestClassic(missed);
    const ratioToBestClassic = ratioTo(best);
    const evidence = sampleSizeOf(this.sums.each(EVENTFUL), secondsPerRow(format));
    const withNoRatio = evidence.isEnough && missed.twin > 0 ? 'worse' : 'level';
    const coverage = over(COVERED, WITH_RADIUS);
    return {
      ahead: this.ahead,
      ms: (this.ahead * 1000) / format.layout.tickRate,
      moments: total[MOMENTS]!,
      method: [...this.uses].reduce((a, b) => (b[1] > a[1] ? b : a))[0],
      errors,
      bestClassic: best,
      ratioToLinear: ratioTo('linear'),
      ratioToBestClassic,
      evidence,
      finding: ratioToBestClassic ? findingOf(ratioToBestClassic, evidence) : withNoRatio,
      radius: coverage && {
        coverage,
        mean: total[RADIUS]! / total[WITH_RADIUS]!,
        median: this.radii.at(0.5),
      },
    };
  }

  private byMethod<Figure>(of: (at: number) => Figure): ByMethod<Figure> {
    return Object.fromEntries(this.methods.map((method, at) => [method, of(at)])) as ByMethod<Figure>;
  }
}
