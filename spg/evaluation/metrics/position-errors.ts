import { bestClassic, type ClassicMethod, type MotionMethod } from '../../twin/classic/dead-reckoning.js';
import type { RowFormat } from '../../twin/history/row-format.js';
import type { ByMethod, Estimate, GapFigures, Method, SwapGap } from '../result.js';
import { quotient, UnitSums } from '../statistics/bootstrap.js';
import { QuantileHistogram } from '../statistics/quantile-histogram.js';
import { findingOf, sampleSizeOf, secondsPerRow } from '../statistics/significance.js';
import type { GapSample } from './gap-sample.js';
import type { PredictedPath } from './prediction-runner.js';

/** The Euclidean distance on `axes`, or on every axis. */
export function distance(a: number[], b: number[], axes?: number[]): number {
  let squares = 0;
  for (let at = 0; at < (axes ?? a).length; at++) {
    const axis = axes ? axes[at]! : at;
    const difference = a[axis]! - b[axis]!;
    squares += difference * difference;
  }
  return Math.sqrt(squares);
}

// Each unit has these sums. They are followed by each method's error, with the twin's first.
const SAMPLES = 0;
const SAMPLES_WITH_ERROR = 1;
const SAMPLES_WITH_RADIUS = 2;
const SAMPLES_IN_RADIUS = 3;
const RADIUS = 4;
const FIRST_ERROR = 5;
const TWIN_ERROR = FIRST_ERROR;
/** An error below this share of the distance moved is only the rounding of floats, so no ratio is taken to it. */
const ROUNDING_SHARE = 1e-6;

/**
 * Accumulates the position errors of the twin and of the classic methods at one gap length. A gap in which the player
 * teleports counts like any other.
 */
export class PositionErrorAccumulator {
  private readonly methods: Method[];
  private readonly sums: UnitSums;
  private readonly histograms: QuantileHistogram[];
  private readonly radii = new QuantileHistogram();
  /** How often the twin used each method. */
  private readonly methodCounts = new Map<MotionMethod, number>();
  /** The errors of the sample that is being added. It is reused, since every row of a recording comes through here. */
  private readonly errors: Float64Array;

  /** `axes` are the indexes, within a position, of the axes that distance is measured on. */
  constructor(
    private readonly ahead: number,
    private readonly axes: number[],
    private readonly classics: ClassicMethod[],
  ) {
    this.methods = ['twin', ...classics];
    this.sums = new UnitSums(FIRST_ERROR + this.methods.length);
    this.histograms = this.methods.map(() => new QuantileHistogram());
    this.errors = new Float64Array(this.methods.length);
  }

  /** Adds a sample only if the truth and every method's prediction are known, and returns whether it did. */
  add(unit: number, sample: GapSample, path: PredictedPath): boolean {
    const { ahead, errors, axes, classics } = this;
    const truth = sample.truePosition(ahead);
    const predicted = truth && path(ahead);
    if (!predicted) return false;
    errors[0] = distance(predicted.position, truth, axes);
    for (let at = 0; at < classics.length; at++) {
      const position = sample.classicPosition(classics[at]!, ahead);
      if (!position) return false;
      errors[at + 1] = distance(position, truth, axes);
    }

    const sums = this.sums.of(unit);
    sums[SAMPLES]!++;
    if (errors.some((error) => error > 0)) sums[SAMPLES_WITH_ERROR]!++;
    for (let at = 0; at < errors.length; at++) {
      sums[FIRST_ERROR + at]! += errors[at]!;
      this.histograms[at]!.add(errors[at]!);
    }
    this.methodCounts.set(predicted.method, (this.methodCounts.get(predicted.method) ?? 0) + 1);
    if (predicted.radius !== undefined) {
      sums[SAMPLES_WITH_RADIUS]!++;
      sums[RADIUS]! += predicted.radius;
      this.radii.add(predicted.radius);
      if (distance(predicted.position, truth) <= predicted.radius) sums[SAMPLES_IN_RADIUS]!++;
    }
    return true;
  }

