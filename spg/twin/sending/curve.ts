// A curve through a few knots, and its lossy code. The decoder only adds, multiplies and divides, which every
// JavaScript engine rounds alike.
import { type BitReader, type BitWriter, MAX_CODED } from '../../../netcode/bit-stream.js';

/** Where a player is, some ticks after an update. */
export interface Path {
  at(gap: number, axis: number): number;
}

export interface CurveCoding {
  /** The rounding step at the start of the curve. */
  quantum: number;
  /** The step at the last knot is larger by this multiple of `quantum`. */
  growth: number;
  /** Whether the motion is taken to bend evenly, as a car's does, or to turn at once, as a fighter's does. */
  isSmooth: boolean;
}

/** A smooth curve expects each knot to keep this share of the acceleration at the one before. */
const KEPT_ACCELERATION = 0.5;
/** A little below a half, since a residual that is rounded towards zero takes fewer bits. */
const ROUNDING_OFFSET = 0.4;

/** Past its last knot, a curve goes straight on. */
export class Curve implements Path {
  /** `knots` rise from 0. `values` has, for each axis, a value at each knot. */
  constructor(
    readonly knots: number[],
    readonly values: number[][],
    private readonly isSmooth = false,
  ) {}

  at(gap: number, axis: number): number {
    const { knots } = this;
    const values = this.values[axis]!;
    const last = knots.length - 1;
    if (gap <= 0 || last === 0) return values[0]!;
    if (gap >= knots[last]!) return values[last]! + this.slope(values, last) * (gap - knots[last]!);
    let knot = 1;
    while (knots[knot]! < gap) knot++;
    const since = gap - knots[knot - 1]!;
    const straight = values[knot - 1]! + this.slope(values, knot) * since;
    if (!this.isSmooth || last < 2) return straight;
    const bend = (this.bend(values, Math.max(1, knot - 1)) + this.bend(values, Math.min(last - 1, knot))) / 2;
    return straight - bend * since * (knots[knot]! - gap);
  }

  /** The velocity on the way to a knot. */
  private slope(values: number[], knot: number): number {
    return (values[knot]! - values[knot - 1]!) / (this.knots[knot]! - this.knots[knot - 1]!);
  }

  /** Half the acceleration at a knot that has one on each side. */
  private bend(values: number[], knot: number): number {
    const { knots } = this;
    return (this.slope(values, knot + 1) - this.slope(values, knot)) / (knots[knot + 1]! - knots[knot - 1]!);
  }
}

/** Rounds to a number that can be coded. */
export function codable(value: number): number {
  return Math.max(1 - MAX_CODED, Math.min(MAX_CODED - 1, Math.round(value) || 0));
}

/**
 * Builds one axis knot by knot. Each is extrapolated from those before it, and then moved by a number of steps. The
 * encoder runs this too, so one knot's rounding error is not passed on to the next.
 */
function reconstruct(
  knots: number[],
  start: number,
  { quantum, growth, isSmooth }: CurveCoding,
  stepsAt: (knot: number, expected: number, step: number) => number,
): number[] {
  const values = [start];
  let velocity = 0;
  let acceleration = 0;
  for (let knot = 1; knot < knots.length; knot++) {
    const ticks = knots[knot]! - knots[knot - 1]!;
    const midpointTicks = (knots[knot]! - knots[Math.max(0, knot - 2)]!) / 2;
    const expected = values[knot - 1]! + (velocity + acceleration * midpointTicks) * ticks;
    const share = knots[knot]! / knots.at(-1)!;
    const step = quantum * (1 + growth * share * share);
    values.push(expected + stepsAt(knot, expected, step) * step);
    const newVelocity = (values[knot]! - values[knot - 1]!) / ticks;
    if (isSmooth && knot > 1) acceleration = (KEPT_ACCELERATION * (newVelocity - velocity)) / midpointTicks;
    velocity = newVelocity;
  }
  return values;
}

/** Writes a point on a grid of `quantum` around `origin`. Returns the point as `readPoint` will give it. */
export function writePoint(writer: BitWriter, point: number[], origin: number[], quantum: number): number[] {
  const steps = point.map((value, axis) => codable((value - origin[axis]!) / quantum));
  writer.group(steps);
  return steps.map((count, axis) => origin[axis]! + count * quantum);
}

export function readPoint(reader: BitReader, origin: number[], quantum: number): number[] {
  return reader.group(origin.length).map((count, axis) => origin[axis]! + count * quantum);
}

/** Writes all knots but the first. The reader's curve will begin at `start`. */
export function writeCurve(
  writer: BitWriter,
  { knots, values }: Curve,
  start: number[],
  coding: CurveCoding,
): void {
  // The first step stands for a velocity, and is far larger than the residuals that follow.
  const velocities: number[] = [];
  const residuals: number[] = [];
  values.forEach((wanted, axis) =>
    reconstruct(knots, start[axis]!, coding, (knot, expected, step) => {
      const exact = (wanted[knot]! - expected) / step;
      const steps = codable(knot === 1 ? exact : Math.trunc(exact + Math.sign(exact) * ROUNDING_OFFSET));
      (knot === 1 ? velocities : residuals).push(steps);
      return steps;
    }),
  );
  writer.group(velocities);
  writer.group(residuals);
}

export function readCurve(reader: BitReader, knots: number[], start: number[], coding: CurveCoding): Curve {
  const velocities = reader.group(knots.length > 1 ? start.length : 0);
  const residuals = reader.group(Math.max(0, knots.length - 2) * start.length);
  let next = 0;
  const values = start.map((value, axis) =>
    reconstruct(knots, value, coding, (knot) => (knot === 1 ? velocities[axis]! : residuals[next++]!)),
  );
  return new Curve(knots, values, coding.isSmooth);
}
