import { CLASSIC_METHODS, type MotionMethod } from '../twin/classic.js';
import { quotient, UnitSums } from './bootstrap.js';
import {
  type ErrorFigures,
  type Estimate,
  type GapFigures,
  type Method,
  METHODS,
  type SwapGap,
} from './evaluation.js';
import type { Moment, Path } from './moments.js';
import { Quantiles } from './quantiles.js';
import { findingOf } from './verdict.js';

/** Over `axes`, or over all of them. Positions are float32, and no method wins by being rounded otherwise. */
export function distance(a: number[], b: number[], axes?: number[]): number {
  let squares = 0;
  for (let at = 0; at < (axes ?? a).length; at++) {
    const axis = axes ? axes[at]! : at;
    const apart = Math.fround(a[axis]!) - Math.fround(b[axis]!);
    squares += apart * apart;
  }
  return Math.sqrt(squares);
}

// A unit's sums: each method's error, in the order of METHODS, and then these.
const MOMENTS = METHODS.length;
const WITH_RADIUS = MOMENTS + 1;
const COVERED = MOMENTS + 2;
const RADIUS = MOMENTS + 3;

/** The position errors of the twin and the classic methods at one gap length. */
export class GapTally {
  private readonly sums = new UnitSums(RADIUS + 1);
  private readonly quantiles = METHODS.map(() => new Quantiles());
  private readonly radii = new Quantiles();
  private readonly uses = new Map<MotionMethod, number>();
  private readonly errors = new Float64Array(METHODS.length);

  /** `axes` are the places, in a position, of those that count. */
  constructor(
    private readonly ahead: number,
    private readonly axes: number[],
  ) {}

  /** Counts a moment for every method, or for none. Returns which. */
  add(unit: number, moment: Moment, path: Path): boolean {
    const { ahead, errors, axes } = this;
    const truth = moment.truePosition(ahead);
    const place = truth && path(ahead);
    if (!place) return false;
    errors[0] = distance(place.position, truth, axes);
    for (let at = 0; at < CLASSIC_METHODS.length; at++) {
      const guess = moment.classicPosition(CLASSIC_METHODS[at]!, ahead);
      if (!guess) return false;
      errors[at + 1] = distance(guess, truth, axes);
    }

    const sums = this.sums.of(unit);
    sums[MOMENTS]!++;
    for (let at = 0; at < errors.length; at++) {
      sums[at]! += errors[at]!;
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
  compare(other: GapTally | undefined, seed: number): SwapGap | undefined {
    const [total, theirs] = [this.sums.total(), other?.sums.total()];
    const moments = total[MOMENTS]!;
    if (moments === 0) return undefined;
    const errors = Object.fromEntries(METHODS.map((method, at) => [method, total[at]! / moments])) as Record<
      Method,
      number
    >;
    const estimate = other && this.sums.beside(other.sums).bootstrap(seed);
    return {
      ahead: this.ahead,
      moments,
      errors: { swapped: theirs ? theirs[0]! / moments : null, ...errors },
      difference: estimate?.((sums) => quotient(sums[total.length]! - sums[0]!, sums[MOMENTS]!)) ?? null,
      coverage: theirs ? quotient(theirs[COVERED]!, theirs[WITH_RADIUS]!) : null,
    };
  }

  /** Undefined if no moment had a truth. */
  figures(tickRate: number, seed: number): GapFigures | undefined {
    const total = this.sums.total();
    if (total[MOMENTS] === 0) return undefined;
    const estimate = this.sums.bootstrap(seed);
    const over = (above: number, below: number): Estimate | null =>
      estimate((sums) => quotient(sums[above]!, sums[below]!));
    const entries = METHODS.map((method, at): [Method, ErrorFigures] => {
      const { value, interval } = over(at, MOMENTS)!;
      return [method, { mean: value, interval, p95: this.quantiles[at]!.at(0.95) }];
    });
    const errors = Object.fromEntries(entries) as Record<Method, ErrorFigures>;
    const bestClassic = CLASSIC_METHODS.reduce((a, b) => (errors[b].mean < errors[a].mean ? b : a));
    const ratioToBestClassic = over(0, METHODS.indexOf(bestClassic));
    const coverage = over(COVERED, WITH_RADIUS);
    return {
      ahead: this.ahead,
      ms: (this.ahead * 1000) / tickRate,
      moments: total[MOMENTS]!,
      method: [...this.uses].reduce((a, b) => (b[1] > a[1] ? b : a))[0],
      errors,
      bestClassic,
      ratioToLinear: over(0, METHODS.indexOf('linear')),
      ratioToBestClassic,
      finding: ratioToBestClassic ? findingOf(ratioToBestClassic) : errors.twin.mean > 0 ? 'worse' : 'level',
      radius: coverage && {
        coverage,
        mean: total[RADIUS]! / total[WITH_RADIUS]!,
        median: this.radii.at(0.5),
      },
    };
  }
}