  /** Compares with a swapped twin's errors on the same samples, if it gave any. Undefined if there were no samples. */
  compare(swapped: PositionErrorAccumulator | undefined, seed: number): SwapGap | undefined {
    const total = this.sums.total();
    const samples = total[SAMPLES]!;
    if (samples === 0) return undefined;
    const swappedTotal = swapped?.sums.total();
    const estimate = swapped && this.sums.pairedWith(swapped.sums).bootstrap(seed);
    const swappedError = total.length + TWIN_ERROR;
    return {
      ahead: this.ahead,
      moments: samples,
      errors: {
        swapped: swappedTotal ? swappedTotal[TWIN_ERROR]! / samples : null,
        ...this.byMethod((at) => total[FIRST_ERROR + at]! / samples),
      },
      difference:
        estimate?.((sums) => quotient(sums[swappedError]! - sums[TWIN_ERROR]!, sums[SAMPLES]!)) ?? null,
      coverage: swappedTotal
        ? quotient(swappedTotal[SAMPLES_IN_RADIUS]!, swappedTotal[SAMPLES_WITH_RADIUS]!)
        : null,
      classicShare: swapped ? 1 - (swapped.methodCounts.get('learned') ?? 0) / samples : null,
    };
  }

  /** Undefined if there were no samples. */
  figures(format: RowFormat, seed: number): GapFigures | undefined {
    const total = this.sums.total();
    if (total[SAMPLES] === 0) return undefined;
    const estimate = this.sums.bootstrap(seed);
    const estimateRatio = (numerator: number, denominator: number): Estimate | null =>
      estimate((sums) => quotient(sums[numerator]!, sums[denominator]!));
    const errorIndex = (method: Method): number => FIRST_ERROR + this.methods.indexOf(method);
    const errors = this.byMethod((at) => {
      const { value, interval } = estimateRatio(FIRST_ERROR + at, SAMPLES)!;
      return { mean: value, interval, p95: this.histograms[at]!.quantile(0.95) };
    });

    // The error of holding still is the distance moved.
    const rounding = ROUNDING_SHARE * total[errorIndex('hold')]!;
    const totalErrors = this.byMethod((at) =>
      total[FIRST_ERROR + at]! > rounding ? total[FIRST_ERROR + at]! : 0,
    );
    const ratioTo = (method: ClassicMethod): Estimate | null =>
      totalErrors[method] ? estimateRatio(TWIN_ERROR, errorIndex(method)) : null;
    const best = bestClassic(totalErrors);
    const ratioToBestClassic = ratioTo(best);
    const size = sampleSizeOf(this.sums.perUnit(SAMPLES_WITH_ERROR), secondsPerRow(format));
    const findingAgainstPerfect = size.isEnough && totalErrors.twin > 0 ? 'worse' : 'level';
    const coverage = estimateRatio(SAMPLES_IN_RADIUS, SAMPLES_WITH_RADIUS);
    const [mostUsedMethod] = [...this.methodCounts].reduce((most, entry) =>
      entry[1] > most[1] ? entry : most,
    );
    return {
      ahead: this.ahead,
      ms: (this.ahead * 1000) / format.layout.tickRate,
      moments: total[SAMPLES]!,
      method: mostUsedMethod,
      errors,
      bestClassic: best,
      ratioToLinear: ratioTo('linear'),
      ratioToBestClassic,
      evidence: size,
      finding: ratioToBestClassic ? findingOf(ratioToBestClassic, size) : findingAgainstPerfect,
      radius: coverage && {
        coverage,
        mean: total[RADIUS]! / total[SAMPLES_WITH_RADIUS]!,
        median: this.radii.quantile(0.5),
      },
    };
  }

  private byMethod<Figure>(figureAt: (at: number) => Figure): ByMethod<Figure> {
    return Object.fromEntries(this.methods.map((method, at) => [method, figureAt(at)])) as ByMethod<Figure>;
  }
}
